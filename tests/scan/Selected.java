// expect application Selected$Logs Selected$Selector
package cases;

/** The cycle exists only with the property that main sets. */
public class Selected {
    static class Logs {
        static {
            try {
                Class.forName(System.getProperty("cases.selector", "java.lang.Object"));
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
        static void use() {}
    }
    static class Selector { static { Logs.use(); } static void use() {} }
    public static void main(String[] args) {
        System.setProperty("cases.selector", "cases.Selected$Selector");
        new Thread(Logs::use).start();
        new Thread(Selector::use).start();
    }
}
