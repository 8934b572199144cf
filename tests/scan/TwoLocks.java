// expect public TwoLocks$Clock
package cases;

/** Three public calls, two locks and one initializer. */
public class TwoLocks {
    public static class Settings {
        public static synchronized void get() {}
        public static synchronized void dump() { Trace.line(); }
    }
    public static class Trace {
        public static synchronized void line() {}
        public static synchronized void stamp() { Clock.use(); }
    }
    public static class Clock { static { Settings.get(); } public static void use() {} }
}
