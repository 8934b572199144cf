// expect public Chosen Chosen$Sub
package cases;

public class Chosen {
    public static final Chosen EMPTY = new Sub();
    static class Sub extends Chosen {}
    public enum Kind { FULL, NONE }
    public static class Factory {
        public static Object of(Kind kind) { return kind == Kind.FULL ? new Sub() : null; }
    }
}
