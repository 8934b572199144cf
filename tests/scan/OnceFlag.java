// expect nothing
package cases;

/** Only one initializer finds the flag down, and so only one needs the other. */
public class OnceFlag {
    static class Setup {
        private static boolean isDone;
        static synchronized boolean isFirst() { if (isDone) return false; isDone = true; return true; }
        static void once() { if (isFirst()) { Left.use(); Right.use(); } }
    }
    public static class Left { static { Setup.once(); } public static void use() {} }
    public static class Right { static { Setup.once(); } public static void use() {} }
}
