// expect public Tasked
package cases;

import java.util.concurrent.*;

public class Tasked {
    static {
        FutureTask<Object> task = new FutureTask<>(() -> "value");
        new Thread(task).start();
        try {
            task.get();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }
}
