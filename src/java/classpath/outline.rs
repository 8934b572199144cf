//! What `scan` needs of every class. Most classes are never followed, so their files need not be kept.

use rayon::prelude::*;

use super::{ClassPath, ClassRef, Container, Parsed};
use crate::java::classfile::{CLINIT, ClassFile, flags};

/// How many classes a core outlines at a time, and after how many such chunks the archives' pages are given back.
const CHUNK: usize = 128;
const CHUNKS_KEPT: usize = 64;

#[derive(Clone, Default)]
pub struct Supertypes {
    pub superclass: Option<ClassRef>,
    pub interfaces: Box<[ClassRef]>,
    pub is_interface: bool,
    pub has_default_methods: bool,
}

#[derive(Default)]
pub struct Outline {
    pub(super) supertypes: Supertypes,
    /// It can be parsed, and is at the path of its name.
    pub is_sound: bool,
    pub has_initializer: bool,
    pub has_main: bool,
    /// The classes outside the JDK that its constant pool names.
    pub named: Box<[ClassRef]>,
}

impl ClassPath {
    pub(super) fn parse(&self, class: ClassRef) -> Result<Box<Parsed>, &'static str> {
        let file = ClassFile::parse(self.bytes(class).ok_or("it cannot be read")?)?;
        let supertypes = Supertypes {
            superclass: file.superclass().and_then(|name| self.find(name)),
            interfaces: file
                .interfaces()
                .filter_map(|name| self.find(name))
                .collect(),
            is_interface: file.is(flags::INTERFACE),
            has_default_methods: file.has_default_methods(),
        };
        Ok(Box::new(Parsed { file, supertypes }))
    }

    pub(super) fn supertypes_of(&self, class: ClassRef) -> Option<&Supertypes> {
        match self.entry(class).1.outline.get() {
            Some(outline) => Some(&outline.supertypes),
            None => Some(&self.parsed(class).ok()?.supertypes),
        }
    }

    pub(crate) fn outline(&self, class: ClassRef) -> &Outline {
        let (name, entry) = self.entry(class);
        let outline = |parsed: &Parsed| {
            let file = &parsed.file;
            let named = file.class_names().filter_map(|name| self.find(name));
            Outline {
                supertypes: parsed.supertypes.clone(),
                is_sound: file.name() == name,
                has_initializer: file.find(&file.methods, CLINIT, b"()V").is_some(),
                has_main: file
                    .find(&file.methods, b"main", b"([Ljava/lang/String;)V")
                    .is_some(),
                named: named
                    .filter(|&it| it != class && (self.is_in_jdk(class) || !self.is_in_jdk(it)))
                    .collect(),
            }
        };
        entry.outline.get_or_init(|| {
            if let Some(Ok(parsed)) = entry.parsed.get() {
                return Box::new(outline(parsed));
            }
            let parsed = self.parse(class);
            let outline = parsed.as_deref().map(outline).unwrap_or_default();
            // An initializer will be followed. If another thread has parsed the class meanwhile, its copy stays.
            if outline.has_initializer {
                let _ = entry.parsed.set(parsed);
            }
            Box::new(outline)
        })
    }

    /// Whether it may have an initializer, as far as is known without reading it.
    pub(crate) fn may_have_initializer(&self, class: ClassRef) -> bool {
        self.entry(class)
            .1
            .outline
            .get()
            .is_none_or(|it| it.has_initializer)
    }

    /// Outlines the classes on all cores.
    pub(crate) fn outline_all(&self, classes: &[ClassRef]) {
        let mut classes = classes.to_vec();
        classes.sort_unstable();
        classes
            .par_chunks(CHUNK)
            .enumerate()
            .for_each(|(number, chunk)| {
                for &class in chunk {
                    self.outline(class);
                }
                if number % CHUNKS_KEPT == CHUNKS_KEPT - 1 {
                    self.release_pages();
                }
            });
    }

    /// Lets the system take back the pages of the archives that have been read. They come again if they are needed.
    pub(crate) fn release_pages(&self) {
        for source in self.sources.iter().filter(|it| it.file.is_some()) {
            if let Container::Archive(bytes) = &source.container {
                bytes.release_pages();
            }
        }
    }
}
