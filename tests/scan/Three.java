// expect public Three Three$Other Three$Third
package cases;

public class Three {
    public static final Object VALUE = Other.VALUE;
    public static class Other { public static final Object VALUE = Third.VALUE; }
    public static class Third { public static final Object VALUE = Three.VALUE; }
}
