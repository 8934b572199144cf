// reads yes none child-first
// expect duplicate-definition
public class Unlocked extends Base {
    static { registerAsParallelCapable(); }

    public Unlocked(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> known = findLoadedClass(name);
        if (known != null) return known;
        return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
    }
}
