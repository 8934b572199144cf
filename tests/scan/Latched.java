// expect public Latched
package cases;

import java.util.concurrent.*;

public class Latched {
    static {
        CountDownLatch done = new CountDownLatch(1);
        new Thread(() -> done.countDown()).start();
        try {
            done.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
