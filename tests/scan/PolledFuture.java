// expect public PolledFuture
package cases;

import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Each wait has a limit, but the loop has none. */
public class PolledFuture {
    static int count;
    static {
        Future<?> work = CompletableFuture.runAsync(() -> count++);
        while (!work.isDone()) LockSupport.parkNanos(1_000_000);
    }
    public static void use() {}
}
