import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

// reads yes name child-first
public class Caching extends Base {
    static { registerAsParallelCapable(); }

    public Caching(ClassLoader parent, Store store) { super(parent, store); }

    private final Map<String, Class<?>> cache = new ConcurrentHashMap<>();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> found = cache.get(name);
            if (found != null) return found;
            if (store.find(name) == null) return getParent().loadClass(name);
            found = findClass(name);
            cache.put(name, found);
            return found;
        }
    }
}
