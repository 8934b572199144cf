// expect public Fallback Fallback$Plain
package cases;

public class Fallback {
    public static Object unit;
    static {
        try {
            unit = Class.forName("not.on.the.ClassPath");
        } catch (ClassNotFoundException e) {
            unit = new Plain();
        }
    }
    public static class Plain extends Fallback {}
}
