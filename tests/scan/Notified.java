// expect public Notified
package cases;

public class Notified {
    static int count;

    static {
        Pump pump = new Pump();
        pump.start();
        pump.awaitReady();
    }

    public static void use() {}

    static class Pump extends Thread {
        boolean isReady;

        @Override
        public void run() {
            count++;
            synchronized (this) {
                isReady = true;
                notifyAll();
            }
        }

        synchronized void awaitReady() {
            try {
                while (!isReady) wait();
            } catch (InterruptedException interrupted) {
                throw new IllegalStateException(interrupted);
            }
        }
    }
}
