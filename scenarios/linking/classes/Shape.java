// The source of the class files beside it:  javac --release 8 Shape.java
public class Shape {
    public static final Shape UNIT = new Circle();

    public static class Circle extends Shape {}
}
