/** Calls each named class's run(), and prints what it throws. */
public class Run {
    public static void main(String[] names) {
        for (String name : names) {
            try {
                Class.forName(name).getMethod("run").invoke(null);
                System.out.println("none");
            } catch (Throwable thrown) {
                System.out.println((thrown instanceof java.lang.reflect.InvocationTargetException ? thrown.getCause() : thrown).getClass().getName());
            }
        }
    }
}
