// expect reflection Private Private$Impl
package cases;

public class Private {
    public static final Private NONE = new Impl();
    private static class Impl extends Private {}
}
