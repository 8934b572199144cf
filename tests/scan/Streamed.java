// expect public Streamed Streamed$Other
package cases;

import java.util.Arrays;

public class Streamed {
    public static final Object VALUE = Arrays.asList("a", "b").stream().map(Other::parse).toArray();
    public static class Other {
        public static final Object VALUE = Streamed.VALUE;
        static Object parse(String text) { return text; }
    }
}
