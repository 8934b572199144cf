import java.io.*;
import java.lang.management.*;
import java.util.concurrent.locks.LockSupport;

/**
 * A thread that can be seen to be stuck. Its state does not tell: one that waits for a class's
 * initialization is RUNNABLE.
 */
abstract class Watched extends Thread {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private volatile File kernelStatus;
    volatile boolean hasBegun;

    Watched(String name) {
        super(name);
        setDaemon(true);
    }

    abstract void work();

    @Override
    public final void run() {
        try {
            // Up to JDK 11 getCanonicalFile has a cache, and would give another thread's file.
            kernelStatus = new File("/proc/thread-self/stat").toPath().toRealPath().toFile();
        } catch (IOException notLinux) {
            kernelStatus = null;
        }
        hasBegun = true;
        work();
    }

    /** Where the kernel does not say, a thread that merely waits for a processor looks asleep too. */
    private boolean isAsleep() {
        if (kernelStatus == null) return true;
        try (RandomAccessFile file = new RandomAccessFile(kernelStatus, "r")) {
            byte[] bytes = new byte[80];
            String status = new String(bytes, 0, file.read(bytes), "ISO-8859-1");
            return status.charAt(status.lastIndexOf(')') + 2) == 'S';
        } catch (IOException | RuntimeException ended) {
            return false;
        }
    }

    /** How often it has had to wait for a monitor, if it waits now for one that is held. Otherwise -1. */
    private long blockings() {
        ThreadInfo info = getState() == State.BLOCKED ? THREADS.getThreadInfo(getId()) : null;
        return info != null && info.getLockOwnerId() >= 0 ? info.getBlockedCount() : -1;
    }

    /** Whether it waits, with no time limit, for that many microseconds. Returns at once if it is seen to move. */
    boolean staysStuck(long micros) {
        long end = System.nanoTime() + 1000 * (kernelStatus == null ? Math.max(micros, 50_000) : micros);
        long used = THREADS.getThreadCpuTime(getId()), blockings = blockings();
        do {
            if (!hasBegun || !isAlive() || getState() == State.TIMED_WAITING) return false;
            // A thread that waits for a monitor wakes now and then to try it again, and that is no move.
            boolean hasRun = !isAsleep() || THREADS.getThreadCpuTime(getId()) != used;
            if (hasRun && (blockings < 0 || blockings() != blockings)) return false;
            LockSupport.parkNanos(50 * micros);
        } while (System.nanoTime() < end);
        return true;
    }

    /** Ends this JVM when its standard input ends, so that it cannot outlive whoever started it. */
    static void leash() {
        Thread leash = new Thread("leash") {
            @Override
            public void run() {
                try {
                    new FileInputStream(FileDescriptor.in).read();
                } catch (IOException closed) {
                    // That is the end of the input too.
                }
                Runtime.getRuntime().halt(3);
            }
        };
        leash.setDaemon(true);
        leash.start();
    }
}
