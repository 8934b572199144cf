// expect public HalfGated$Left HalfGated$Right
package cases;

/** One way in takes no lock. */
public class HalfGated {
    static class Left { static final Object OTHER = Right.OTHER; }
    static class Right { static final Object OTHER = Left.OTHER; }
    public static synchronized Object left() { return Left.OTHER; }
    public static synchronized Object right() { return Right.OTHER; }
    public static Object peek() { return Right.OTHER; }
}
