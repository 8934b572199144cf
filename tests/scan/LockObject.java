// expect public LockObject$Driver
package cases;

public class LockObject {
    private static final Object LOCK = new Object();
    public static Object connect() { synchronized (LOCK) { return new Driver(); } }
    static void register() { synchronized (LOCK) {} }
    public static class Driver { static { register(); } }
}
