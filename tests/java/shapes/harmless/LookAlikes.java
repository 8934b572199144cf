package harmless;

import java.util.concurrent.*;
import java.util.function.Supplier;

/** These look like cycles, and none can deadlock in a JVM's default configuration. */
public class LookAlikes {
    public static class Literal {
        public static final Object TYPES = new Object[] {Sub.class, new Sub[0], "" instanceof Object};
        public static class Sub extends Literal {}
    }

    public static class Constant {
        public static final Object VALUE = Sub.NAME;
        public static class Sub extends Constant { public static final String NAME = "name"; }
    }

    public interface NoDefaults {
        NoDefaults STANDARD = new Impl();
        static void help() {}
        class Impl implements NoDefaults {}
    }

    public static class StoredLambda {
        public static final Supplier<Object> LATER = () -> new Sub();
        public static class Sub extends StoredLambda {}
    }

    public static class DeclaredType {
        interface Factory { Object create(); }
        static class Plain implements Factory { public Object create() { return ""; } }
        static class Cyclic implements Factory { public Object create() { return new Sub(); } }
        static Object use(Factory factory) { return factory.create(); }
        public static final Object VALUE = use(new Plain());
        public static class Sub extends DeclaredType {}
    }

    public static class ErrorHandler {
        static {
            try {
                System.nanoTime();
            } catch (RuntimeException e) {
                new Sub();
            }
            if (System.nanoTime() == 0) throw new IllegalStateException(new Sub().toString());
        }
        public static class Sub extends ErrorHandler {}
    }

    public static class BranchNotTaken {
        static {
            if (Boolean.getBoolean("debug") || System.getProperty("mode", "plain").equals("sub")) new Sub();
            if (System.getProperty("java.specification.version").startsWith("1.6")) new Sub();
            assert new Sub() != null;
        }
        public static class Sub extends BranchNotTaken {}
    }

    public static class Holder {
        public static Holder get() { return Lazy.UNIT; }
        static class Lazy { static final Holder UNIT = new Sub(); }
        public static class Sub extends Holder {}
    }

    public static class LoadedOnly {
        static {
            try {
                Class.forName("harmless.LookAlikes$LoadedOnly$Sub", false, LoadedOnly.class.getClassLoader()).getMethods();
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
        public static class Sub extends LoadedOnly {}
    }

    public static class InitializedFirst {
        public static Object connect() {
            Object driver = new Driver();
            synchronized (InitializedFirst.class) { return new Driver(); }
        }
        static synchronized void register() {}
        public static class Driver { static { register(); } }
    }

    public static class NotAwaited {
        static { new Thread(() -> {}).start(); }
    }

    public static class AwaitedWithLimit {
        static {
            try {
                Executors.newSingleThreadExecutor().submit(() -> {}).get(1, TimeUnit.SECONDS);
            } catch (Exception e) {
                // It goes on without.
            }
        }
    }

    public static class WorkElsewhere {
        static class Task implements Runnable { public void run() {} }
        static { CompletableFuture.runAsync(new Task()).join(); }
    }

    public static class DirectExecutor {
        public static final Object VALUE = java.util.concurrent.CompletableFuture.supplyAsync(() -> "value", Runnable::run).join();
    }

    public static class OpenedEarly {
        static class Task implements Runnable {
            final CountDownLatch started = new CountDownLatch(1);
            public void run() { started.countDown(); new OpenedEarly(); }
        }
        static {
            Task task = new Task();
            new Thread(task).start();
            try {
                task.started.await();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    public static class NoTimeout {
        static { await(Math.min(5L, 0L)); }
        static void await(long millis) { if (millis * 1000 > 0) new Sub(); }
        public static class Sub extends NoTimeout {}
    }

    public static class OtherMethod {
        static {
            try {
                for (java.lang.reflect.Method method : Hooks.class.getDeclaredMethods()) {
                    if (method.getName().equals("start")) method.invoke(null);
                }
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
        static class Hooks {
            static void start() {}
            static void stop() { new Sub(); }
        }
        public static class Sub extends OtherMethod {}
    }
}
