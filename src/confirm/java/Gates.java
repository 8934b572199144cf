import java.io.*;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.*;

/** Puts "invokestatic gate; nop" at the head of some methods of a class file. Four bytes keep their switches aligned. */
abstract class Gates {
    /** The class that has the method gate. */
    final String owner;

    Gates(String owner) {
        this.owner = owner;
    }

    /** With a null method, whether any method of the class has one. */
    abstract boolean hasGate(String className, String method);

    static int u2(ByteBuffer in) {
        return in.getChar();
    }

    static void skip(Buffer in, int count) {
        in.position(in.position() + count);
    }

    /** Moves the code offset that comes next. */
    static void shift(ByteBuffer in) {
        in.putChar((char) (in.getChar(in.position()) + 4));
    }

    byte[] patch(String className, ByteBuffer in) throws IOException {
        skip(in, 8);
        String[] texts = new String[u2(in)];
        for (int index = 1; index < texts.length; index++) {
            int tag = in.get(), size = tag == 1 ? u2(in) : "...4488224444..324422".charAt(tag) - '0';
            if (tag == 1) texts[index] = new String(in.array(), in.position(), size, "ISO-8859-1");
            if (tag == 5 || tag == 6) index++;
            skip(in, size);
        }
        // What to insert, by its place in the original.
        TreeMap<Integer, byte[]> inserts = new TreeMap<Integer, byte[]>();
        int next = texts.length;
        inserts.put(in.position(), constants(next));
        in.putChar(8, (char) (next + 6));
        skip(in, 6);
        skip(in, 2 * u2(in));
        for (int kind = 0; kind < 2; kind++) {
            for (int members = u2(in); members > 0; members--) {
                boolean isGated = hasGate(className, texts[in.getInt() & 0xffff]);
                skip(in, 2);
                for (int attributes = u2(in); attributes > 0; attributes--) {
                    boolean isCode = texts[u2(in)].equals("Code");
                    int length = in.getInt(), start = in.position();
                    if (isGated && isCode) in.putInt(start - 4, length + patchCode(in, texts, inserts, next + 5));
                    skip(in, start + length - in.position());
                }
            }
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int copied = 0;
        inserts.put(in.capacity(), new byte[0]);
        for (Map.Entry<Integer, byte[]> insert : inserts.entrySet()) {
            out.write(in.array(), copied, insert.getKey() - copied);
            out.write(insert.getValue());
            copied = insert.getKey();
        }
        return out.toByteArray();
    }

    /** Six constants from index `first` on, of which the last refers to the gate. */
    byte[] constants(int first) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        for (String text : new String[] {owner, "gate", "()V"}) {
            out.write(1);
            out.writeUTF(text);
        }
        for (int[] constant : new int[][] {{7, first}, {12, first + 1, first + 2}, {10, first + 3, first + 4}}) {
            out.write(constant[0]);
            for (int i = 1; i < constant.length; i++) out.writeShort(constant[i]);
        }
        return bytes.toByteArray();
    }

    /** Returns how many bytes the Code attribute grows by. */
    static int patchCode(ByteBuffer in, String[] texts, Map<Integer, byte[]> inserts, int gate) {
        skip(in, 4);
        int length = in.getInt(in.position()), growth = 4;
        in.putInt(length + 4);
        inserts.put(in.position(), new byte[] {(byte) 0xb8, (byte) (gate >> 8), (byte) gate, 0});
        skip(in, length);
        for (int handlers = u2(in); handlers > 0; handlers--) {
            for (int i = 0; i < 3; i++) shift(in);
            skip(in, 2);
        }
        for (int attributes = u2(in); attributes > 0; attributes--) {
            String name = texts[u2(in)];
            int size = in.getInt(), start = in.position();
            int entry = name.equals("LineNumberTable") ? 4 : name.startsWith("LocalVariable") ? 10 : 0;
            for (int count = entry == 0 ? 0 : u2(in); count > 0; count--) {
                shift(in);
                skip(in, entry - 2);
            }
            if (name.equals("StackMapTable") && patchFrames(in, inserts)) {
                in.putInt(start - 4, size + 2);
                growth += 2;
            }
            skip(in, start + size - in.position());
        }
        return growth;
    }

    /** Only the first frame's offset is absolute. Returns whether that frame had to take its longer form. */
    static boolean patchFrames(ByteBuffer in, Map<Integer, byte[]> inserts) {
        boolean grew = false;
        for (int frame = 0, count = u2(in); frame < count; frame++) {
            int kind = in.get() & 0xff;
            if (frame == 0 && kind < 128) {
                in.put(in.position() - 1, (byte) (kind < 64 ? 251 : 247));
                inserts.put(in.position(), new byte[] {0, (byte) (kind % 64 + 4)});
                grew = true;
            } else if (frame == 0) {
                shift(in);
            } else if (kind >= 247) {
                skip(in, 2);
            }
            if (kind == 255) patchTypes(in, u2(in));
            patchTypes(in, kind == 255 ? u2(in) : kind > 251 ? kind - 251 : kind >= 64 && kind <= 247 ? 1 : 0);
        }
        return grew;
    }

    static void patchTypes(ByteBuffer in, int count) {
        for (; count > 0; count--) {
            int tag = in.get();
            if (tag == 7) skip(in, 2);
            if (tag == 8) shift(in);
        }
    }
}
