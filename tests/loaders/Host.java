import java.util.*;

// reads no loader parent-first
// expect deadlock
public class Host extends Base {
    public Host(ClassLoader parent, Store store) { super(parent, store); }

    private final Map<String, Guest> guests = new HashMap<>();

    public ClassLoader invite(String prefix, Store classes) {
        guests.put(prefix, new Guest(this, classes));
        return guests.get(prefix);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        for (Map.Entry<String, Guest> guest : guests.entrySet()) {
            if (name.startsWith(guest.getKey())) return guest.getValue().own(name);
        }
        return super.findClass(name);
    }

    static class Guest extends Base {
        Guest(ClassLoader parent, Store store) { super(parent, store); }

        synchronized Class<?> own(String name) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            return known != null ? known : findClass(name);
        }
    }
}
