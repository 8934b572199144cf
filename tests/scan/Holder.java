// expect nothing
package cases;

public class Holder {
    public static Holder get() { return Lazy.UNIT; }
    static class Lazy { static final Holder UNIT = new Sub(); }
    public static class Sub extends Holder {}
}
