//! The exceptions and errors of `java.lang` that loading, linking and initialization can throw.

use std::fmt;

macro_rules! throwables {
    ($($kind:ident: $($name:ident)*;)*) => {
        /// A class of `java.lang` that the JVM or a step throws.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(missing_docs)]
        pub enum Throwable { $($($name,)*)* }

        impl Throwable {
            const ALL: &[Self] = &[$($(Self::$name,)*)*];

            fn kind(self) -> Kind {
                match self { $($(Self::$name)|* => Kind::$kind,)* }
            }
        }
    };
}

#[derive(PartialEq)]
enum Kind {
    Exception,
    Error,
    Linkage,
}

throwables! {
    Exception: RuntimeException ClassNotFoundException ClassCastException IllegalThreadStateException
        NullPointerException SecurityException;
    Error: Error AssertionError;
    Linkage: LinkageError AbstractMethodError ClassCircularityError ClassFormatError ExceptionInInitializerError
        IllegalAccessError IncompatibleClassChangeError InstantiationError NoClassDefFoundError NoSuchFieldError
        NoSuchMethodError UnsupportedClassVersionError VerifyError;
}

impl Throwable {
    pub(crate) fn is_error(self) -> bool {
        self.kind() != Kind::Exception
    }

    pub(crate) fn is_linkage_error(self) -> bool {
        self.kind() == Kind::Linkage
    }

    /// What the JVM throws when it, and not reflection, asked for the class (JVMS 5.3).
    pub(crate) fn in_resolution(self) -> Self {
        if self == Self::ClassNotFoundException {
            Self::NoClassDefFoundError
        } else {
            self
        }
    }

    pub(crate) fn from_index(index: u32) -> Self {
        Self::ALL[index as usize]
    }
}

impl fmt::Display for Throwable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "java.lang.{self:?}")
    }
}

impl serde::Serialize for Throwable {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
