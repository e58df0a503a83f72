//! The lock file's two checksums, and a cache that spares reading a large provider on every run.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use sha2::{Digest, Sha256};

use super::error::{Context, Result, fail};
use super::files;
use crate::causes::causes;
use crate::project_path::ProjectPath;

#[cfg(test)]
mod tests;

/// Smaller files are read faster than they are looked up.
const WORTH_CACHING: u64 = 256 * 1024;

/// Computes checksums, remembering each large file's by its identity.
///
/// An identity is the device, inode, size, modification time and status-change time. The kernel sets
/// the last on every write and offers no call to set it back, so a changed file is always read again.
pub(super) struct Hasher {
    records: Option<ProjectPath>,
    pub is_read_only: bool,
}

impl Hasher {
    pub(crate) fn new(cache_dir: Option<&Path>) -> Hasher {
        Hasher {
            records: cache_dir.map(|dir| ProjectPath::resolved(dir.join("hashes-v1"))),
            is_read_only: false,
        }
    }

    /// The `h1:` checksum of an unpacked package.
    pub(crate) fn package(&self, directory: &ProjectPath) -> Result<String> {
        let mut members = Vec::new();
        for entry in walkdir::WalkDir::new(directory).follow_links(true) {
            let entry = entry.cannot("read", directory)?;
            if entry.file_type().is_file() {
                let name = files::relative_path(&entry, directory);
                members.push((name.to_string_lossy().into_owned(), directory.join(name)));
            }
        }
        members.sort();
        let mut listing = Sha256::new();
        for (name, path) in members {
            if name.contains('\n') {
                fail!(
                    Package,
                    "the package holds a file with a line break in its name: {name:?}"
                );
            }
            listing.update(format!("{}  {name}\n", self.file(&path)?));
        }
        let digest = base64::engine::general_purpose::STANDARD.encode(listing.finalize());
        Ok(format!("h1:{digest}"))
    }

    /// A file's SHA-256, in hexadecimal.
    pub(crate) fn file(&self, path: &ProjectPath) -> Result<String> {
        let file = File::open(path).cannot("read", path)?;
        let before = file.metadata().cannot("read", path)?;
        let records = match &self.records {
            Some(records) if before.len() >= WORTH_CACHING => records,
            _ => return sha256(&file).cannot("read", path),
        };
        let record = records.join(format!("{}-{}", before.dev(), before.ino()));
        let identity = identity(&before);
        let text = fs::read_to_string(&record).unwrap_or_default();
        if let Some(digest) = read_record(&text, &identity) {
            return Ok(digest.to_owned());
        }
        let may_record = !self.is_read_only && wait_until_settled(&before);
        let digest = sha256(&file).cannot("read", path)?;
        if self::identity(&file.metadata().cannot("read", path)?) != identity {
            fail!(
                Verification,
                "{} changed while it was being checked",
                path.display()
            );
        }
        if may_record
            && let Err(error) = files::write(&record, format_record(&identity, &digest).as_bytes())
        {
            tracing::debug!(
                "the checksum of {} is not cached: {}",
                path.display(),
                causes(&error)
            );
        }
        Ok(digest)
    }
}

/// The `zh:` checksum of a package's zip file.
pub(super) fn archive(path: &ProjectPath) -> Result<String> {
    let digest = File::open(path).and_then(|file| sha256(&file));
    Ok(format!("zh:{}", digest.cannot("read", path)?))
}

fn sha256(mut file: &File) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 128 * 1024];
    loop {
        match file.read(&mut buffer) {
            Ok(0) => return Ok(hex::encode(hasher.finalize())),
            Ok(length) => hasher.update(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

fn identity(file: &Metadata) -> String {
    format!(
        "{} {} {} {}.{:09} {}.{:09}",
        file.dev(),
        file.ino(),
        file.len(),
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec()
    )
}

/// Timestamps tick coarsely, so a second write within one tick would leave the identity as it is.
/// Waits out a short tick, and says whether any later write is now sure to show.
fn wait_until_settled(file: &Metadata) -> bool {
    const SHORT_TICK: Duration = Duration::from_millis(20);
    let whole_seconds = file.ctime_nsec() == 0;
    let tick = if whole_seconds {
        Duration::from_secs(2)
    } else {
        SHORT_TICK
    };
    let changed = UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    match (changed + tick).duration_since(SystemTime::now()) {
        Err(_already_past) => true,
        Ok(wait) if wait <= SHORT_TICK => {
            std::thread::sleep(wait);
            true
        }
        Ok(_) => false,
    }
}

/// A record is one line: the identity, the digest, and a CRC of both that exposes damage.
fn format_record(identity: &str, digest: &str) -> String {
    let entry = format!("{identity} {digest}");
    format!("{entry} {:08x}\n", crc32fast::hash(entry.as_bytes()))
}

/// The digest in a cache record, if the record is whole and describes this identity.
fn read_record<'a>(text: &'a str, identity: &str) -> Option<&'a str> {
    let digest = text.rsplit(' ').nth(1)?;
    if text == format_record(identity, digest) {
        Some(digest)
    } else {
        None
    }
}
