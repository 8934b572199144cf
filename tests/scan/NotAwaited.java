// expect nothing
package cases;

public class NotAwaited {
    static { new Thread(() -> {}).start(); }
}
