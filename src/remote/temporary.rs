//! Temporary files and directories, in the place that a project's `TMPDIR` names.

use std::io::{self, Write};
use std::path::PathBuf;

use planwalk_lang::system::Environment;
use tempfile::NamedTempFile;

pub(crate) fn directory(environment: &Environment) -> PathBuf {
    environment.path(environment.get("TMPDIR").unwrap_or("/tmp"))
}

/// A file that only its owner can read. It is removed when it is dropped.
pub(crate) fn private_file(environment: &Environment, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(directory(environment))?;
    file.write_all(bytes)?;
    Ok(file)
}
