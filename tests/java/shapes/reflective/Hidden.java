package reflective;

/** Cycles that only reflection can enter at a second place. Each outer class here is one finding of --all. */
public class Hidden {
    public enum EnumBody {
        PLUS { int apply() { return 1; } };
        abstract int apply();
    }

    public abstract static class Anonymous {
        public static final Anonymous NONE = new Anonymous() {};
    }

    public static class Private {
        public static final Private NONE = new Impl();
        private static class Impl extends Private {}
    }

    /** The only other code that makes the subclass needs an instance that has come from the superclass. */
    public static class Guarded {
        public static final Guarded NONE = new Impl();
        static class Impl extends Guarded {}
        public static Builder builder() { return new Builder(); }
        public static class Builder {
            private Builder() {}
            public Guarded build() { return new Impl(); }
        }
    }

    /** The application initializes the cycle before it starts its threads. */
    public static class Preloaded {
        static class Base { static final Base EMPTY = new Sub(); }
        static class Sub extends Base {}
        public static void main(String[] args) {
            String.valueOf(Base.EMPTY);
            new Thread(Sub::new).start();
        }
    }
}
