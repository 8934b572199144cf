// expect public New New$Sub
package cases;

public class New {
    public static final New UNIT = new Sub();
    public static class Sub extends New {}
}
