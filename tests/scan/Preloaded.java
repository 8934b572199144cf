// expect reflection Preloaded$Base Preloaded$Sub
package cases;

/** The application initializes the cycle before it starts its threads. */
public class Preloaded {
    static class Base { static final Base EMPTY = new Sub(); }
    static class Sub extends Base {}
    public static void main(String[] args) {
        String.valueOf(Base.EMPTY);
        new Thread(Sub::new).start();
    }
}
