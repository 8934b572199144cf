// expect public Constructor Constructor$Other
package cases;

public class Constructor {
    public static final Object VALUE = new Helper();
    static class Helper { Object value = Other.VALUE; }
    public static class Other { public static final Object VALUE = Constructor.VALUE; }
}
