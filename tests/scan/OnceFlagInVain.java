// expect public OnceFlagInVain$Left OnceFlagInVain$Right
package cases;

import java.util.concurrent.atomic.*;

/** Whoever comes second still needs the other class. */
public class OnceFlagInVain {
    static class Setup {
        private static final AtomicBoolean DONE = new AtomicBoolean();
        static void once() { if (!DONE.getAndSet(true)) Left.use(); Left.use(); Right.use(); }
    }
    public static class Left { static { Setup.once(); } public static void use() {} }
    public static class Right { static { Setup.once(); } public static void use() {} }
}
