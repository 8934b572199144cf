// expect public Queued
package cases;

import java.util.concurrent.*;

public class Queued {
    static {
        BlockingQueue<Object> results = new LinkedBlockingQueue<>();
        new Thread(() -> results.add("value")).start();
        try {
            results.take();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
