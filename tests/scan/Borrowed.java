// expect public Borrowed$Driver
package cases;

/** A third class holds the monitor. */
public class Borrowed {
    static synchronized void register() {}
    public static class Driver { static { register(); } }
    public static class Client {
        public static Object connect() { synchronized (Borrowed.class) { return new Driver(); } }
    }
}
