// expect nothing
package cases;

public class LoadedOnly {
    static {
        try {
            Class.forName("cases.LoadedOnly$Sub", false, LoadedOnly.class.getClassLoader()).getMethods();
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }
    public static class Sub extends LoadedOnly {}
}
