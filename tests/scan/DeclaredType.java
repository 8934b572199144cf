// expect nothing
package cases;

public class DeclaredType {
    interface Factory { Object create(); }
    static class Plain implements Factory { public Object create() { return ""; } }
    static class Cyclic implements Factory { public Object create() { return new Sub(); } }
    static Object use(Factory factory) { return factory.create(); }
    public static final Object VALUE = use(new Plain());
    public static class Sub extends DeclaredType {}
}
