package deadlocks;

import java.util.concurrent.*;
import java.util.stream.IntStream;

/** Monitors, and work that is handed to another thread. Each outer class here is one finding. */
public class Waiting {
    public static class Synchronized {
        public static synchronized Object connect() { return new Driver(); }
        public static synchronized void register() {}
        public static class Driver { static { register(); } }
    }

    public static class LockObject {
        private static final Object LOCK = new Object();
        public static Object connect() { synchronized (LOCK) { return new Driver(); } }
        static void register() { synchronized (LOCK) {} }
        public static class Driver { static { register(); } }
    }

    public static class Joined {
        static {
            Thread thread = new Thread(() -> {});
            thread.start();
            try {
                thread.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    public static class Submitted {
        public static Object value;
        static {
            try {
                value = Executors.newSingleThreadExecutor().submit(() -> "value").get();
            } catch (InterruptedException | ExecutionException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    public static class Completed {
        public static final Object VALUE = CompletableFuture.supplyAsync(() -> "value", task -> new Thread(task).start()).join();
    }

    public static class Parallel {
        public static final long SUM = IntStream.range(0, 1 << 26).parallel().mapToLong(i -> (long) Math.cbrt(i)).sum();
    }

    public static class Tasked {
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

    /** The monitor is a singleton's, and a private method takes it. */
    public static class Singleton {
        public static final Singleton INSTANCE = new Singleton();
        private Singleton() {}
        public Object connect() { return open(); }
        private synchronized Object open() { return new Driver(); }
        synchronized void register() {}
        public static class Driver { static { INSTANCE.register(); } }
    }

    /** A third class holds the monitor. */
    public static class Borrowed {
        static synchronized void register() {}
        public static class Driver { static { register(); } }
        public static class Client {
            public static Object connect() { synchronized (Borrowed.class) { return new Driver(); } }
        }
    }

    public static class Table {
        private static final java.util.Hashtable<String, Object> DRIVERS = new java.util.Hashtable<>();
        public static Object connect() { return DRIVERS.computeIfAbsent("driver", name -> new Driver()); }
        static void register() { DRIVERS.put("other", ""); }
        public static class Driver { static { register(); } }
    }

    public static class Queued {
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

    public static class Latched {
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

    /** The singleton is a holder's, and could also be constructed. */
    public static class Held {
        private static class Holder { static final Held INSTANCE = new Held(); }
        private final Object lock = new Object();
        public static Held get() { return Holder.INSTANCE; }
        public Object connect() { synchronized (lock) { return new Driver(); } }
        void register() { synchronized (lock) {} }
        public static class Driver { static { get().register(); } }
    }

    public static class Lazy {
        private static Lazy instance;
        private Lazy() {}
        public static synchronized Lazy get() { return instance != null ? instance : (instance = new Lazy()); }
        public synchronized Object connect() { return new Driver(); }
        synchronized void register() {}
        public static class Driver { static { get().register(); } }
    }

    public static class Terminated {
        static {
            ScheduledExecutorService pool = Executors.newScheduledThreadPool(1);
            pool.schedule(() -> {}, 1, TimeUnit.MILLISECONDS);
            pool.shutdown();
            try {
                pool.awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    public static class Permitted {
        static {
            Semaphore done = new Semaphore(0);
            Executors.defaultThreadFactory().newThread(() -> done.release()).start();
            done.acquireUninterruptibly();
        }
    }
}
