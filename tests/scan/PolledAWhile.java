// expect nothing
package cases;

import java.util.concurrent.*;

/** The loop gives up after ten turns. */
public class PolledAWhile {
    static int count;
    static {
        Future<?> work = CompletableFuture.runAsync(() -> count++);
        for (int i = 0; i < 10 && !work.isDone(); i++) Thread.yield();
    }
    public static void use() {}
}
