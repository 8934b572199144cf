// reads yes loader child-first
public class Whole extends Base {
    static { registerAsParallelCapable(); }

    public Whole(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (this) {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
        }
    }
}
