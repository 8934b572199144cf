// expect public Nested
package cases;

import java.util.concurrent.*;

/** The awaited worker waits for one of its own, which needs the class. */
public class Nested {
    static class Outer implements Runnable {
        public void run() { CompletableFuture.runAsync(new Inner(), Executors.newCachedThreadPool()).join(); }
    }
    static class Inner implements Runnable { public void run() { use(); } }
    static { CompletableFuture.runAsync(new Outer()).join(); }
    public static void use() {}
}
