// expect application ThreeThreads$Clock
package cases;

public class ThreeThreads {
    public static void main(String[] args) {
        new Thread(() -> Clock.use()).start();
        new Thread(Settings::dump).start();
        new Thread(Trace::stamp).start();
    }

    static void pause() {
        java.util.concurrent.locks.LockSupport.parkNanos(200_000_000);
    }

    static class Settings {
        static synchronized void read() {}

        static synchronized void dump() {
            pause();
            Trace.line();
        }
    }

    static class Trace {
        static synchronized void line() {}

        static synchronized void stamp() {
            pause();
            Clock.use();
        }
    }

    static class Clock {
        static {
            pause();
            Settings.read();
        }

        static void use() {}
    }
}
