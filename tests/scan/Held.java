// expect public Held$Driver
package cases;

/** The singleton is a holder's, and could also be constructed. */
public class Held {
    private static class Holder { static final Held INSTANCE = new Held(); }
    private final Object lock = new Object();
    public static Held get() { return Holder.INSTANCE; }
    public Object connect() { synchronized (lock) { return new Driver(); } }
    void register() { synchronized (lock) {} }
    public static class Driver { static { get().register(); } }
}
