// expect nothing
package cases;

import java.util.function.Supplier;

public class StoredLambda {
    public static final Supplier<Object> LATER = () -> new Sub();
    public static class Sub extends StoredLambda {}
}
