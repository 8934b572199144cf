// expect public Submitted
package cases;

import java.util.concurrent.*;

public class Submitted {
    public static Object value;
    static {
        try {
            value = Executors.newSingleThreadExecutor().submit(() -> "value").get();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }
}
