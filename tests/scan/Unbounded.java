// expect nothing
package cases;

import java.util.concurrent.*;

/** The pool grows, so the initializer gets a thread. */
public class Unbounded {
    public static class Pool {
        static final ExecutorService ANY = Executors.newCachedThreadPool();
        static void run(Runnable work) { CompletableFuture.runAsync(work, ANY).join(); }
        public static void read() { run(() -> Client.use()); }
    }
    public static class Client {
        static { Pool.run(Thread::yield); }
        public static void use() {}
    }
}
