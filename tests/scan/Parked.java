// expect public Parked
package cases;

import java.util.concurrent.locks.*;

/** A home-made promise, whose waiter registers only after the work has begun. */
public class Parked {
    static class Promise {
        volatile Object value;
        volatile Thread waiter;
        void set(Object it) { value = it; if (waiter != null) LockSupport.unpark(waiter); }
        Object get() { waiter = Thread.currentThread(); while (value == null) LockSupport.park(this); return value; }
    }
    static final Object VALUE;
    static {
        Promise promise = new Promise();
        new Thread(() -> promise.set("x")).start();
        VALUE = promise.get();
    }
    public static void use() {}
}
