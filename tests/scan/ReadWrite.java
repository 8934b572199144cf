// expect public ReadWrite$Sink
package cases;

import java.util.concurrent.locks.*;

public class ReadWrite {
    static final ReadWriteLock LOCK = new ReentrantReadWriteLock();

    static void note() {
        LOCK.readLock().lock();
        LOCK.readLock().unlock();
    }

    public static void reconfigure() {
        LOCK.writeLock().lock();
        new Sink();
        LOCK.writeLock().unlock();
    }

    public static class Sink {
        static { note(); }
    }
}
