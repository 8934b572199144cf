// expect public Permitted
package cases;

import java.util.concurrent.*;

public class Permitted {
    static {
        Semaphore done = new Semaphore(0);
        Executors.defaultThreadFactory().newThread(() -> done.release()).start();
        done.acquireUninterruptibly();
    }
}
