// expect public AbsentFile AbsentFile$Default
package cases;

import java.io.*;

public class AbsentFile {
    public static Object it;

    static {
        try {
            new FileInputStream("absent.properties").close();
        } catch (IOException absent) {
            it = new Default();
        }
    }

    public static class Default extends AbsentFile {}
}
