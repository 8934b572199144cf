import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** It fills its cache after it has released the lock. */
// reads yes name child-first
// expect duplicate-definition
public class LateCache extends Base {
    static { registerAsParallelCapable(); }

    public LateCache(ClassLoader parent, Store store) { super(parent, store); }

    private final Map<String, Class<?>> cache = new ConcurrentHashMap<>();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (store.find(name) == null) return getParent().loadClass(name);
        Class<?> found;
        synchronized (getClassLoadingLock(name)) {
            found = cache.get(name);
            if (found != null) return found;
            found = findClass(name);
        }
        return remember(name, found);
    }

    private Class<?> remember(String name, Class<?> defined) {
        cache.put(name, defined);
        return defined;
    }
}
