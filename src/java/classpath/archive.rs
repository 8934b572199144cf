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
    let repaired = with_true_count(bytes);
    let archive = ZipArchive::new(std::io::Cursor::new(repaired.as_deref().unwrap_or(bytes)))
        .map_err(|error| {
            if begins_archive(&bytes[..bytes.len().min(1 << 16)]) {
                format!("the archive is truncated or damaged ({error})")
            } else if dump::plain_text(&bytes[..bytes.len().min(1 << 24)])
                .is_ok_and(|text| dump::parse(&text).is_empty())
            {
                "not a class file, JAR, WAR, jmod or runtime image".to_owned()
            } else {
                "this is a thread dump, which `clinch diagnose` explains".to_owned()
            }
        })?;
    // A fat JAR that has lost its tail opens as the last JAR inside it.
    if bytes
        .get(..archive.offset() as usize)
        .is_none_or(begins_archive)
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

/// Whether an archive's entries begin in these bytes. A launch script may have a header's signature, but no entry of a JAR after it.
fn begins_archive(bytes: &[u8]) -> bool {
    let is_entry = |window: &[u8]| window.starts_with(LOCAL_HEADER) && window.ends_with(b"-INF/");
    // A header has 30 bytes, and then comes a name such as `META-INF/` or `WEB-INF/`.
    bytes.starts_with(LOCAL_HEADER)
        || bytes.windows(39).any(is_entry)
        || bytes.windows(38).any(is_entry)
}

/// Without zip64, the count of entries wraps at 65,536, and `java` goes by the directory's size instead.
/// For such an archive, this gives a copy that has the true count in a zip64 record.
fn with_true_count(bytes: &[u8]) -> Option<Vec<u8>> {
    const ENTRY: usize = 46;
    let number = |at: usize, size: usize| {
        Some(
            bytes
                .get(at..at + size)?
                .iter()
                .rev()
                .fold(0, |sum, &byte| sum << 8 | usize::from(byte)),
        )
    };
    let tail = bytes.len().saturating_sub(1 << 17);
    let end = tail
        + bytes[tail..]
            .windows(4)
            .rposition(|it| it == b"PK\x05\x06")?;
    let (size, offset) = (
        number(end + 12, 4).filter(|&size| size > ENTRY << 16)?,
        number(end + 16, 4)?,
    );
    let mut at = end.checked_sub(size)?;
    let mut count = 0;
    while at < end && bytes[at..].starts_with(b"PK\x01\x02") {
        at += ENTRY + number(at + 28, 2)? + number(at + 30, 2)? + number(at + 32, 2)?;
        count += 1;
    }
    (at == end && count > 0xffff).then_some(())?;
    let long = |value: usize| (value as u64).to_le_bytes();
    let record = [
        &b"PK\x06\x06"[..],
        &long(44),
        &[45, 0, 45, 0],
        &[0; 8],
        &long(count),
        &long(count),
        &long(size),
        &long(offset),
    ]
    .concat();
    let locator = [
        &b"PK\x06\x07"[..],
        &[0; 4],
        &long(offset + size),
        &[1, 0, 0, 0],
    ]
    .concat();
    Some(
        [
            &bytes[..end],
            &record,
            &locator,
            b"PK\x05\x06",
            &[0; 4],
            &[0xff; 12],
            &[0; 2],
        ]
        .concat(),
    )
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
