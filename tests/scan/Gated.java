// expect reflection Gated$Left Gated$Right
package cases;

/** Every public way in holds one lock. */
public class Gated {
    static class Left { static final Object OTHER = Right.OTHER; }
    static class Right { static final Object OTHER = Left.OTHER; }
    public static synchronized Object left() { return Left.OTHER; }
    public static synchronized Object right() { return Right.OTHER; }
}
