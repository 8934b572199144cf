// expect nothing
package cases;

import java.util.concurrent.*;

public class DirectExecutor {
    public static final Object VALUE = java.util.concurrent.CompletableFuture.supplyAsync(() -> "value", Runnable::run).join();
}
