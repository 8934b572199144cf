import java.io.IOException;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** A scenario's loader. The scenario has the body of its loadClass. */
abstract class Loader extends ClassLoader {
    static { registerAsParallelCapable(); }

    final Runner runner;
    final Map<String, Source> sources = new HashMap<>();
    final Map<String, ProtectionDomain> domains = new HashMap<>();
    final Map<Integer, Object> statics = new ConcurrentHashMap<>();
    final List<Loader> delegates = new ArrayList<>();
    String[] delegateNames;
    String codeName, defaultDomain;
    Runner.Code code;
    RealClasses real = new RealClasses();

    Loader(Runner runner) {
        super(null);
        this.runner = runner;
    }

    @Override
    public Class<?> loadClass(String name) throws ClassNotFoundException {
        if (!sources.containsKey(name) || !(Thread.currentThread() instanceof ScenarioThread)) return loadUnforeseen(name);
        Runner.gate();
        try {
            return code.loadClass(name);
        } finally {
            Runner.gate();
        }
    }

    /** The runner's own classes, and those that real code needs where the model has not seen it, or on a thread of its own. */
    private Class<?> loadUnforeseen(String name) throws ClassNotFoundException {
        String file = name.replace('.', '/') + ".class";
        if (getResource(file) == null) return Class.forName(name, false, Runner.class.getClassLoader());
        if (delegates.get(0).getResource(file) != null) return delegates.get(0).loadUnforeseen(name);
        synchronized (getClassLoadingLock(name)) {
            Class<?> known = findLoadedClass(name);
            return known != null ? known : define(name, new Source().defines(null, defaultDomain).asReal());
        }
    }

    /** Its first delegate is its parent. */
    @Override
    public URL getResource(String name) {
        URL inherited = delegates.isEmpty() ? null : delegates.get(0).getResource(name);
        return inherited != null ? inherited : real.find(name);
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
        List<URL> all = delegates.isEmpty() ? new ArrayList<URL>() : Collections.list(delegates.get(0).getResources(name));
        all.addAll(Collections.list(real.findAll(name)));
        return Collections.enumeration(all);
    }

    Class<?> findLoaded(String name) {
        return findLoadedClass(name);
    }

    Class<?> define(String name, Source source) {
        if (source.isJavaClass) return defineClass("java." + name, new byte[0], 0, 0);
        try {
            byte[] bytes = source.isReal ? real.read(name) : ClassFiles.renamed(runner, source);
            // A real class that is on no class path is the JDK's.
            if (bytes == null) return Class.forName(name, false, Runner.class.getClassLoader());
            return defineClass(name, bytes, 0, bytes.length, domains.get(source.domain));
        } catch (IOException | ClassNotFoundException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** Makes a protection domain that has used the runner's classes, which are no part of the scenario. */
    void addDomain(String domain) {
        if (domains.containsKey(domain)) return;
        domains.put(domain, new ProtectionDomain(null, null, this, null));
        instantiate("Primer", domain);
    }

    /** Defines a new copy of a helper class, with a constant pool of its own. */
    Object instantiate(String inSource, String domain) {
        String name = "helper." + inSource + "_" + runner.helpers++;
        runner.addClass(inSource, name);
        try {
            return define(name, new Source().defines(inSource, domain)).getConstructor().newInstance();
        } catch (ReflectiveOperationException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    static final class Serial extends Loader {
        Serial(Runner runner) { super(runner); }
    }

    static final class Parallel extends Loader {
        static { registerAsParallelCapable(); }

        Parallel(Runner runner) { super(runner); }
    }
}
