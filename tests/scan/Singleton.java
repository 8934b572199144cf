// expect public Singleton$Driver
package cases;

/** The monitor is a singleton's, and a private method takes it. */
public class Singleton {
    public static final Singleton INSTANCE = new Singleton();
    private Singleton() {}
    public Object connect() { return open(); }
    private synchronized Object open() { return new Driver(); }
    synchronized void register() {}
    public static class Driver { static { INSTANCE.register(); } }
}
