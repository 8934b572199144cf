// expect nothing
package cases;

public class ErrorHandler {
    static {
        try {
            System.nanoTime();
        } catch (RuntimeException e) {
            new Sub();
        }
        if (System.nanoTime() == 0) throw new IllegalStateException(new Sub().toString());
    }
    public static class Sub extends ErrorHandler {}
}
