// reads no name child-first
// expect deadlock
public class Interned extends Base {
    public Interned(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (name.intern()) {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
        }
    }
}
