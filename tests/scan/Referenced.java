// expect public Referenced Referenced$Sub
package cases;

public class Referenced {
    public static final Referenced EMPTY = new Sub();
    static class Sub extends Referenced {}
    public static class Factory {
        public static Object make() { return java.util.Optional.empty().orElseGet(Sub::new); }
    }
}
