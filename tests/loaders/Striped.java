/** It is partly read. */
// reads yes other child-first
public class Striped extends Base {
    static { registerAsParallelCapable(); }

    public Striped(ClassLoader parent, Store store) { super(parent, store); }

    private final Object[] locks = {new Object(), new Object()};

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (locks[name.hashCode() & 1]) {
            Class<?> found = findLoadedClass(name);
            if (found != null) return found;
            return store.find(name) == null ? getParent().loadClass(name) : findClass(name);
        }
    }
}
