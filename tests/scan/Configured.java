// expect public Configured Configured$Sub
package cases;

public class Configured {
    public static final Configured EMPTY = new Sub();
    static class Sub extends Configured {}
    public static class Options { boolean isStrict = true; }
    public static class Factory {
        public static Object of(Options options) { return options.isStrict ? new Sub() : null; }
    }
}
