/** What loadClass does with one name. */
final class Route {
    String lock, asked, source;
    String[] supertypes;
    boolean locksLoader, isJavaClass;

    Route locksLoader() { locksLoader = true; return this; }
    Route locks(String name) { lock = name; return this; }
    Route asks(String loader) { asked = loader; return this; }
    Route defines(String inSource) { source = inSource; return this; }
    Route asJavaClass() { isJavaClass = true; return this; }

    /** The superclass or null, and the interfaces, of a hierarchy that javac would refuse. */
    Route withSupertypes(String superclass, String... interfaces) {
        supertypes = new String[interfaces.length + 1];
        supertypes[0] = superclass == null ? "java/lang/Object" : superclass;
        System.arraycopy(interfaces, 0, supertypes, 1, interfaces.length);
        return this;
    }
}
