//! File operations that never leave half a result in place.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::error::{Context, Result};

fn prepare_parent(path: &Path) -> Result<&Path> {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    let parent = parent.unwrap_or(Path::new("."));
    fs::create_dir_all(parent).cannot("create", parent)?;
    Ok(parent)
}

/// Replaces a file in one step, so that a concurrent reader sees the old contents or the new.
pub(super) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o644))
        .tempfile_in(prepare_parent(path)?)
        .cannot("write", path)?;
    file.write_all(contents).cannot("write", path)?;
    file.persist(path).map(drop).cannot("write", path)
}

/// A self-deleting directory from which entries can be renamed to `target`.
pub(super) fn staging_beside(target: &Path) -> Result<TempDir> {
    let parent = prepare_parent(target)?;
    TempDir::new_in(parent).cannot("write in", parent)
}

/// Removes a file, a link or a whole directory, if it exists. Links are not followed.
pub(super) fn remove(path: &Path) -> Result<()> {
    let removed = fs::symlink_metadata(path).and_then(|metadata| {
        if metadata.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        }
    });
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.cannot("remove", path),
    }
}

/// Moves `staged` to `target`, discarding what was there.
pub(super) fn replace(staged: &Path, target: &Path) -> Result<()> {
    remove(target)?;
    fs::rename(staged, target).cannot("create", target)
}

/// Makes `target` a link to the directory `original`, unless it already leads there.
pub(super) fn link(original: &Path, target: &Path) -> Result<()> {
    let original = fs::canonicalize(original).cannot("read", original)?;
    if fs::canonicalize(target).is_ok_and(|current| current == original) {
        return Ok(());
    }
    let staging = staging_beside(target)?;
    let staged = staging.path().join("link");
    symlink(original, &staged).cannot("create", target)?;
    replace(&staged, target)
}

/// Copies a tree into `to`, keeping links as links.
pub(super) fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry.cannot("read", from)?;
        let target = to.join(entry.path().strip_prefix(from).cannot("read", from)?);
        if entry.depth() == 0 || entry.file_type().is_dir() {
            fs::create_dir_all(&target)
        } else if entry.file_type().is_symlink() {
            fs::read_link(entry.path()).and_then(|original| symlink(original, &target))
        } else {
            fs::copy(entry.path(), &target).map(drop)
        }
        .cannot("create", &target)?;
    }
    Ok(())
}

/// A directory's entries with their names, sorted. One that does not exist is empty.
pub(super) fn list(directory: &Path) -> Result<Vec<(String, PathBuf)>> {
    let entries = match fs::read_dir(directory) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        other => other.cannot("read", directory)?,
    };
    let mut listed = Vec::new();
    for entry in entries {
        let entry = entry.cannot("read", directory)?;
        listed.push((
            entry.file_name().to_string_lossy().into_owned(),
            entry.path(),
        ));
    }
    listed.sort();
    Ok(listed)
}
