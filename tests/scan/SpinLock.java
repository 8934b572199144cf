// expect public SpinLock$Table
package cases;

import java.util.concurrent.atomic.*;

/** A compare-and-set that is retried until it succeeds takes a lock. */
public class SpinLock {
    public static class Guard {
        private static final AtomicBoolean BUSY = new AtomicBoolean();
        static void enter() { while (!BUSY.compareAndSet(false, true)) Thread.yield(); }
        public static void load() { enter(); Table.use(); BUSY.set(false); }
        static void touch() { enter(); BUSY.set(false); }
    }
    public static class Table {
        static { Guard.touch(); }
        public static void use() {}
    }
}
