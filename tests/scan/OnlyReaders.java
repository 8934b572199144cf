// expect nothing
package cases;

import java.util.concurrent.locks.*;

public class OnlyReaders {
    static final ReadWriteLock LOCK = new ReentrantReadWriteLock();

    static void note() {
        LOCK.readLock().lock();
        LOCK.readLock().unlock();
    }

    public static void reconfigure() {
        LOCK.readLock().lock();
        new Sink();
        LOCK.readLock().unlock();
    }

    public static class Sink {
        static { note(); }
    }
}
