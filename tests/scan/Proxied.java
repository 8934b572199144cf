// expect public Proxied Proxied$Target
package cases;

import java.lang.reflect.*;

/** A call on a proxy runs its handler. */
public class Proxied {
    public static class Target { static { use(); } public static Object get() { return null; } }
    static {
        ((Runnable) Proxy.newProxyInstance(Proxied.class.getClassLoader(), new Class<?>[] {Runnable.class}, (it, method, given) -> Target.get())).run();
    }
    public static void use() {}
}
