// expect application Application$Base Application$Sub
package cases;

/** Nothing here is for other packages, but the application's own threads get in at both classes. */
public class Application {
    static class Base { static final Base EMPTY = new Sub(); }
    static class Sub extends Base {}
    public static void main(String[] args) {
        new Thread(() -> String.valueOf(Base.EMPTY)).start();
        new Thread(Sub::new).start();
    }
}
