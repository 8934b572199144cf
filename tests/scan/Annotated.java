// expect public Annotated Annotated$Role
package cases;

import java.lang.annotation.*;

/** Reading any annotation initializes the enums in all of them. */
public class Annotated {
    public enum Role { ADMIN; Role() { use(); } }
    @Retention(RetentionPolicy.RUNTIME) @interface Guarded { Role[] value() default Role.ADMIN; }
    @Guarded static class Console {}
    static final boolean IS_OLD = Console.class.isAnnotationPresent(Deprecated.class);
    public static void use() {}
}
