// expect public Sealed Sealed$Idle
package cases;

/** What Kotlin makes of a sealed class whose companion names an object of it. */
public abstract class Sealed {
    public static final Companion Companion = new Companion();
    private static final Sealed FIRST = Idle.INSTANCE;
    private Sealed() {}
    public static final class Companion {}
    public static final class Idle extends Sealed {
        public static final Idle INSTANCE = new Idle();
    }
}
