package deadlocks;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Arrays;
import java.util.function.Supplier;

/** Unrelated classes need each other. Each class with a nested Other is one finding. */
public class Mutual {
    public static class Constructor {
        public static final Object VALUE = new Helper();
        static class Helper { Object value = Other.VALUE; }
        public static class Other { public static final Object VALUE = Constructor.VALUE; }
    }

    public static class Privileged {
        @SuppressWarnings("removal")
        public static final Object VALUE = AccessController.doPrivileged(new PrivilegedAction<Object>() {
            public Object run() { return Other.VALUE; }
        });
        public static class Other { public static final Object VALUE = Privileged.VALUE; }
    }

    public static class Lambda {
        public static final Object VALUE = force(() -> load("deadlocks.Mutual$Lambda$".concat("Other")));
        static Object force(Supplier<Object> supplier) { return supplier.get(); }
        static Object load(String name) {
            try {
                return Class.forName(name);
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
        public static class Other { public static final Object VALUE = Lambda.VALUE; }
    }

    public static class Streamed {
        public static final Object VALUE = Arrays.asList("a", "b").stream().map(Other::parse).toArray();
        public static class Other {
            public static final Object VALUE = Streamed.VALUE;
            static Object parse(String text) { return text; }
        }
    }

    /** The way there leads through a method of the JDK that has no model. */
    public static class Callback {
        public static final Object VALUE = java.util.Objects.toString(new Callback());
        @Override public String toString() { return String.valueOf(Other.VALUE); }
        public static class Other { public static final Object VALUE = Callback.VALUE; }
    }

    public static class Handle {
        static {
            try {
                MethodHandles.lookup().findStatic(Other.class, "run", MethodType.methodType(void.class)).invokeExact();
            } catch (Throwable e) {
                throw new IllegalStateException(e);
            }
        }
        public static class Other {
            public static final Object VALUE = new Handle();
            public static void run() {}
        }
    }

    public static class Three {
        public static final Object VALUE = Other.VALUE;
        public static class Other { public static final Object VALUE = Third.VALUE; }
        public static class Third { public static final Object VALUE = Three.VALUE; }
    }

    /** What Scala makes of two objects that name each other. */
    public static final class Object$ {
        public static Object$ MODULE$;
        static { new Object$(); }
        private Object$() { MODULE$ = this; String.valueOf(Other.MODULE$); }
        public static final class Other {
            public static Other MODULE$;
            static { new Other(); }
            private Other() { MODULE$ = this; String.valueOf(Object$.MODULE$); }
        }
    }

    public static class Collected {
        public static final Object VALUE = Arrays.asList("a").stream().collect(java.util.stream.Collectors.toMap(key -> key, key -> new Other()));
        public static class Other { public static final Object VALUE = Collected.VALUE; }
    }

    public static class Hashed {
        public static final Object VALUE = new java.util.HashSet<Object>().add(new Hashed());
        @Override public int hashCode() { return Other.VALUE == null ? 0 : 1; }
        public static class Other { public static final Object VALUE = Hashed.VALUE; }
    }

    public static class Listed {
        static {
            try {
                for (java.lang.reflect.Field field : Other.class.getFields()) field.get(null);
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }
        public static class Other { public static final Object VALUE = new Listed(); }
    }

    public static class Named {
        public static final Object OTHER = load();
        static Object load() {
            try {
                return Class.forName("deadlocks.Mutual$Named$" + Named.class.getFields()[0].getName().replace("THER", "ther"));
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
        public static class Other { public static final Object VALUE = new Named(); }
    }

    public static class Recursive {
        public static final Object VALUE = descend(4L);
        static Object descend(long depth) { return depth == 0 ? Other.VALUE : descend(depth - 1); }
        public static class Other { public static final Object VALUE = Recursive.VALUE; }
    }

    public static class PerClass {
        public static final Object VALUE = new ClassValue<Object>() {
            @Override protected Object computeValue(Class<?> type) { return Other.VALUE; }
        }.get(String.class);
        public static class Other { public static final Object VALUE = PerClass.VALUE; }
    }

    public static class Recorded {
        record Key(Recorded part) {}
        public static final Object VALUE = new java.util.HashSet<>(Arrays.asList(new Key(new Recorded())));
        @Override public int hashCode() { return Other.VALUE == null ? 0 : 1; }
        public static class Other { public static final Object VALUE = Recorded.VALUE; }
    }
}
