// expect public Background Background$Cache
package cases;

/** Nothing awaits the thread, but it is a second way into the cycle. */
public class Background {
    static class Cache { static final Object HOME = Background.VALUE; static void warm() {} }
    static class Warmer implements Runnable { public void run() { Cache.warm(); } }
    public static final Object VALUE;
    static {
        new Thread(new Warmer()).start();
        Cache.warm();
        VALUE = "";
    }
}
