import java.io.*;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.*;

/** Makes of a scenario's nested classes what javac cannot: namesakes in several loaders, and broken hierarchies. */
final class ClassFiles {
    private static final int UTF8 = 1, CLASS = 7, STRING = 8;
    private static final Map<String, byte[]> FILES = new ConcurrentHashMap<>();

    /** The compiled class, with every class of the scenario under its run-time name, and no longer nested. */
    static byte[] renamed(Runner runner, Source source) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(read(runner.getClass().getName() + "$" + source.compiled + ".class")));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeLong(in.readLong());
        String[] texts = new String[in.readUnsignedShort()];
        out.writeShort(0);
        // A string literal is the user's text, so it gets a copy of its own that is not renamed.
        List<Integer> literals = new ArrayList<>();
        for (int index = 1; index < texts.length; index++) {
            int tag = in.read();
            out.write(tag);
            if (tag == UTF8) {
                texts[index] = in.readUTF();
                out.writeUTF(renamed(runner, texts[index]));
            } else if (tag == STRING) {
                out.writeShort(texts.length + literals.size());
                literals.add(in.readUnsignedShort());
            } else {
                for (int size = tag == CLASS ? 2 : 4; size > 0; size--) out.write(in.read());
            }
        }
        for (int literal : literals) {
            out.write(UTF8);
            out.writeUTF(texts[literal]);
        }
        String[] supertypes = source.supertypes == null ? new String[0] : source.supertypes;
        int first = texts.length + literals.size();
        for (int i = 0; i < supertypes.length; i++) {
            out.write(UTF8);
            out.writeUTF(supertypes[i]);
            out.write(CLASS);
            out.writeShort(first + 2 * i);
        }
        out.writeInt(in.readInt());
        for (int i = 0; i < supertypes.length; i++) {
            out.writeShort(first + 2 * i + 1);
            if (i == 0) out.writeShort(supertypes.length - 1);
        }
        if (supertypes.length > 0) in.readInt();
        copy(in, out);
        return java.nio.ByteBuffer.wrap(bytes.toByteArray()).putChar(8, (char) (first + 2 * supertypes.length)).array();
    }

    private static String renamed(Runner runner, String text) {
        String outer = runner.getClass().getName();
        if (text.equals("InnerClasses") || text.equals("NestHost")) return "Ignored";
        if (text.equals(outer)) return "Runner";
        Matcher matcher = Pattern.compile(outer + "\\$(\\w+)(?![\\w$])").matcher(text);
        StringBuffer renamed = new StringBuffer();
        while (matcher.find()) matcher.appendReplacement(renamed, Matcher.quoteReplacement(runner.runtimeNames.getOrDefault(matcher.group(1), "unused").replace('.', '/')));
        return matcher.appendTail(renamed).toString();
    }

    private static byte[] read(String file) throws IOException {
        if (!FILES.containsKey(file)) {
            try (InputStream in = Runner.class.getResourceAsStream(file)) {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                copy(in, bytes);
                FILES.put(file, bytes.toByteArray());
            }
        }
        return FILES.get(file);
    }

    static void copy(InputStream in, OutputStream out) throws IOException {
        for (int next; (next = in.read()) >= 0; ) out.write(next);
    }
}
