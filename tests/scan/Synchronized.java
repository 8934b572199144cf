// expect public Synchronized$Driver
package cases;

public class Synchronized {
    public static synchronized Object connect() { return new Driver(); }
    public static synchronized void register() {}
    public static class Driver { static { register(); } }
}
