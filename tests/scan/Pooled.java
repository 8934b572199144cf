// expect public Pooled$Client
package cases;

import java.util.concurrent.*;

/** Two tasks that need the class fill the pool, on which its initializer waits. */
public class Pooled {
    public static class Pool {
        static final ExecutorService TWO = Executors.newFixedThreadPool(2);
        static void run(Runnable work) { CompletableFuture.runAsync(work, TWO).join(); }
        public static void read() { run(() -> Client.use()); }
    }
    public static class Client {
        static { Pool.run(Thread::yield); }
        public static void use() {}
    }
}
