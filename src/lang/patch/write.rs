//! Putting a patch on the disk.

use std::fs;
use std::path::Path;

use bytes::Bytes;

use super::Patch;
use crate::diag::Diagnostic;
use crate::system::Environment;
use crate::system::files::{self, FileKind};

impl Patch {
    /// Writes every file or none. If one cannot be written, those before it are put back.
    pub fn write(&self, environment: &Environment) -> Result<(), Diagnostic> {
        for (path, file) in &self.files {
            if read(environment, path)? != file.before {
                return Err(changed_meanwhile(path));
            }
            let metadata = fs::metadata(environment.path(path));
            if metadata.is_ok_and(|metadata| metadata.permissions().readonly()) {
                return Err(Diagnostic::error("A file is read-only").detail(format!(
                    "{} may not be written, so nothing was.",
                    path.display()
                )));
            }
        }
        for (done, (path, file)) in self.files.iter().enumerate() {
            let Err(mut error) = store(environment, path, file.after.as_ref()) else {
                continue;
            };
            for (path, file) in self.files.iter().take(done) {
                if let Err(stuck) = store(environment, path, file.before.as_ref()) {
                    error.detail += &format!(" This one could not be put back: {}", stuck.detail);
                }
            }
            return Err(error);
        }
        Ok(())
    }
}

pub(super) fn read(environment: &Environment, path: &Path) -> Result<Option<Bytes>, Diagnostic> {
    let bytes = files::if_present(fs::read(environment.path(path)));
    let bytes = bytes.map_err(files::failed("Cannot read a file", path))?;
    Ok(bytes.map(Bytes::from))
}

pub(super) fn changed_meanwhile(path: &Path) -> Diagnostic {
    Diagnostic::error("A file has changed meanwhile").detail(format!(
        "{} is no longer as it was read, so nothing was written.",
        path.display()
    ))
}

fn store(environment: &Environment, path: &Path, bytes: Option<&Bytes>) -> Result<(), Diagnostic> {
    let full = environment.path(path);
    let result = match bytes {
        Some(bytes) => files::write_atomically(&full, bytes, FileKind::Source),
        None => files::remove_if_present(&full),
    };
    result.map_err(files::failed("Cannot write a file", path))
}
