// expect public Lazy$Driver
package cases;

public class Lazy {
    private static Lazy instance;
    private Lazy() {}
    public static synchronized Lazy get() { return instance != null ? instance : (instance = new Lazy()); }
    public synchronized Object connect() { return new Driver(); }
    synchronized void register() {}
    public static class Driver { static { get().register(); } }
}
