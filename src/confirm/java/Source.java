/** Where a loader finds its own class of one name, if it has one. */
final class Source {
    String compiled, domain;
    String[] supertypes;
    boolean isJavaClass, isReal;

    Source defines(String inSource, String inDomain) { compiled = inSource; domain = inDomain; return this; }
    Source asReal() { isReal = true; return this; }
    Source asJavaClass() { isJavaClass = true; return this; }

    /** The superclass or null, and the interfaces, of a hierarchy that javac would refuse. */
    Source withSupertypes(String superclass, String... interfaces) {
        supertypes = new String[interfaces.length + 1];
        supertypes[0] = superclass == null ? "java/lang/Object" : superclass;
        System.arraycopy(interfaces, 0, supertypes, 1, interfaces.length);
        return this;
    }
}
