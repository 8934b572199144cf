// expect public Intermediate Intermediate$Leaf Intermediate$Middle
package cases;

public class Intermediate {
    public static final Intermediate UNIT = new Leaf();
    public static class Middle extends Intermediate {}
    private static class Leaf extends Middle {}
}
