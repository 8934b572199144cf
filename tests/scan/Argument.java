// expect public Argument$Ping
package cases;

/** The class that is initialized under the lock is the caller's choice. */
public class Argument {
    public interface Message {}
    public static class Shapes {
        public static synchronized void declare() {}
        public static synchronized Object make(Class<? extends Message> type) throws Exception { return type.getConstructor().newInstance(); }
    }
    public static class Ping implements Message { static { Shapes.declare(); } }
    public static class NoMessage { static { Shapes.declare(); } }
}
