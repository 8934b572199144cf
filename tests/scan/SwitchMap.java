// expect nothing
package cases;

/** javac's one map class for these switches initializes both enums, and one of them switches in its initializer. */
public class SwitchMap {
    public static int ofLevel(Level level) {
        switch (level) { case LOW: return 1; default: return 0; }
    }

    public static int ofMode() {
        switch (Mode.FAST) { case FAST: return 1; default: return 0; }
    }
}
