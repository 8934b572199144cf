/** Each caller has a string of its own. */
// reads yes none child-first
// expect duplicate-definition
public class Uninterned extends Base {
    static { registerAsParallelCapable(); }

    public Uninterned(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (name) {
            Class<?> found = findLoadedClass(name);
            if (found != null) return found;
            return store.find(name) == null ? getParent().loadClass(name) : findClass(name);
        }
    }
}
