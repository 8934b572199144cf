import java.util.*;

// reads no loader parent-first
// expect deadlock
public class Bundle extends Base {
    public Bundle(ClassLoader parent, Store store) { super(parent, store); }

    private final Map<String, ClassLoader> imports = new HashMap<>();

    public void wire(String where, ClassLoader peer) { imports.put(where, peer); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            ClassLoader peer = imports.get(name.substring(0, name.lastIndexOf('.')));
            return peer != null ? peer.loadClass(name) : super.loadClass(name, resolve);
        }
    }
}
