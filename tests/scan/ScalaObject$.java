// expect public ScalaObject$ ScalaObject$$Other
package cases;

/** What Scala makes of two objects that name each other. */
public final class ScalaObject$ {
    public static ScalaObject$ MODULE$;
    static { new ScalaObject$(); }
    private ScalaObject$() { MODULE$ = this; String.valueOf(Other.MODULE$); }
    public static final class Other {
        public static Other MODULE$;
        static { new Other(); }
        private Other() { MODULE$ = this; String.valueOf(ScalaObject$.MODULE$); }
    }
}
