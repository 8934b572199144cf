// expect nothing
package cases;

public class NoTimeout {
    static { await(Math.min(5L, 0L)); }
    static void await(long millis) { if (millis * 1000 > 0) new Sub(); }
    public static class Sub extends NoTimeout {}
}
