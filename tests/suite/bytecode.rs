//! An assembler for the few instructions that the interpreter's tests need, so that they run without a JDK.

use indexmap::IndexSet;

pub const PUBLIC: u16 = 0x1;
pub const STATIC: u16 = 0x8;
pub const SYNCHRONIZED: u16 = 0x20;

/// A public class.
pub struct Class {
    pub name: &'static str,
    pool: IndexSet<Vec<u8>>,
    superclass: &'static str,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

fn words(values: &[u16]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_be_bytes())
        .collect()
}

fn table(entries: &[Vec<u8>]) -> Vec<u8> {
    [words(&[entries.len() as u16]), entries.concat()].concat()
}

impl Class {
    /// It has a public static method, by which ordinary code can initialize it.
    pub fn new(name: &'static str, superclass: &'static str) -> Self {
        let class = Self {
            name,
            pool: IndexSet::new(),
            superclass,
            fields: Vec::new(),
            methods: Vec::new(),
        };
        class.method(PUBLIC | STATIC, "touch ()V", "return")
    }

    fn constant(&mut self, tag: u8, data: &[u8]) -> u16 {
        self.pool.insert_full([&[tag], data].concat()).0 as u16 + 1
    }

    fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &words(&[name]))
    }

    fn member(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let parts = [self.utf8(name), self.utf8(descriptor)];
        let parts = [self.class(class), self.constant(12, &words(&parts))];
        self.constant(
            if descriptor.starts_with('(') { 10 } else { 9 },
            &words(&parts),
        )
    }

    pub fn field(mut self, name: &str, descriptor: &str) -> Self {
        let field = [STATIC, self.utf8(name), self.utf8(descriptor), 0];
        self.fields.push(words(&field));
        self
    }

    pub fn clinit(self, code: &str) -> Self {
        self.method(STATIC, "<clinit> ()V", code)
    }

    /// Semicolons and a space part the instructions. A branch names the index of its target.
    /// `catch CLASS` begins a handler for all the code before it.
    pub fn method(mut self, flags: u16, signature: &str, code: &str) -> Self {
        let lines: Vec<Vec<&str>> = code
            .split("; ")
            .map(|line| line.split(' ').collect())
            .collect();
        let mut starts = vec![0];
        for line in &lines {
            starts.push(
                starts[starts.len() - 1]
                    + if line.len() == 1 || line[0] == "catch" {
                        1
                    } else {
                        3
                    },
            );
        }
        let mut bytes = Vec::new();
        let mut handlers = Vec::new();
        for (line, &start) in lines.iter().zip(&starts) {
            bytes.push(opcode(line[0]));
            match line[..] {
                [_] => {}
                ["catch", class] => handlers.push(words(&[0, start, start, self.class(class)])),
                ["ifeq", target] => {
                    bytes.extend(words(&[starts[target.parse::<usize>().unwrap()] - start]))
                }
                [_, class] => bytes.extend(words(&[self.class(class)])),
                [_, class, name, descriptor] => {
                    bytes.extend(words(&[self.member(class, name, descriptor)]))
                }
                _ => panic!("malformed: {line:?}"),
            }
        }
        let body = [
            words(&[4, 2, 0, bytes.len() as u16]),
            bytes,
            table(&handlers),
            words(&[0]),
        ]
        .concat();
        let (name, descriptor) = signature.split_once(' ').unwrap();
        let head = [
            flags,
            self.utf8(name),
            self.utf8(descriptor),
            1,
            self.utf8("Code"),
            0,
            body.len() as u16,
        ];
        self.methods.push([words(&head), body].concat());
        self
    }

    pub fn bytes(mut self) -> Vec<u8> {
        let header = [0x21, self.class(self.name), self.class(self.superclass), 0];
        let start = words(&[0xcafe, 0xbabe, 0, 49, self.pool.len() as u16 + 1]);
        let pool = self.pool.into_iter().flatten().collect();
        [
            start,
            pool,
            words(&header),
            table(&self.fields),
            table(&self.methods),
            words(&[0]),
        ]
        .concat()
    }
}

fn opcode(name: &str) -> u8 {
    match name {
        "iconst_0" => 0x03,
        "iconst_1" => 0x04,
        "iload_0" => 0x1a,
        "pop" | "catch" => 0x57,
        "ifeq" => 0x99,
        "return" => 0xb1,
        "getstatic" => 0xb2,
        "putstatic" => 0xb3,
        "invokevirtual" => 0xb6,
        "invokestatic" => 0xb8,
        "new" => 0xbb,
        "athrow" => 0xbf,
        _ => panic!("no instruction is called {name}"),
    }
}
