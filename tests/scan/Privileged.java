// expect public Privileged Privileged$Other
package cases;

import java.security.AccessController;
import java.security.PrivilegedAction;

public class Privileged {
    @SuppressWarnings("removal")
    public static final Object VALUE = AccessController.doPrivileged(new PrivilegedAction<Object>() {
        public Object run() { return Other.VALUE; }
    });
    public static class Other { public static final Object VALUE = Privileged.VALUE; }
}
