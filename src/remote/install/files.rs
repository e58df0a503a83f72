//! File operations that never leave half a result in place.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::Path;

use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{FileKind, write_atomically};
use tempfile::TempDir;

use super::error::{Context, Result};
use crate::project_path::ProjectPath;
use crate::temporary;

/// Replaces a file that installing again would restore.
pub(super) fn write(path: &ProjectPath, contents: &[u8]) -> Result<()> {
    write_atomically(path, contents, FileKind::Cache).cannot("write", path)
}

/// A directory for work in progress, which is removed when this is dropped.
pub(super) struct Staging {
    path: ProjectPath,
    _directory: TempDir,
}

impl Staging {
    /// Entries can be renamed from this directory to `target`, since both are on one file system.
    pub(crate) fn beside(target: &ProjectPath) -> Result<Self> {
        let parent = target.directory();
        fs::create_dir_all(&parent).cannot("create", &parent)?;
        Self::inside(&parent)
    }

    pub(crate) fn temporary(environment: &Environment) -> Result<Self> {
        Self::inside(&ProjectPath::resolved(temporary::directory(environment)))
    }

    fn inside(parent: &ProjectPath) -> Result<Self> {
        let directory = TempDir::new_in(parent).cannot("write in", parent)?;
        Ok(Staging {
            path: ProjectPath::resolved(directory.path()),
            _directory: directory,
        })
    }

    pub(crate) fn path(&self) -> &ProjectPath {
        &self.path
    }
}

/// Removes a file, a link or a whole directory, if it exists. Links are not followed.
pub(super) fn remove(path: &ProjectPath) -> Result<()> {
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
pub(super) fn replace(staged: &ProjectPath, target: &ProjectPath) -> Result<()> {
    remove(target)?;
    fs::rename(staged, target).cannot("create", target)
}

/// Makes `target` a link to the directory `original`, unless it already leads there.
pub(super) fn link(original: &ProjectPath, target: &ProjectPath) -> Result<()> {
    let original = fs::canonicalize(original).cannot("read", original)?;
    if fs::canonicalize(target).is_ok_and(|current| current == original) {
        return Ok(());
    }
    let staging = Staging::beside(target)?;
    let staged = staging.path().join("link");
    symlink(original, &staged).cannot("create", target)?;
    replace(&staged, target)
}

/// Copies a tree into `to`, keeping links as links.
pub(super) fn copy_tree(from: &ProjectPath, to: &ProjectPath) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry.cannot("read", from)?;
        let target = to.join(relative_path(&entry, from));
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
pub(super) fn list(directory: &ProjectPath) -> Result<Vec<(String, ProjectPath)>> {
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
            directory.join(entry.file_name()),
        ));
    }
    listed.sort();
    Ok(listed)
}

/// The path of an entry below the `root` that was walked.
pub(super) fn relative_path<'a>(entry: &'a walkdir::DirEntry, root: &Path) -> &'a Path {
    entry
        .path()
        .strip_prefix(root)
        .expect("a walk stays below its root")
}
