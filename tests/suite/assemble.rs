//! Tiny class files and archives, made without a JDK.

use std::io::Write;

/// A public class. With `uses`, it has an initializer that creates that class.
pub fn class(name: &str, superclass: &str, uses: Option<&str>) -> Vec<u8> {
    let method = |name: u8, code: &[u8]| {
        let length = code.len() as u8;
        [
            &[
                0,
                9,
                0,
                name,
                0,
                5,
                0,
                1,
                0,
                6,
                0,
                0,
                0,
                12 + length,
                0,
                1,
                0,
                0,
                0,
                0,
                0,
                length,
            ],
            code,
            &[0; 4],
        ]
        .concat()
    };
    let mut bytes = vec![0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52, 0, 11];
    for text in [
        name,
        superclass,
        uses.unwrap_or(name),
        "<clinit>",
        "()V",
        "Code",
        "run",
    ] {
        bytes.extend([1, 0, text.len() as u8].iter().chain(text.as_bytes()));
    }
    // Constants 8 to 10 are the classes of the first three texts.
    bytes.extend([7, 0, 1, 7, 0, 2, 7, 0, 3]);
    bytes.extend([
        0,
        0x21,
        0,
        8,
        0,
        if superclass.is_empty() { 0 } else { 9 },
        0,
        0,
        0,
        0,
        0,
        1 + u8::from(uses.is_some()),
    ]);
    bytes.extend(method(7, &[0xb1]));
    bytes.extend(
        uses.into_iter()
            .flat_map(|_| method(4, &[0xbb, 0, 10, 0x57, 0xb1])),
    );
    bytes.extend([0, 0]);
    bytes
}

pub fn archive(compressed: bool, files: &[(&str, &[u8])]) -> Vec<u8> {
    let method = if compressed {
        zip::CompressionMethod::Deflated
    } else {
        zip::CompressionMethod::Stored
    };
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer
            .start_file(
                *name,
                zip::write::SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A runtime image with these classes of the package `p`, in the module `m`.
pub fn image(compressed: bool, classes: &[(&str, &[u8])]) -> Vec<u8> {
    let words = |words: &[usize]| {
        words
            .iter()
            .flat_map(|&word| (word as u32).to_le_bytes())
            .collect::<Vec<_>>()
    };
    let mut strings = b"\0m\0p\0class\0zip\0".to_vec();
    let mut offsets = vec![];
    let mut locations = vec![];
    let mut resources = vec![];
    for (name, bytes) in classes {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        let zipped = [
            words(&[0xcafe_fafa, 0, 0, 0, 0, 11, 0]),
            vec![1],
            encoder.finish().unwrap(),
        ]
        .concat();
        offsets.push(locations.len());
        let values = [
            1,
            3,
            strings.len(),
            5,
            resources.len(),
            if compressed { zipped.len() } else { 0 },
            bytes.len(),
        ];
        locations.extend(
            (1..)
                .zip(values)
                .flat_map(|(kind, value)| [kind << 3 | 1, (value >> 8) as u8, value as u8])
                .chain([0]),
        );
        strings.extend(name.bytes().chain([0]));
        resources.extend(if compressed { &zipped[..] } else { bytes });
    }
    let header = words(&[
        0xcafe_dada,
        1 << 16,
        0,
        classes.len(),
        classes.len(),
        locations.len(),
        strings.len(),
    ]);
    [
        header,
        words(&offsets),
        words(&offsets),
        locations,
        strings,
        resources,
    ]
    .concat()
}

/// The `rt.jar` of a JDK 17 that has one class.
pub fn runtime() -> Vec<u8> {
    let mut object = class("java/lang/Object", "", None);
    object[7] = 61;
    archive(true, &[("java/lang/Object.class", &object)])
}
