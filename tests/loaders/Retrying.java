// reads yes none child-first
public class Retrying extends Base {
    static { registerAsParallelCapable(); }

    public Retrying(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        try {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
        } catch (LinkageError lost) {
            return findLoadedClass(name);
        }
    }
}
