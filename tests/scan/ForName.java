// expect public ForName ForName$Impl
package cases;

public class ForName {
    public static final Object UNIT = make("Impl");
    static Object make(String suffix) {
        try {
            return Class.forName(ForName.class.getName() + "$" + suffix).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            return null;
        }
    }
    public static class Impl extends ForName {}
}
