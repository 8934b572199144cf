import java.io.IOException;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A scenario's thread. It passes a gate only with a permit, until the runner is open. */
final class ScenarioThread extends Watched {
    final Runner runner;
    final String context;
    final boolean needsStart;
    final List<String> output = new CopyOnWriteArrayList<>();
    final AtomicInteger permits = new AtomicInteger();
    Runnable code;
    volatile boolean isAtGate, isSpinning;
    volatile String error;
    boolean isSuspended;

    ScenarioThread(Runner runner, String name, String context, Runnable code, boolean needsStart) {
        super(name);
        this.runner = runner;
        this.context = context;
        setContextClassLoader(runner.roots.get(context));
        this.code = code;
        this.needsStart = needsStart;
    }

    @Override
    void work() {
        pass();
        try {
            code.run();
        } catch (Throwable thrown) {
            error = thrown.getClass().getName();
        }
        pass();
        code = null;
        setContextClassLoader(null);
    }

    void pass() {
        if (runner.isFree) {
            int chance = ThreadLocalRandom.current().nextInt(24);
            if (chance < 3) LockSupport.parkNanos(30_000L << 2 * chance);
            return;
        }
        while (!runner.isOpen && permits.get() == 0) {
            isAtGate = true;
            LockSupport.park();
        }
        isAtGate = false;
        permits.decrementAndGet();
    }

    boolean isPaused() {
        return !isAlive() || isSpinning || (permits.get() == 0 && isAtGate && !runner.isOpen && permits.get() == 0);
    }

    /** Thread.suspend is gone from later JDKs, which then wake the thread when they will. */
    void setSuspended(boolean suspended) {
        try {
            if (isSuspended != suspended) Thread.class.getMethod(suspended ? "suspend" : "resume").invoke(this);
            isSuspended = suspended;
        } catch (ReflectiveOperationException removed) {
            isSuspended = false;
        }
    }

    String describe() throws IOException {
        StringBuilder text = new StringBuilder(
            getState() == State.NEW ? "unstarted" : isSpinning ? "spinning" : isAlive() ? "blocked" : error != null ? "failed:" + error : "done");
        for (String line : output) {
            text.append(',');
            for (byte next : line.getBytes("UTF-8")) text.append(next > 0 && Character.isLetterOrDigit(next) ? (char) next : String.format("%%%02X", next));
        }
        return text.toString();
    }
}
