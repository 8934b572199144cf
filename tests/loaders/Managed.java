// reads no other child-first
// expect deadlock
public class Managed extends Base {
    private final Manager manager;

    public Managed(ClassLoader parent, Store store, Manager manager) {
        super(parent, store);
        this.manager = manager;
    }

    Class<?> own(String name) throws ClassNotFoundException {
        Class<?> known = findLoadedClass(name);
        if (known != null) return known;
        return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        return manager.find(this, name);
    }

    public static class Manager {
        synchronized Class<?> find(Managed loader, String name) throws ClassNotFoundException { return loader.own(name); }
    }
}
