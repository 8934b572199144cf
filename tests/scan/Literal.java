// expect nothing
package cases;

public class Literal {
    public static final Object TYPES = new Object[] {Sub.class, new Sub[0], "" instanceof Object};
    public static class Sub extends Literal {}
}
