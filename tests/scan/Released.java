// expect nothing
package cases;

/** The exception leaves the synchronized block before the class is used. */
public class Released {
    public static class Guard {
        static synchronized void touch() {}
        public static void load() {
            try {
                synchronized (Guard.class) { Class.forName("cases.Absent"); }
            } catch (ClassNotFoundException absent) {
                Table.use();
            }
        }
    }
    public static class Table { static { Guard.touch(); } public static void use() {} }
}
