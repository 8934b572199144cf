//! Bytes that are mapped or owned, and reading them without ever leaving them.

use std::ops::{Deref, Range};
use std::sync::Arc;

/// A part of a file, or of something inflated from one. Cloning copies nothing.
#[derive(Clone)]
pub struct Bytes {
    owner: Owner,
    range: Range<usize>,
}

#[derive(Clone)]
enum Owner {
    Mapped(Arc<memmap2::Mmap>),
    Owned(Arc<Vec<u8>>),
}

impl Bytes {
    pub fn map(path: &std::path::Path) -> std::io::Result<Self> {
        // SAFETY: the map is only read. Like the JVM, clinch needs its inputs left alone while it runs.
        let map = unsafe { memmap2::Mmap::map(&std::fs::File::open(path)?)? };
        Ok(Self {
            range: 0..map.len(),
            owner: Owner::Mapped(Arc::new(map)),
        })
    }

    /// Gives back the memory of a mapped file.
    pub fn release_pages(&self) {
        #[cfg(unix)]
        if let Owner::Mapped(map) = &self.owner {
            // SAFETY: the map is never written, so the file has the same bytes. If this fails, the pages only stay.
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    pub fn slice(&self, start: usize, length: usize) -> Option<Self> {
        let end = start.checked_add(length).filter(|&end| end <= self.len())?;
        Some(Self {
            owner: self.owner.clone(),
            range: self.range.start + start..self.range.start + end,
        })
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self {
            range: 0..bytes.len(),
            owner: Owner::Owned(Arc::new(bytes)),
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.owner {
            Owner::Mapped(map) => &map[self.range.clone()],
            Owner::Owned(bytes) => &bytes[self.range.clone()],
        }
    }
}

/// Reads big-endian data. Every read gives `None` past the end.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    length: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            length: bytes.len() as u32,
        }
    }

    pub fn position(&self) -> u32 {
        self.length - self.rest.len() as u32
    }

    pub fn len(&self) -> usize {
        self.rest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// A count, and then that many items of one size.
    pub fn table(&mut self, size: usize) -> Option<Self> {
        let count = usize::from(self.u16()?);
        self.take(count * size).map(Self::new)
    }

    /// A count, and then that many indexes.
    pub fn indexes(mut self) -> impl Iterator<Item = u16> + use<'a> {
        let mut table = self.table(2).unwrap_or_default();
        std::iter::from_fn(move || table.u16())
    }

    /// The index of an attribute's name, and its body.
    pub fn attribute(&mut self) -> Option<(u16, Self)> {
        let name = self.u16()?;
        let length = self.u32()?;
        Some((name, Self::new(self.take(length as usize)?)))
    }

    pub fn skip_attributes(&mut self) -> Option<()> {
        for _ in 0..self.u16()? {
            self.attribute().map(drop)?;
        }
        Some(())
    }
}
