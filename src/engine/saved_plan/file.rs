//! The version line and checksum, and the one way in and out of a plan file.

use std::io;
use std::path::Path;

use super::errors::{damaged, unreadable, unsavable};
use super::{is_saved_estate, version_1, version_2};
use crate::plan::Plan;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{FileKind, directory_of, write_atomically};

pub(super) const MAGIC: &[u8] = b"planwalk plan ";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const NEWEST_VERSION: u32 = 2;

/// Whether these bytes start like a saved plan of any version.
pub fn is_saved_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The bytes of a saved plan, be it of one root or of an estate.
pub fn read_file(environment: &Environment, path: &Path) -> Result<Vec<u8>, Diagnostic> {
    std::fs::read(environment.path(path))
        .map_err(|error| unreadable(format!("{}: {error}", path.display())))
}

impl Plan {
    pub(crate) fn encode(&self) -> Result<Vec<u8>, Diagnostic> {
        let contents = version_2::write(self).map_err(unsavable)?;
        Ok(wrap(MAGIC, NEWEST_VERSION, &contents))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        if is_saved_estate(bytes) {
            return Err(unreadable(
                "It is the plan of many roots, and this needs that of one.",
            ));
        }
        let (version, rest) = split_version(MAGIC, bytes)?;
        let read = match version {
            1 => version_1::read,
            2 => version_2::read,
            _ => {
                return Err(unreadable(format!(
                    "Its format is version {version}, and this planwalk reads versions 1 to {NEWEST_VERSION}: a later planwalk saved it, or it is damaged."
                )));
            }
        };
        read(checked(rest)?)
    }

    /// Writes the plan whole or not at all, readable by its owner only.
    pub fn save(&self, environment: &Environment, path: &Path) -> Result<(), Diagnostic> {
        write_file(environment, path, &self.encode()?)
    }
}

pub(super) fn wrap(magic: &[u8], version: u32, contents: &[u8]) -> Vec<u8> {
    let line = format!("{version}\n");
    [
        magic,
        line.as_bytes(),
        &crc32fast::hash(contents).to_le_bytes(),
        contents,
    ]
    .concat()
}

/// What follows the checksum, if that matches.
pub(super) fn checked(bytes: &[u8]) -> Result<&[u8], Diagnostic> {
    match bytes.split_first_chunk() {
        Some((sum, contents)) if u32::from_le_bytes(*sum) == crc32fast::hash(contents) => {
            Ok(contents)
        }
        _ => Err(unreadable(
            "It is damaged or cut short: its checksum does not match.",
        )),
    }
}

pub(super) fn split_version<'a>(
    magic: &[u8],
    bytes: &'a [u8],
) -> Result<(u32, &'a [u8]), Diagnostic> {
    if bytes.starts_with(ZIP_MAGIC) {
        return Err(unreadable("This is a zip archive, as Terraform and OpenTofu save plans. planwalk applies only its own.")
            .help("To read such a plan, pipe `terraform show -json FILE` into `planwalk review -`."));
    }
    let Some(rest) = bytes.strip_prefix(magic) else {
        return Err(unreadable(
            "This is not a file that `planwalk plan -out` wrote.",
        ));
    };
    let version = rest.iter().position(|byte| *byte == b'\n').and_then(|end| {
        let number = str::from_utf8(&rest[..end]).ok()?.parse().ok()?;
        Some((number, &rest[end + 1..]))
    });
    version.ok_or_else(|| damaged("its first line has no version"))
}

pub(super) fn write_file(
    environment: &Environment,
    path: &Path,
    bytes: &[u8],
) -> Result<(), Diagnostic> {
    replace_file(&environment.path(path), bytes)
        .map_err(|error| unsavable(format!("{}: {error}", path.display())))
}

fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device or pipe, such as /dev/null, must not be replaced by a file.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes);
    }
    // A missing directory is more likely a typing error than a wish to have it made.
    directory_of(path).metadata()?;
    write_atomically(path, bytes, FileKind::Private)
}
