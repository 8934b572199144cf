import java.io.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.util.*;

/** The classes on a loader's class path. They are defined as they are, but for a gate at the head of their initializers. */
public final class RealClasses {
    private static final Map<List<String>, URLClassLoader> FINDERS = new HashMap<>();
    private static final Gates GATES = new Gates("Runner") {
        @Override
        boolean hasGate(String className, String method) {
            return method.equals("<clinit>");
        }
    };

    private final URLClassLoader finder;

    RealClasses(String... entries) {
        URL[] urls = new URL[entries.length];
        try {
            for (int i = 0; i < urls.length; i++) urls[i] = new File(entries[i]).toURI().toURL();
        } catch (MalformedURLException impossible) {
            throw new IllegalStateException(impossible);
        }
        finder = FINDERS.computeIfAbsent(Arrays.asList(entries), key -> new URLClassLoader(urls, null));
    }

    URL find(String resource) {
        return finder.findResource(resource);
    }

    Enumeration<URL> findAll(String resource) throws IOException {
        return finder.findResources(resource);
    }

    /** Null if the class path lacks the class. */
    byte[] read(String name) throws IOException {
        URL url = find(name.replace('.', '/') + ".class");
        if (url == null) return null;
        try (InputStream in = url.openStream()) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            ClassFiles.copy(in, bytes);
            return GATES.patch(name, ByteBuffer.wrap(bytes.toByteArray()));
        }
    }

    // What a scenario's code calls. It is compiled without the real classes, so it uses their members by reflection.

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        try {
            return type.getField(name);
        } catch (NoSuchFieldException hidden) {
            for (; type != null; type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (!field.getName().equals(name)) continue;
                    field.setAccessible(true);
                    return field;
                }
            }
            throw hidden;
        }
    }

    /** A static that is no int reads as 0, as in the model. */
    public static int get(Class<?> type, String name) {
        try {
            Object value = field(type, name).get(null);
            if (value instanceof Boolean) return (Boolean) value ? 1 : 0;
            if (value instanceof Character) return (Character) value;
            return field(type, name).getType().isPrimitive() && !(value instanceof Long || value instanceof Float || value instanceof Double) ? ((Number) value).intValue() : 0;
        } catch (ReflectiveOperationException refused) {
            throw new IllegalStateException(refused);
        }
    }

    public static void put(Class<?> type, String name, int value) {
        try {
            Field field = field(type, name);
            if (field.getType() == boolean.class) field.setBoolean(null, value != 0);
            else field.setInt(null, value);
        } catch (ReflectiveOperationException refused) {
            throw new IllegalStateException(refused);
        }
    }

    /** Of overloads it calls the one with the fewest parameters, with zeros, nulls and empty arrays. */
    public static void call(Class<?> type, String name) {
        Method chosen = null;
        for (; chosen == null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                boolean isShorter = chosen == null || method.getParameterCount() < chosen.getParameterCount();
                if (method.getName().equals(name) && Modifier.isStatic(method.getModifiers()) && isShorter) chosen = method;
            }
        }
        Class<?>[] types = chosen.getParameterTypes();
        Object[] values = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            values[i] = types[i].isArray() ? Array.newInstance(types[i].getComponentType(), 0) : Array.get(Array.newInstance(types[i], 1), 0);
        }
        try {
            chosen.setAccessible(true);
            chosen.invoke(null, values);
        } catch (InvocationTargetException thrown) {
            Runner.rethrow(thrown.getCause());
        } catch (IllegalAccessException refused) {
            throw new IllegalStateException(refused);
        }
    }
}
