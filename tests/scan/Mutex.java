// expect public Mutex$Table
package cases;

import java.util.concurrent.*;

/** A semaphore with one permit is a lock, here taken and released by helpers. */
public class Mutex {
    public static class Guard {
        private static final Semaphore ONE = new Semaphore(1);
        static void enter() { ONE.acquireUninterruptibly(); }
        static void leave() { ONE.release(); }
        public static void load() { enter(); try { Table.use(); } finally { leave(); } }
    }
    public static class Table {
        static { Guard.enter(); Guard.leave(); }
        public static void use() {}
    }
}
