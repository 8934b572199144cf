// expect public Table$Driver
package cases;

public class Table {
    private static final java.util.Hashtable<String, Object> DRIVERS = new java.util.Hashtable<>();
    public static Object connect() { return DRIVERS.computeIfAbsent("driver", name -> new Driver()); }
    static void register() { DRIVERS.put("other", ""); }
    public static class Driver { static { register(); } }
}
