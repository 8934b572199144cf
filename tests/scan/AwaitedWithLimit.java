// expect nothing
package cases;

import java.util.concurrent.*;

public class AwaitedWithLimit {
    static {
        try {
            Executors.newSingleThreadExecutor().submit(() -> {}).get(1, TimeUnit.SECONDS);
        } catch (Exception e) {
            // It goes on without.
        }
    }
}
