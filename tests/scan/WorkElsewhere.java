// expect nothing
package cases;

import java.util.concurrent.*;

public class WorkElsewhere {
    static class Task implements Runnable { public void run() {} }
    static { CompletableFuture.runAsync(new Task()).join(); }
}
