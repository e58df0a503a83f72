//! Local files, and the one way to replace one.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use crate::diag::Diagnostic;

pub fn directory_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// `dir/name` becomes `dir/.name{suffix}`.
pub fn hidden_beside(path: &Path, suffix: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(
        ".{}{suffix}",
        name.strip_prefix('.').unwrap_or(&name)
    ))
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut text = path.as_os_str().to_owned();
    text.push(suffix);
    text.into()
}

/// What kind of file [`write_atomically`] replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Holds secrets, and is written under a lock: only its owner may read it. It is on the disk
    /// when the write returns, and no copy that a crash leaves behind outlasts the next write.
    State,
    /// Holds secrets: only its owner may read it. It is on the disk when the write returns.
    Private,
    /// A user's own file, which keeps its permissions and stays behind any symbolic link to it.
    /// It is on the disk when the write returns.
    Source,
    /// Can be made again, so the write does not wait for the disk.
    Cache,
}

/// Replaces a file all at once, so that no reader sees it half written. Creates its directory.
pub fn write_atomically(path: &Path, bytes: &[u8], kind: FileKind) -> io::Result<()> {
    let mut path = path.to_owned();
    let mut permissions = None;
    if kind == FileKind::Source
        && let Some(target) = if_present(fs::canonicalize(&path))?
    {
        permissions = Some(fs::metadata(&target)?.permissions());
        path = target;
    }
    let directory = directory_of(&path);
    fs::create_dir_all(directory)?;

    let partial = hidden_beside(&path, ".partial");
    let mut builder = tempfile::Builder::new();
    builder.prefix(partial.file_name().unwrap_or_default());
    match kind {
        FileKind::State => {
            remove_if_present(&partial)?;
            builder.rand_bytes(0);
        }
        // The new text of an existing file is private until it has that file's permissions.
        FileKind::Source if permissions.is_some() => {}
        FileKind::Private => {}
        FileKind::Source | FileKind::Cache => {
            builder.permissions(Permissions::from_mode(0o666));
        }
    }
    // The errors of `tempfile` name the temporary file, which would mean nothing to a user.
    let mut file = builder
        .tempfile_in(directory)
        .map_err(|error| io::Error::from(error.kind()))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    if kind != FileKind::Cache {
        sync_file(file.as_file())?;
    }
    file.persist(&path)?;
    if kind != FileKind::Cache {
        sync_file(&File::open(directory)?)?;
    }
    Ok(())
}

/// Waits until a file's content, or a directory's entries, are on the disk.
pub fn sync_file(file: &File) -> io::Result<()> {
    or_plain_fsync(file.sync_data(), file)
}

/// On macOS the standard library asks for `F_FULLFSYNC`, which network file systems refuse.
fn or_plain_fsync(first_attempt: io::Result<()>, file: &File) -> io::Result<()> {
    let refusals = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY];
    match first_attempt {
        Err(error) if refusals.map(Some).contains(&error.raw_os_error()) => {
            // SAFETY: the descriptor is open, and fsync takes no pointers.
            if unsafe { libc::fsync(file.as_raw_fd()) } == 0 {
                return Ok(());
            }
            Err(io::Error::last_os_error())
        }
        other => other,
    }
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    if_present(fs::remove_file(path)).map(drop)
}

pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// For `map_err`: says what could not be done to which file.
pub fn failed<'a>(summary: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Diagnostic + 'a {
    move |error| Diagnostic::error(summary).detail(format!("{}: {error}.", path.display()))
}

/// An absolute path without links, `.` and `..`. Its end need not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut parts = path.components();
    let Some(last) = parts.next_back() else {
        return path.to_owned();
    };
    let mut real = real_path(parts.as_path());
    match last {
        Component::ParentDir => _ = real.pop(),
        _ => real.push(last),
    }
    real
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refused_kind_of_sync_falls_back_to_a_plain_one() {
        let file = tempfile::tempfile().unwrap();
        let after = |code| or_plain_fsync(Err(io::Error::from_raw_os_error(code)), &file);
        assert!(after(libc::ENOTSUP).is_ok());
        assert_eq!(
            after(libc::EIO).unwrap_err().raw_os_error(),
            Some(libc::EIO)
        );
    }
}
