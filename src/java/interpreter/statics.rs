//! Initializers, and the statics that they leave behind.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::heap::Data;
use super::limits::MAX_NESTING_DEPTH;
use super::value::Value;
use super::{Behaviour, Interpreter, Location, Lockset, Monitor, What};
use crate::java::classfile::{CLINIT, flags};
use crate::java::classpath::{ClassPath, ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

pub struct Classes {
    initialized: FxHashMap<ClassRef, Initialized>,
    /// For each class, whether initializing it can run code that is followed.
    matters: Vec<Option<bool>>,
}

struct Initialized {
    statics: Value,
    /// None while its initializer is being followed.
    behaviour: Option<Rc<Behaviour>>,
}

impl Classes {
    pub fn new(path: &ClassPath) -> Self {
        Self {
            initialized: FxHashMap::default(),
            matters: vec![None; path.len()],
        }
    }
}

impl<'a> Interpreter<'a> {
    /// Whether the class is of the JDK, and the JDK is not what is being scanned.
    pub(super) fn is_platform(&self, class: ClassRef) -> bool {
        self.path.is_in_jdk(class) && !self.path.source(class).is_target
    }

    /// The JDK's initializers get back to other code only through services, so the rest are left alone.
    fn clinit(&self, class: ClassRef) -> Option<Declared<'a>> {
        let path = self.path;
        path.may_have_initializer(class).then_some(())?;
        let clinit = path.declared_method(class, CLINIT, b"()V")?;
        let loads_services = |class: ClassRef| {
            let names = path
                .file(class)
                .into_iter()
                .flat_map(|file| file.class_names());
            let mut has_loader = false;
            let mut has_service = false;
            for name in names {
                has_loader |= name == b"java/util/ServiceLoader";
                has_service |= path.lists_service(name);
            }
            has_loader && has_service
        };
        let nested = clinit
            .file
            .inner_classes()
            .filter_map(|inner| clinit.file.class_name(inner.inner));
        let mut family = nested
            .filter(|name| name.starts_with(path.name(class)))
            .filter_map(|name| path.find(name))
            .chain([class]);
        (!self.is_platform(class) || (path.lists_jdk_services() && family.any(loads_services)))
            .then_some(clinit)
    }

    /// Whether initializing the class can run code that is followed, its own or a supertype's.
    pub fn matters(&mut self, class: ClassRef) -> bool {
        if let Some(known) = self.classes.matters[class.0 as usize] {
            return known;
        }
        let path = self.path;
        let unknown: Vec<_> = path
            .superclasses(class)
            .take_while(|above| self.classes.matters[above.0 as usize].is_none())
            .collect();
        for &class in unknown.iter().rev() {
            let inherits = |supertype: ClassRef| {
                self.classes.matters[supertype.0 as usize]
                    .unwrap_or_else(|| self.clinit(supertype).is_some())
            };
            let matters = self.clinit(class).is_some()
                || path.initializes_first(class).into_iter().any(inherits);
            self.classes.matters[class.0 as usize] =
                Some(matters && !path.is_initialized_at_start(class));
        }
        self.matters(class)
    }

    /// An active use of the class (JVMS 5.5).
    pub(super) fn trigger(&mut self, class: ClassRef) {
        if (self.now.class != Some(class) || self.now.worker.is_some()) && self.matters(class) {
            self.record(What::Initialize(class));
        }
    }

    /// What the class's own `<clinit>` does.
    pub fn initializer(&mut self, class: ClassRef) -> Rc<Behaviour> {
        self.initialize(class)
            .and_then(|initialized| initialized.behaviour.clone())
            .unwrap_or_default()
    }

    pub(super) fn run_clinit(&mut self, class: ClassRef) {
        if let Some(clinit) = self.clinit(class) {
            // An initializer that throws has done all that it does by then.
            let _ = self.run(clinit, &[]);
        }
    }

    fn initialize(&mut self, class: ClassRef) -> Option<&Initialized> {
        if !self.classes.initialized.contains_key(&class) && self.nesting < MAX_NESTING_DEPTH {
            let (behaviour, statics) = self.activate(class, true, |this| {
                let statics = this.allocate(
                    None,
                    Data::Elements(vec![Value::Unset; this.path.fields(class).count()]),
                );
                this.classes.initialized.insert(
                    class,
                    Initialized {
                        statics,
                        behaviour: None,
                    },
                );
                this.run_clinit(class);
                statics
            });
            self.classes.initialized.insert(
                class,
                Initialized {
                    statics,
                    behaviour: Some(Rc::new(behaviour)),
                },
            );
        }
        let initialized = self.classes.initialized.get(&class);
        self.now.is_cut_short |= initialized.is_none();
        initialized
    }

    pub(super) fn stored(&self, field: Declared) -> Option<Value> {
        let Data::Elements(values) =
            self.data(self.classes.initialized.get(&field.class)?.statics)?
        else {
            return None;
        };
        Some(values[usize::from(field.index)]).filter(|&value| value != Value::Unset)
    }

    /// The int that a static holds once its class is initialized, if that is known.
    pub fn static_int(&mut self, field: Declared) -> Option<i32> {
        self.initialize(field.class)?;
        if field.descriptor() == b"J" {
            return None;
        }
        self.stored(field)?.int()
    }

    pub(super) fn get_static(&mut self, field: Declared<'a>) -> Value {
        self.trigger(field.class);
        self.note_read(Location::Static(field.class, field.index));
        let is_own = self.now.class == Some(field.class);
        let is_whole = self
            .initialize(field.class)
            .and_then(|it| it.behaviour.as_ref())
            .is_some_and(|it| !it.is_cut_short);
        if let Some(value) = self.stored(field) {
            return value;
        }
        match field
            .file
            .attribute_of(field.member, b"ConstantValue")
            .and_then(|mut attribute| attribute.u16())
        {
            Some(constant) => self
                .constant(field.class, constant)
                .unwrap_or(Value::Unknown),
            // The VM itself sets many of the JDK's statics.
            None if is_own || (is_whole && !self.path.is_in_jdk(field.class)) => {
                Value::default_of(field.descriptor())
            }
            None if field.is(flags::FINAL) && field.descriptor().len() > 1 => Value::NonNull,
            None => Value::Unknown,
        }
    }

    pub(super) fn put_static(&mut self, field: Declared<'a>, value: Value) {
        self.trigger(field.class);
        if let Value::Object(id) = value
            && self.heap[id as usize].maker == self.now.id
            && self.now.class != Some(field.class)
        {
            self.now
                .published
                .entry(id)
                .or_insert(Monitor::Lazy(field.class, field.index));
        }
        let location = Location::Static(field.class, field.index);
        self.note_write(location);
        if self.now.held != Lockset::default() && self.now.class != Some(field.class) {
            let old = self.get_static(field);
            self.note_flag(location, old, value);
        }
        // A final field is assigned once on every path, so nothing reads its default.
        let old = match self.now.first_strong_update {
            0 => Value::Unset,
            _ if field.is(flags::FINAL) => self.stored(field).unwrap_or(Value::Unset),
            _ => self.get_static(field),
        };
        let value = self.values.join(old, value);
        self.store(field, value);
    }

    pub(super) fn store(&mut self, field: Declared, value: Value) {
        let statics = self
            .initialize(field.class)
            .map(|initialized| initialized.statics);
        if let Some(Data::Elements(values)) = statics
            .and_then(|statics| self.object_mut(statics))
            .map(|object| &mut object.data)
        {
            values[usize::from(field.index)] = value;
        }
    }
}
