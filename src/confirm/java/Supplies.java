/**
 * The arguments of a loader's constructor and methods. Each offers the loader's sample classes in whatever form its type suggests:
 * a folder, a map, a parent's resources, or an object that answers for a name. It is a member of the reproducer's class.
 */
final class Supplies {
    final Map<String, byte[]> classes = new HashMap<String, byte[]>();
    final File folder;
    ClassLoader parent;
    /** Chooses among the values that a type allows. */
    final int variant;
    final int round = rounds;
    static int rounds;

    Supplies(int loader, int variant) throws IOException {
        File temporary = new File(System.getProperty("java.io.tmpdir"));
        this.variant = variant;
        folder = new File(temporary, "loader" + loader);
        for (String sample : OWNED[loader]) {
            String name = fresh(sample);
            classes.put(name, emptyClass(name, superclassOf(sample)));
            for (File root : new File[] {folder, temporary}) {
                File file = new File(root, name.replace('.', '/') + ".class");
                file.getParentFile().mkdirs();
                Files.write(file.toPath(), classes.get(name));
            }
        }
        parent = new Parent();
    }

    /** Those of both loaders. */
    static Supplies[] forRound(int variant) throws IOException {
        rounds++;
        return new Supplies[] {new Supplies(0, variant), new Supplies(1, variant)};
    }

    /** Each round has names of its own, as a library may remember a class in a static. */
    String fresh(String name) {
        return name + round;
    }

    String superclassOf(String sample) {
        for (int i = 0; i < SUPERCLASSES.size(); i += 2) {
            if (SUPERCLASSES.get(i).equals(sample)) return fresh(SUPERCLASSES.get(i + 1));
        }
        return "java.lang.Object";
    }

    /** It has the samples as resources, and will not load them. */
    static final class Parent extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            for (String[] names : OWNED) {
                if (Arrays.asList(names).contains(name.replaceFirst("\\d+$", ""))) throw new ClassNotFoundException(name);
            }
            return getParent().loadClass(name);
        }
    }

    static byte[] emptyClass(String name, String superclass) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE);
        out.writeInt(49);
        out.writeShort(5);
        int index = 1;
        for (String each : new String[] {name.replace('.', '/'), superclass.replace('.', '/')}) {
            out.write(1);
            out.writeUTF(each);
            out.write(7);
            out.writeShort(index);
            index += 2;
        }
        for (int number : new int[] {0x21, 2, 4, 0, 0, 0, 0}) out.writeShort(number);
        return bytes.toByteArray();
    }

    ClassLoader newLoader(Constructor<?> constructor) throws Exception {
        return (ClassLoader) make(constructor, 0);
    }

    Object make(Constructor<?> constructor, int depth) throws Exception {
        Class<?>[] types = constructor.getParameterTypes();
        Object[] values = new Object[types.length];
        for (int i = 0; i < types.length; i++) values[i] = value(types[i], depth + 1);
        return feed(opened(constructor).newInstance(values));
    }

    /** Calls a method, given by its name and descriptor, with that loader and that text wherever they fit. */
    Object call(Class<?> type, Object receiver, String method, ClassLoader loader, String text) throws Exception {
        int split = method.indexOf('(');
        Class<?>[] types = MethodType.fromMethodDescriptorString(method.substring(split), ClassLoader.getSystemClassLoader()).parameterArray();
        Object[] values = new Object[types.length];
        for (int i = 0; i < types.length; i++) values[i] = types[i] == String.class ? text : types[i].isInstance(loader) ? loader : value(types[i], 1);
        for (; ; type = type.getSuperclass()) {
            try {
                return opened(type.getDeclaredMethod(method.substring(0, split), types)).invoke(receiver, values);
            } catch (NoSuchMethodException inherited) {
                if (type.getSuperclass() == null) throw inherited;
            }
        }
    }

    /** Gives an object the samples, if it has a method that takes a class's bytes or adds a location. */
    Object feed(Object object) throws Exception {
        for (Class<?> type = object.getClass(); !isOfJdk(type); type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                List<Class<?>> types = Arrays.asList(method.getParameterTypes());
                if (method.getReturnType() != void.class || Modifier.isPrivate(method.getModifiers())) continue;
                if (types.equals(Arrays.asList(String.class, byte[].class))) {
                    for (String name : classes.keySet()) opened(method).invoke(object, name, classes.get(name));
                } else if (method.getName().startsWith("add") && types.size() == 1 && Arrays.asList(URL.class, File.class, Path.class).contains(types.get(0))) {
                    opened(method).invoke(object, value(types.get(0), 1));
                }
            }
        }
        return object;
    }

    Object value(Class<?> type, int depth) throws Exception {
        URL url = folder.toURI().toURL();
        if (type == boolean.class) return variant % 2 == 1;
        if (type.isPrimitive()) return Array.get(Array.newInstance(type, 1), 0);
        Object[] plain = {
            parent, folder.getPath(), url, folder, folder.toPath(), new URL[] {url}, new File[] {folder}, new Path[] {folder.toPath()},
            new HashMap<String, byte[]>(classes), new ArrayList<Object>(variant < 2 ? Arrays.asList() : Arrays.asList(url)), new HashSet<Object>(), new Properties()};
        for (Object value : plain) {
            if (type.isInstance(value)) return value;
        }
        if (type == URLClassLoader.class) return new URLClassLoader(new URL[0], parent);
        if (type.isArray()) return Array.newInstance(type.getComponentType(), 0);
        if (type.isEnum()) return type.getEnumConstants()[variant / 2 % type.getEnumConstants().length];
        if (type.isInterface()) {
            List<Object> choices = new ArrayList<Object>(Arrays.asList(answering(type)));
            for (Class<?> member : type.getClasses()) {
                if (member.isEnum() && type.isAssignableFrom(member)) choices.add(value(member, depth));
            }
            return choices.get(variant % choices.size());
        }
        return isOfJdk(type) || depth > 3 ? null : instance(type, depth);
    }

    /** An object from a static factory, or from the simplest constructor that works. */
    Object instance(Class<?> type, int depth) {
        List<Executable> makers = new ArrayList<Executable>();
        for (Method method : type.getMethods()) {
            if (Modifier.isStatic(method.getModifiers()) && method.getReturnType() == type && method.getParameterCount() == 0) makers.add(method);
        }
        makers.addAll(Arrays.asList(type.getDeclaredConstructors()));
        makers.sort(Comparator.comparing(Executable::getParameterCount));
        for (Executable maker : makers) {
            try {
                return maker instanceof Method ? feed(((Method) maker).invoke(null)) : make((Constructor<?>) maker, depth);
            } catch (Exception | LinkageError refused) {
                // The next may do.
            }
        }
        return null;
    }

    /** Implements an interface: it has the samples, and agrees to all else. */
    Object answering(Class<?> type) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            String name = null;
            for (Object argument : arguments == null ? new Object[0] : arguments) {
                if (argument instanceof String) name = ((String) argument).replace('/', '.').replaceAll("^\\.|\\.class$", "");
            }
            byte[] bytes = classes.get(name);
            Class<?> result = method.getReturnType();
            if (result == byte[].class || result == Object.class) return bytes;
            if (result == InputStream.class) return bytes == null ? null : new ByteArrayInputStream(bytes);
            if (result == URL.class) return bytes == null ? null : new File(folder, name.replace('.', '/') + ".class").toURI().toURL();
            if (result == boolean.class) return name == null || bytes != null;
            return result.isPrimitive() && result != void.class ? value(result, 0) : null;
        });
    }
}
