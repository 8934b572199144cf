// expect nothing
package cases;

public class BranchNotTaken {
    static {
        if (Boolean.getBoolean("debug") || System.getProperty("mode", "plain").equals("sub")) new Sub();
        if (System.getProperty("java.specification.version").startsWith("1.6")) new Sub();
        assert new Sub() != null;
    }
    public static class Sub extends BranchNotTaken {}
}
