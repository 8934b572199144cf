/** It defines the classes of one package only. */
// reads yes none child-first
// expect duplicate-definition
public class Prefixed extends Base {
    static { registerAsParallelCapable(); }

    public Prefixed(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("com.acme.")) return getParent().loadClass(name);
        Class<?> found = findLoadedClass(name);
        return found != null ? found : findClass(name);
    }
}
