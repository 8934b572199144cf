// expect public Completed
package cases;

import java.util.concurrent.*;

public class Completed {
    public static final Object VALUE = CompletableFuture.supplyAsync(() -> "value", task -> new Thread(task).start()).join();
}
