// expect public Polled
package cases;

/** The initializer spins on a field that its worker sets only after it has used the class. */
public class Polled {
    static class Box { volatile boolean isFull; }
    static int count;
    static {
        Box box = new Box();
        new Thread(() -> { count++; box.isFull = true; }).start();
        while (!box.isFull) Thread.yield();
    }
    public static void use() {}
}
