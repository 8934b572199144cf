// expect public Named Named$Other
package cases;

public class Named {
    public static final Object OTHER = load();
    static Object load() {
        try {
            return Class.forName("cases.Named$" + Named.class.getFields()[0].getName().replace("THER", "ther"));
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }
    public static class Other { public static final Object VALUE = new Named(); }
}
