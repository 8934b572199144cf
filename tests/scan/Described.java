// expect public Described Described$Record
package cases;

import java.io.*;

/** Describing a class reads its serialVersionUID. */
public class Described {
    public static class Record implements Serializable { static final long serialVersionUID = 1; static { use(); } }
    static final Object FORM = ObjectStreamClass.lookup(Record.class);
    public static void use() {}
}
