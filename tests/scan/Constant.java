// expect nothing
package cases;

public class Constant {
    public static final Object VALUE = Sub.NAME;
    public static class Sub extends Constant { public static final String NAME = "name"; }
}
