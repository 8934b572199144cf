// reads yes name parent-first
public class Reflective extends Base {
    public Reflective(ClassLoader parent, Store store) { super(parent, store); }

    static {
        try {
            ClassLoader.class.getDeclaredMethod("registerAsParallelCapable").invoke(null);
        } catch (ReflectiveOperationException old) {
            // JDK 6 has no such method.
        }
    }
}
