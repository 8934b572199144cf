// expect public Implemented Implemented$Sub
package cases;

public class Implemented {
    public static final Implemented EMPTY = new Sub();
    static class Sub extends Implemented {}
    static class Maker implements java.util.function.Supplier<Implemented> {
        public Implemented get() { return new Sub(); }
    }
    public static class Factory {
        public static java.util.function.Supplier<Implemented> maker() { return new Maker(); }
    }
}
