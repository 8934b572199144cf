//! A JDK's runtime image, `lib/modules`: a header, tables of locations and strings, and then the resources.

use super::{Location, archive};
use crate::java::classfile::{Bytes, Cursor};

pub const MAGIC: [u8; 4] = 0xcafe_dada_u32.to_le_bytes();
const COMPRESSED_MAGIC: [u8; 4] = 0xcafe_fafa_u32.to_le_bytes();
const HEADER: usize = 28;
const COMPRESSED_HEADER: usize = 29;
pub const DAMAGED: &str = "the runtime image is truncated or damaged";

pub struct Image {
    offsets: Bytes,
    locations: Bytes,
    strings: Bytes,
    resources: Bytes,
}

pub struct Resource<'a> {
    pub module: &'a [u8],
    pub package: &'a [u8],
    pub base: &'a [u8],
    /// Its source is not filled in.
    pub location: Location,
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

impl Image {
    pub fn open(bytes: &Bytes) -> Option<Self> {
        word(bytes, 4).filter(|version| version >> 16 == 1)?;
        let [table, locations, strings] =
            [16, 20, 24].map(|at| word(bytes, at).map(|size| size as usize));
        let offsets = HEADER + 4 * table?;
        let first_location = offsets + 4 * table?;
        let first_string = offsets + 4 * table? + locations?;
        let first_resource = first_string + strings?;
        Some(Self {
            offsets: bytes.slice(offsets, 4 * table?)?,
            locations: bytes.slice(first_location, locations?)?,
            strings: bytes.slice(first_string, strings?)?,
            resources: bytes.slice(first_resource, bytes.len().checked_sub(first_resource)?)?,
        })
    }

    fn string(&self, offset: u64) -> Option<&[u8]> {
        Some(
            std::ffi::CStr::from_bytes_until_nul(
                self.strings.get(usize::try_from(offset).ok()?..)?,
            )
            .ok()?
            .to_bytes(),
        )
    }

    /// Every file with that extension. None if a location is malformed, or lies outside the file.
    pub fn files(&self, wanted: &[u8]) -> Option<Vec<Resource<'_>>> {
        let mut files = Vec::new();
        for offset in self.offsets.chunks_exact(4) {
            // Each attribute is a byte of kind and length, and then a big-endian number.
            let mut data = Cursor::new(self.locations.get(word(offset, 0)? as usize..)?);
            let mut values = [0_u64; 8];
            while let header @ 8.. = usize::from(data.u8()?) {
                let digits = data.take((header & 7) + 1)?;
                // A later JDK may add kinds, and those can be passed over.
                if let Some(value) = values.get_mut(header >> 3) {
                    *value = digits
                        .iter()
                        .fold(0, |value, &byte| value << 8 | u64::from(byte));
                }
            }
            let [
                _,
                module,
                package,
                base,
                extension,
                offset,
                compressed,
                size,
            ] = values;
            let stored = if compressed == 0 { size } else { compressed };
            offset
                .checked_add(stored)
                .filter(|&end| end <= self.resources.len() as u64)?;
            let module = self.string(module)?;
            if self.string(extension)? == wanted && !matches!(module, b"modules" | b"packages") {
                let location = Location {
                    source: 0,
                    offset,
                    stored: stored.try_into().ok()?,
                    size: size.try_into().ok()?,
                    is_compressed: compressed != 0,
                };
                files.push(Resource {
                    module,
                    package: self.string(package)?,
                    base: self.string(base)?,
                    location,
                });
            }
        }
        Some(files)
    }

    pub fn read(&self, location: Location) -> Result<Bytes, String> {
        let stored = self
            .resources
            .slice(location.offset as usize, location.stored as usize)
            .ok_or(DAMAGED)?;
        if !location.is_compressed {
            return Ok(stored);
        }
        if !stored.starts_with(&COMPRESSED_MAGIC) || location.size > archive::MAX_ENTRY_SIZE {
            return Err(DAMAGED.into());
        }
        let method = word(&stored, 20).and_then(|name| self.string(name.into()));
        match (method.ok_or(DAMAGED)?, stored.get(COMPRESSED_HEADER..)) {
            (b"zip", Some(data)) => Ok(archive::inflate(data, location.size, true).ok_or(DAMAGED)?),
            _ => Err(
                "the image shares strings between classes (jlink --compress=1), which clinch \
                cannot read; use --compress=zip-6"
                    .to_owned(),
            ),
        }
    }
}
