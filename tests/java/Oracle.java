import java.io.File;
import java.lang.invoke.MethodHandles;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.*;

/**
 * Asks HotSpot which classes it loads and links. No class is initialized.
 *
 * <pre>
 * Oracle judge JARS                      prints CLASS and VERDICT for each class
 * Oracle mutate FOLDER COUNT SEED [JARS] writes FOLDER/base.jar and a JAR for each batch of changed classes,
 *                                        and prints JAR, CLASS, VERDICT and the change for each
 * </pre>
 */
public class Oracle {
    static final int BATCH = 250;

    public static void main(String[] args) throws Exception {
        if (args[0].equals("judge")) {
            Map<String, byte[]> classes = read(args[1]);
            Loader loader = new Loader(classes, Map.of());
            for (String name : classes.keySet()) System.out.println(name + "\t" + judge(loader, name));
            return;
        }
        Map<String, byte[]> base = args.length > 4 ? read(args[4]) : fromJdk();
        Loader plain = new Loader(base, Map.of());
        List<String> names = new ArrayList<>(base.keySet());
        names.removeIf(name -> !judge(plain, name).equals("ok"));
        write(Path.of(args[1], "base.jar"), base);
        Random random = new Random(Long.parseLong(args[3]));
        int size = Math.min(BATCH, names.size() / 50 + 1);
        for (int done = 0; done < Integer.parseInt(args[2]); done += size) {
            Collections.shuffle(names, random);
            Map<String, byte[]> changed = new TreeMap<>();
            Map<String, String> changes = new HashMap<>();
            for (String name : names.subList(0, size)) {
                byte[] bytes = base.get(name).clone();
                // Most of a class is its constant pool, so half of the changes aim behind that.
                int at = random.nextBoolean() ? random.nextInt(bytes.length) : bytes.length - 1 - random.nextInt(bytes.length * 2 / 5);
                int old = bytes[at] & 0xff;
                bytes[at] ^= random.nextBoolean() ? 1 + random.nextInt(255) : 1 << random.nextInt(8);
                changed.put(name, bytes);
                changes.put(name, "byte " + at + " from " + old + " to " + (bytes[at] & 0xff));
            }
            Path jar = Path.of(args[1], done + ".jar");
            write(jar, changed);
            Loader loader = new Loader(base, changed);
            for (String name : changed.keySet()) {
                System.out.println(jar + "\t" + name + "\t" + judge(loader, name) + "\t" + changes.get(name));
            }
        }
    }

    static String judge(ClassLoader loader, String name) {
        String phase = "load";
        try {
            Class<?> loaded = loader.loadClass(name);
            phase = "verify";
            // A lookup links the class first, and unlike reflection it loads nothing else.
            MethodHandles.privateLookupIn(loaded, MethodHandles.lookup()).findStaticGetter(loaded, "no such field", int.class);
            throw new AssertionError(name);
        } catch (NoSuchFieldException linked) {
            return "ok";
        } catch (ReflectiveOperationException | LinkageError | SecurityException refused) {
            Throwable error = refused instanceof IllegalAccessException && refused.getCause() != null ? refused.getCause() : refused;
            String message = String.valueOf(error.getMessage()).lines().findFirst().orElse("");
            return phase + " " + error.getClass().getName() + " " + message.replaceAll("[^ -~]", "?");
        }
    }

    static final class Loader extends ClassLoader {
        final Map<String, byte[]> base;
        final Map<String, byte[]> changed;

        Loader(Map<String, byte[]> base, Map<String, byte[]> changed) {
            this.base = base;
            this.changed = changed;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] bytes = changed.getOrDefault(name, base.get(name));
            if (bytes == null) throw new ClassNotFoundException(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** The JDK's compiler and XML parsers under other names, every other one marked as an older version. */
    static Map<String, byte[]> fromJdk() throws Exception {
        Map<String, byte[]> classes = new TreeMap<>();
        for (String module : List.of("jdk.compiler", "java.xml")) {
            Path root = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("modules", module);
            try (Stream<Path> files = Files.walk(root.resolve("com/sun"))) {
                for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
                    String text = new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1);
                    byte[] bytes = text.replace("com/sun/", "own/jdk/").getBytes(StandardCharsets.ISO_8859_1);
                    String name = binaryName(root.relativize(file).toString().replace("com/sun/", "own/jdk/"));
                    if (module.equals("java.xml") && !text.contains("BootstrapMethods")) bytes[7] = (byte) (48 + (name.hashCode() & 3));
                    classes.put(name, bytes);
                }
            }
        }
        return classes;
    }

    static String binaryName(String file) {
        return file.substring(0, file.length() - ".class".length()).replace('/', '.');
    }

    /** The first copy of each class, less those whose package a module has. */
    static Map<String, byte[]> read(String jars) throws Exception {
        Set<String> taken = new HashSet<>();
        ModuleLayer.boot().modules().forEach(module -> taken.addAll(module.getPackages()));
        Map<String, byte[]> classes = new TreeMap<>();
        for (String path : jars.split(File.pathSeparator)) {
            try (JarFile jar = new JarFile(new File(path), false, ZipFile.OPEN_READ, Runtime.version())) {
                for (ZipEntry entry : jar.versionedStream().toList()) {
                    String file = entry.getName();
                    if (!file.endsWith(".class") || file.startsWith("META-INF/") || file.endsWith("module-info.class")) continue;
                    String name = binaryName(file);
                    if (taken.contains(name.substring(0, Math.max(0, name.lastIndexOf('.'))))) continue;
                    classes.putIfAbsent(name, jar.getInputStream(entry).readAllBytes());
                }
            }
        }
        return classes;
    }

    static void write(Path jar, Map<String, byte[]> classes) throws Exception {
        try (ZipOutputStream out = new ZipOutputStream(new java.io.BufferedOutputStream(Files.newOutputStream(jar)))) {
            out.setLevel(1);
            for (Map.Entry<String, byte[]> entry : classes.entrySet()) {
                out.putNextEntry(new ZipEntry(entry.getKey().replace('.', '/') + ".class"));
                out.write(entry.getValue());
            }
        }
    }
}
