import java.io.IOException;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** A scenario's loader. It follows the routes that it is given, and passes a gate wherever another thread could come between. */
abstract class Loader extends ClassLoader {
    static { registerAsParallelCapable(); }

    /** The first use of one of these would go through loadClass, so every loader has them from the start. */
    static final Class<?>[] KNOWN = {Object.class, String.class, Class.class, Throwable.class, Runnable.class, Runner.class, Runner.Root.class};

    final Runner runner;
    final boolean findsLoaded;
    final Map<String, Route> routes = new HashMap<>();
    final Map<Integer, Object> statics = new ConcurrentHashMap<>();
    final List<Loader> delegates = new ArrayList<>();
    String[] delegateNames;

    Loader(Runner runner, boolean findsLoaded) {
        super(null);
        this.runner = runner;
        this.findsLoaded = findsLoaded;
    }

    @Override
    public Class<?> loadClass(String name) throws ClassNotFoundException {
        Route route = routes.get(name);
        if (route == null) return Class.forName(name, false, Runner.class.getClassLoader());
        Runner.gate();
        try {
            if (!route.locksLoader && route.lock == null) return find(name, route);
            synchronized (route.locksLoader ? this : runner.monitorNamed(route.lock)) {
                Runner.gate();
                return find(name, route);
            }
        } finally {
            Runner.gate();
        }
    }

    private Class<?> find(String name, Route route) throws ClassNotFoundException {
        try {
            Class<?> loaded = findsLoaded ? findLoadedClass(name) : null;
            if (loaded != null) return loaded;
            try {
                if (route.asked != null) return runner.loaders.get(route.asked).get().loadClass(name);
            } catch (ClassNotFoundException notThere) {
                // Then it looks for itself.
            }
            if (route.source == null) throw new ClassNotFoundException(name);
            Runner.gate();
            return route.isJavaClass ? defineClass("java." + name, new byte[0], 0, 0) : define(name, route);
        } finally {
            Runner.gate();
        }
    }

    Class<?> define(String name, Route route) {
        try {
            byte[] bytes = ClassFiles.renamed(runner, route);
            if (!System.getProperty("java.specification.version").equals("1.8")) return defineClass(name, bytes, 0, bytes.length);
            // JDK 8 checks a protection domain under a serial loader's lock. This defines a class with none.
            Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            field.setAccessible(true);
            Method define = field.getType().getMethod("defineClass", String.class, byte[].class, int.class, int.class, ClassLoader.class, java.security.ProtectionDomain.class);
            return (Class<?>) define.invoke(field.get(null), name, bytes, 0, bytes.length, this, null);
        } catch (InvocationTargetException thrown) {
            throw Runner.<Error>unchecked(thrown.getCause());
        } catch (IOException | ReflectiveOperationException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    static final class Serial extends Loader {
        Serial(Runner runner, boolean findsLoaded) { super(runner, findsLoaded); }
    }

    static final class Parallel extends Loader {
        static { registerAsParallelCapable(); }

        Parallel(Runner runner, boolean findsLoaded) { super(runner, findsLoaded); }
    }
}
