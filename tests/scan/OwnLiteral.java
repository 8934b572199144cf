// expect public OwnLiteral
package cases;

public class OwnLiteral {
    static {
        read();
    }

    public static synchronized void read() {}

    public static class User {
        public static void use() {
            synchronized (OwnLiteral.class) {
                OwnLiteral.read();
            }
        }
    }
}
