// expect public StaticCall StaticCall$Sub
package cases;

public class StaticCall {
    public static final StaticCall UNIT = Sub.make();
    public static class Sub extends StaticCall {
        public static Sub make() { return null; }
    }
}
