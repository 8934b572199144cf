// expect public Recursive Recursive$Other
package cases;

public class Recursive {
    public static final Object VALUE = descend(4L);
    static Object descend(long depth) { return depth == 0 ? Other.VALUE : descend(depth - 1); }
    public static class Other { public static final Object VALUE = Recursive.VALUE; }
}
