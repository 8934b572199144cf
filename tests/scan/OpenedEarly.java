// expect nothing
package cases;

import java.util.concurrent.*;

public class OpenedEarly {
    static class Task implements Runnable {
        final CountDownLatch started = new CountDownLatch(1);
        public void run() { started.countDown(); new OpenedEarly(); }
    }
    static {
        Task task = new Task();
        new Thread(task).start();
        try {
            task.started.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
