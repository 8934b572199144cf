//! Who has signed a JAR's classes, and whether its digests still hold. The signatures themselves are taken to be valid.

use base64::Engine;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::manifest::{Manifest, Section};
use super::{ClassPath, ClassRef, Container, archive};
use crate::java::classfile::{Bytes, text};

/// What `java` reads of a JAR before it defines a class from it.
#[derive(Default)]
pub struct Seals {
    pub manifest: Manifest,
    signers: Vec<Signer>,
    /// The name of a signature file that is for another manifest.
    pub stale: Option<String>,
}

struct Signer {
    certificates: Vec<u8>,
    file: Manifest,
}

/// None if the section has no such digest. Current JDKs treat a JAR with only weaker ones as unsigned.
fn digest_holds(section: &Section, suffix: &str, bytes: &[u8]) -> Option<bool> {
    let stated = |algorithm: &str| {
        base64::engine::general_purpose::STANDARD
            .decode(section.get(&format!("{algorithm}{suffix}"))?)
            .ok()
    };
    let sha256 = stated("SHA-256").map(|it| it == Sha256::digest(bytes)[..]);
    sha256
        .or_else(|| Some(stated("SHA-384")? == Sha384::digest(bytes)[..]))
        .or_else(|| Some(stated("SHA-512")? == Sha512::digest(bytes)[..]))
}

/// The content of the first DER element, and what follows that element.
fn element(der: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&length, rest) = der.get(1..)?.split_first()?;
    let (digits, rest) = rest.split_at_checked(usize::from(length.saturating_sub(0x80)))?;
    let long = digits.iter().try_fold(0_usize, |sum, &byte| {
        sum.checked_mul(256)?.checked_add(byte.into())
    })?;
    rest.split_at_checked(if digits.is_empty() {
        length.into()
    } else {
        long
    })
}

/// In a PKCS #7 block, the certificates come after the version, the algorithms and the content.
fn certificates(block: &[u8]) -> Option<&[u8]> {
    let signed_data = element(element(element(element(block)?.0)?.1)?.0)?.0;
    let rest = (0..3).try_fold(signed_data, |rest, _| Some(element(rest)?.1))?;
    Some(element(rest)?.0)
}

impl Seals {
    fn read(archive: &Bytes) -> Option<Self> {
        let mut files = archive::directory(archive, 0).ok()?;
        files.retain(|it| {
            it.0.len() > 9
                && it.0[..9].eq_ignore_ascii_case(b"META-INF/")
                && !it.0[9..].contains(&b'/')
        });
        let read = |name: &str| {
            archive::read(
                archive,
                files
                    .iter()
                    .find(|it| it.0.eq_ignore_ascii_case(name.as_bytes()))?
                    .1,
                archive::MAX_ENTRY_SIZE,
            )
            .ok()
        };
        let bytes = read("META-INF/MANIFEST.MF")?;
        let mut seals = Self {
            manifest: Manifest::new(&bytes),
            ..Self::default()
        };
        for name in files.iter().map(|it| text(&it.0).to_uppercase()) {
            let Some(stem) = name.strip_suffix(".SF") else {
                continue;
            };
            let block = ["RSA", "DSA", "EC"]
                .into_iter()
                .find_map(|it| read(&format!("{stem}.{it}")));
            let (Some(certificates), Some(file)) =
                (block.as_deref().and_then(certificates), read(&name))
            else {
                continue;
            };
            let file = Manifest::new(&file);
            let Some(is_whole) = digest_holds(&file.main, "-Digest-Manifest", &bytes) else {
                continue;
            };
            // Sections may have been added since, but none that was signed may have changed.
            let is_changed = |(name, signed): (&String, &Section)| {
                seals.manifest.sections.get(name).is_none_or(|it| {
                    digest_holds(signed, "-Digest", &bytes[it.span.clone()]) == Some(false)
                })
            };
            let main = digest_holds(
                &file.main,
                "-Digest-Manifest-Main-Attributes",
                &bytes[seals.manifest.main.span.clone()],
            );
            if !is_whole && (main == Some(false) || file.sections.iter().any(is_changed)) {
                seals.stale = Some(name);
            }
            seals.signers.push(Signer {
                certificates: certificates.to_vec(),
                file,
            });
        }
        seals
            .signers
            .sort_by(|a, b| a.certificates.cmp(&b.certificates));
        Some(seals)
    }
}

impl ClassPath {
    /// Those of the class's JAR. A JAR inside another is opened by a loader with rules of its own, and so has none.
    pub(crate) fn seals(&self, class: ClassRef) -> &Seals {
        let source = self.source(class);
        source.seals.get_or_init(|| match &source.container {
            Container::Archive(bytes) if source.file.is_some() && !self.is_in_jdk(class) => {
                Seals::read(bytes).unwrap_or_default()
            }
            _ => Seals::default(),
        })
    }

    /// The certificates of each that has signed the class.
    pub(crate) fn signers(&self, class: ClassRef) -> Vec<&[u8]> {
        let signers = self.seals(class).signers.iter();
        signers
            .filter(|it| it.file.sections.contains_key(&self.file_name(class)))
            .map(|it| &it.certificates[..])
            .collect()
    }

    pub(crate) fn is_changed_since_signing(&self, class: ClassRef) -> bool {
        let holds = || {
            digest_holds(
                self.seals(class)
                    .manifest
                    .sections
                    .get(&self.file_name(class))?,
                "-Digest",
                self.file(class).ok()?.bytes(),
            )
        };
        // Which version of a multi-release class is in use is not kept, so its digest cannot be looked up.
        !self.signers(class).is_empty()
            && self
                .seals(class)
                .manifest
                .main
                .get("Multi-Release")
                .is_none()
            && holds() == Some(false)
    }

    fn file_name(&self, class: ClassRef) -> String {
        text(self.name(class)) + ".class"
    }
}
