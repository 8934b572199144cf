// expect application Hooked$Config
package cases;

/** The hook that main adds needs a class whose initializer exits. */
public class Hooked {
    static class Config { static { System.exit(1); } static void use() {} }
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Config.use()));
        Config.use();
    }
}
