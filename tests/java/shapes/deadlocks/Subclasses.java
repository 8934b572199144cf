package deadlocks;

import java.util.HashMap;
import java.util.Map;

/** A superclass's initializer needs a subclass. Each outer class here is one finding. */
public class Subclasses {
    public static class New {
        public static final New UNIT = new Sub();
        public static class Sub extends New {}
    }

    public static class StaticCall {
        public static final StaticCall UNIT = Sub.make();
        public static class Sub extends StaticCall {
            public static Sub make() { return null; }
        }
    }

    public static class Intermediate {
        public static final Intermediate UNIT = new Leaf();
        public static class Middle extends Intermediate {}
        private static class Leaf extends Middle {}
    }

    public static class Virtual {
        interface Factory { Virtual create(); }
        static final Map<String, Factory> FACTORIES = new HashMap<>();
        static {
            FACTORIES.put("used", new Factory() { public Virtual create() { return new Used(); } });
            FACTORIES.put("unused", Unused::new);
        }
        public static final Virtual UNIT = FACTORIES.get("used").create();
        public static class Used extends Virtual {}
        public static class Unused extends Virtual {}
    }

    public static class ForName {
        public static final Object UNIT = make("Impl");
        static Object make(String suffix) {
            try {
                return Class.forName(ForName.class.getName() + "$" + suffix).getDeclaredConstructor().newInstance();
            } catch (ReflectiveOperationException e) {
                return null;
            }
        }
        public static class Impl extends ForName {}
    }

    public static class Fallback {
        public static Object unit;
        static {
            try {
                unit = Class.forName("not.on.the.ClassPath");
            } catch (ClassNotFoundException e) {
                unit = new Plain();
            }
        }
        public static class Plain extends Fallback {}
    }

    public static class Service {
        static { for (Service service : java.util.ServiceLoader.load(Service.class)) service.toString(); }
        public static class Provider extends Service {}
    }

    public interface DefaultMethod {
        DefaultMethod STANDARD = new Impl();
        default void run() {}
        class Impl implements DefaultMethod {}
    }

    /** The subclass is hidden, but a factory in another class creates it first. */
    public static class Hidden {
        public static final Hidden EMPTY = new Regular();
        static class Regular extends Hidden {}
        public static class Factory {
            public static Object of(String element) { return new Regular(); }
        }
    }

    /** What Kotlin makes of a sealed class whose companion names an object of it. */
    public abstract static class Sealed {
        public static final Companion Companion = new Companion();
        private static final Sealed FIRST = Idle.INSTANCE;
        private Sealed() {}
        public static final class Companion {}
        public static final class Idle extends Sealed {
            public static final Idle INSTANCE = new Idle();
        }
    }

    /** The hidden subclass is also made by a builder, two calls down. */
    public static class Built {
        public static final Built EMPTY = new Sub();
        static class Sub extends Built {}
        public static class Builder {
            private Builder() {}
            public static Builder create() { return new Builder(); }
            public Object build() { return check(); }
            private Object check() { return make(); }
            private Object make() { return new Sub(); }
        }
    }

    /** In each of the next six, the second way in is all that differs. */
    public static class Referenced {
        public static final Referenced EMPTY = new Sub();
        static class Sub extends Referenced {}
        public static class Factory {
            public static Object make() { return java.util.Optional.empty().orElseGet(Sub::new); }
        }
    }

    public static class Inherited {
        public static final Inherited EMPTY = new Sub();
        static class Sub extends Inherited {}
        static class Base { public final Object make() { return new Sub(); } }
        public static class Factory extends Base {}
    }

    public static class Implemented {
        public static final Implemented EMPTY = new Sub();
        static class Sub extends Implemented {}
        static class Maker implements java.util.function.Supplier<Implemented> {
            public Implemented get() { return new Sub(); }
        }
        public static class Factory {
            public static java.util.function.Supplier<Implemented> maker() { return new Maker(); }
        }
    }

    public static class Sized {
        public static final Sized EMPTY = new Sub();
        static class Sub extends Sized {}
        public static class Factory {
            public static Object of(String[] names, long limit) { return names.length == 0 || limit == 0 ? null : new Sub(); }
        }
    }

    public static class Configured {
        public static final Configured EMPTY = new Sub();
        static class Sub extends Configured {}
        public static class Options { boolean isStrict = true; }
        public static class Factory {
            public static Object of(Options options) { return options.isStrict ? new Sub() : null; }
        }
    }

    public static class Chosen {
        public static final Chosen EMPTY = new Sub();
        static class Sub extends Chosen {}
        public enum Kind { FULL, NONE }
        public static class Factory {
            public static Object of(Kind kind) { return kind == Kind.FULL ? new Sub() : null; }
        }
    }

    /** Nothing here is for other packages, but the application's own threads get in at both classes. */
    public static class Application {
        static class Base { static final Base EMPTY = new Sub(); }
        static class Sub extends Base {}
        public static void main(String[] args) {
            new Thread(() -> String.valueOf(Base.EMPTY)).start();
            new Thread(Sub::new).start();
        }
    }
}
