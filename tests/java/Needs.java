import java.io.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/**
 * Finds the classes that need each other, by initializing each in a loader of its own and seeing what else that initializes.
 * Its arguments are a class path, a file of class names, and the file to which it writes a pair of names on each line.
 */
public class Needs {
    static final long PATIENCE_MILLIS = 5_000;
    static final Map<String, Optional<byte[]>> FILES = new ConcurrentHashMap<>();
    static URLClassLoader classPath;

    static Optional<byte[]> file(String name) {
        return FILES.computeIfAbsent(name, absent -> {
            URL url = classPath.findResource(name.replace('.', '/') + ".class");
            try (InputStream in = url == null ? null : url.openStream()) {
                return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
            } catch (IOException unreadable) {
                throw new UncheckedIOException(unreadable);
            }
        });
    }

    static boolean hasInitializer(String name) {
        return file(name).filter(bytes -> new String(bytes, StandardCharsets.ISO_8859_1).contains("\1\0\10<clinit>")).isPresent();
    }

    static final class Fresh extends ClassLoader {
        static { registerAsParallelCapable(); }

        final Queue<Class<?>> defined = new ConcurrentLinkedQueue<>();

        Fresh() { super(getPlatformClassLoader()); }

        @Override protected URL findResource(String name) { return classPath.findResource(name); }

        @Override protected Enumeration<URL> findResources(String name) throws IOException { return classPath.findResources(name); }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] bytes = file(name).orElseThrow(() -> new ClassNotFoundException(name));
            Class<?> type = defineClass(name, bytes, 0, bytes.length);
            defined.add(type);
            return type;
        }
    }

    /** Nothing if its initialization fails or takes too long. */
    static List<Class<?>> initializedBy(String name) throws Exception {
        Fresh loader = new Fresh();
        FutureTask<Class<?>> task = new FutureTask<>(() -> Class.forName(name, true, loader));
        Thread thread = new Thread(task);
        thread.setContextClassLoader(loader);
        thread.start();
        try {
            task.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException failed) {
            return List.of();
        }
        Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
        Object instance = unsafe.getMethod("getUnsafe").invoke(null);
        Method isPending = unsafe.getMethod("shouldBeInitialized", Class.class);
        List<Class<?>> initialized = new ArrayList<>();
        for (Class<?> type : loader.defined) if (!(Boolean) isPending.invoke(instance, type)) initialized.add(type);
        return initialized;
    }

    /** The supertypes that are initialized before a class (JVMS 5.5). */
    static Set<String> initializedFirst(Class<?> type, Set<String> found) {
        List<Class<?>> supertypes = new ArrayList<>(List.of(type.getInterfaces()));
        if (type.getSuperclass() != null) supertypes.add(type.getSuperclass());
        for (Class<?> supertype : supertypes) {
            try {
                if (!supertype.isInterface() || Arrays.stream(supertype.getDeclaredMethods()).anyMatch(Method::isDefault)) found.add(supertype.getName());
            } catch (LinkageError lacksDependency) {
                // Then it is taken to have no default method.
            }
            initializedFirst(supertype, found);
        }
        return found;
    }

    public static void main(String[] args) throws Exception {
        List<URL> urls = new ArrayList<>();
        for (String entry : args[0].split(File.pathSeparator)) urls.add(new File(entry).toURI().toURL());
        classPath = new URLClassLoader(urls.toArray(new URL[0]), null);
        Set<String> names = new TreeSet<>(Files.readAllLines(Path.of(args[1])));
        // A class without an initializer is not run: it needs its supertypes, and what they need.
        Map<String, Set<String>> needs = new TreeMap<>(), supertypes = new HashMap<>();
        Properties properties = System.getProperties();
        for (String name : names) {
            if (!hasInitializer(name)) continue;
            System.setProperties((Properties) properties.clone());
            needs.put(name, new TreeSet<>());
            for (Class<?> type : initializedBy(name)) {
                needs.get(name).add(type.getName());
                if (!hasInitializer(type.getName())) supertypes.computeIfAbsent(type.getName(), absent -> initializedFirst(type, new HashSet<>()));
            }
        }
        List<String> pairs = new ArrayList<>();
        needs.forEach((name, needed) -> {
            for (String other : needed) {
                boolean needsItBack = supertypes.getOrDefault(other, Set.of(other)).stream().anyMatch(it -> needs.getOrDefault(it, Set.of()).contains(name));
                if (needsItBack && !other.equals(name) && names.contains(other)) pairs.add(name + " " + other);
            }
        });
        Files.write(Path.of(args[2]), pairs);
        Runtime.getRuntime().halt(0);
    }
}
