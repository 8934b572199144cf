// expect nothing
package cases;

public class OtherMethod {
    static {
        try {
            for (java.lang.reflect.Method method : Hooks.class.getDeclaredMethods()) {
                if (method.getName().equals("start")) method.invoke(null);
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
    static class Hooks {
        static void start() {}
        static void stop() { new Sub(); }
    }
    public static class Sub extends OtherMethod {}
}
