// expect public Sized Sized$Sub
package cases;

public class Sized {
    public static final Sized EMPTY = new Sub();
    static class Sub extends Sized {}
    public static class Factory {
        public static Object of(String[] names, long limit) { return names.length == 0 || limit == 0 ? null : new Sub(); }
    }
}
