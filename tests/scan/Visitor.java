// expect public Visitor$Money
package cases;

/** The object that is called under the lock is the caller's choice. */
public class Visitor {
    public interface Printable { String print(); }
    public static class Log {
        public static synchronized void line() {}
        public static synchronized void print(Printable it) { it.print(); }
    }
    public static class Money { static { Log.line(); } public static String format() { return ""; } }
    public static class Order implements Printable { public String print() { return Money.format(); } }
}
