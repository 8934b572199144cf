// expect nothing
package cases;

public class InitializedFirst {
    public static Object connect() {
        Object driver = new Driver();
        synchronized (InitializedFirst.class) { return new Driver(); }
    }
    static synchronized void register() {}
    public static class Driver { static { register(); } }
}
