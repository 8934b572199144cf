// expect public Lambda Lambda$Other
package cases;

import java.util.function.Supplier;

public class Lambda {
    public static final Object VALUE = force(() -> load("cases.Lambda$".concat("Other")));
    static Object force(Supplier<Object> supplier) { return supplier.get(); }
    static Object load(String name) {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }
    public static class Other { public static final Object VALUE = Lambda.VALUE; }
}
