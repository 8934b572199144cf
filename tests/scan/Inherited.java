// expect public Inherited Inherited$Sub
package cases;

public class Inherited {
    public static final Inherited EMPTY = new Sub();
    static class Sub extends Inherited {}
    static class Base { public final Object make() { return new Sub(); } }
    public static class Factory extends Base {}
}
