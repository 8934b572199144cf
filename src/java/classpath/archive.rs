//! ZIP archives: their directories, entries and manifests.

use std::cell::RefCell;

use flate2::{Decompress, FlushDecompress, Status};
use zip::{CompressionMethod, ZipArchive};

use super::Location;
use crate::java::classfile::Bytes;
use crate::java::dump;

/// The most that a class or a text file may inflate to.
pub const MAX_ENTRY_SIZE: u32 = 64 << 20;
/// Where WARs and Spring Boot JARs keep their own classes.
pub const CLASS_FOLDERS: [&[u8]; 2] = [b"BOOT-INF/classes/", b"WEB-INF/classes/"];
const LOCAL_HEADER: &[u8] = b"PK\x03\x04";

/// A file's name and place.
pub type File = (Box<[u8]>, Location);

/// The places are in `source`.
pub fn directory(bytes: &[u8], source: u32) -> Result<Vec<File>, String> {
    let has_header = |bytes: &[u8]| {
        bytes
            .windows(LOCAL_HEADER.len())
            .any(|window| window == LOCAL_HEADER)
    };
    let archive =
        ZipArchive::new(std::io::Cursor::new(bytes)).map_err(|error| {
            match has_header(&bytes[..bytes.len().min(1 << 16)]) {
                true => format!("the archive is truncated or damaged ({error})"),
                false
                    if !dump::parse(&dump::plain_text(&bytes[..bytes.len().min(1 << 24)]))
                        .is_empty() =>
                {
                    "this is a thread dump, which `clinch diagnose` explains".to_owned()
                }
                false => "not a class file, JAR, WAR, jmod or runtime image".to_owned(),
            }
        })?;
    // A fat JAR that has lost its tail opens as the last JAR inside it. A launch script has no entries.
    if bytes
        .get(..archive.offset() as usize)
        .is_none_or(has_header)
    {
        return Err("the archive is truncated: its directory is missing".to_owned());
    }
    let mut files = Vec::with_capacity(archive.len());
    for index in 0..archive.len() {
        let entry = archive
            .by_index_data(index)
            .map_err(|error| error.to_string())?;
        let is_compressed = entry.compression() == CompressionMethod::Deflated;
        if entry.encrypted() || !(is_compressed || entry.compression() == CompressionMethod::Stored)
        {
            return Err(format!(
                "{} is encrypted, or compressed in a way that a JVM cannot read",
                String::from_utf8_lossy(entry.name_raw())
            ));
        }
        let [stored, size] = [entry.compressed_size(), entry.size()]
            .map(|size| u32::try_from(size).unwrap_or(u32::MAX));
        files.push((
            entry.name_raw().into(),
            Location {
                source,
                offset: entry.header_start(),
                stored,
                size,
                is_compressed,
            },
        ));
    }
    Ok(files)
}

pub fn read(archive: &Bytes, location: Location, largest: u32) -> Result<Bytes, String> {
    if location.size > largest {
        return Err(format!(
            "the entry is larger than the limit of {} MiB",
            largest >> 20
        ));
    }
    let data = || {
        let start = usize::try_from(location.offset).ok()?;
        let header = archive
            .get(start..)?
            .get(..30)
            .filter(|header| header.starts_with(LOCAL_HEADER))?;
        let length = |at: usize| usize::from(u16::from_le_bytes([header[at], header[at + 1]]));
        let stored = archive.slice(
            start + header.len() + length(26) + length(28),
            location.stored as usize,
        )?;
        if location.is_compressed {
            inflate(&stored, location.size, false)
        } else {
            Some(stored)
        }
    };
    data().ok_or_else(|| "the entry is damaged".to_owned())
}

/// None unless the data inflates to exactly `size` bytes.
pub fn inflate(data: &[u8], size: u32, has_zlib_header: bool) -> Option<Bytes> {
    thread_local!(static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(false)));
    // Deflate cannot shrink anything further than this.
    let size = Some(size as usize).filter(|&size| size / 1032 <= data.len())?;
    let mut inflated = vec![0; size];
    let (status, length) = INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(has_zlib_header);
        (
            inflater
                .decompress(data, &mut inflated, FlushDecompress::Finish)
                .ok(),
            inflater.total_out(),
        )
    });
    (status == Some(Status::StreamEnd) && length == size as u64).then(|| inflated.into())
}

/// The main section of a JAR's manifest.
#[derive(Default)]
pub struct Manifest(String);

impl Manifest {
    pub fn new(bytes: &[u8]) -> Self {
        // A long line goes on after a space, and may break inside a character.
        let lines = bytes
            .split(|&byte| byte == b'\n')
            .map(|line| line.strip_suffix(b"\r").unwrap_or(line));
        let parts = lines.take_while(|line| !line.is_empty()).flat_map(|line| {
            line.strip_prefix(b" ")
                .map_or([b"\n", line], |rest| [b"", rest])
        });
        Self(String::from_utf8_lossy(&parts.collect::<Vec<&[u8]>>().concat()).into_owned())
    }

    pub fn words(&self, attribute: &str) -> impl Iterator<Item = &str> {
        let mut attributes = self.0.lines().filter_map(|line| line.split_once(':'));
        attributes
            .find(|(name, _)| name.eq_ignore_ascii_case(attribute))
            .map_or("", |(_, value)| value)
            .split_whitespace()
    }
}
