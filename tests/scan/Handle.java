// expect public Handle Handle$Other
package cases;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

public class Handle {
    static {
        try {
            MethodHandles.lookup().findStatic(Other.class, "run", MethodType.methodType(void.class)).invokeExact();
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
    public static class Other {
        public static final Object VALUE = new Handle();
        public static void run() {}
    }
}
