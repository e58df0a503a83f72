//! Edits to a user's source files: made in memory, shown as a diff, and written only if the files
//! are still as they were read.

mod blocks;
mod diff;
mod draft;
#[cfg(test)]
mod draft_tests;
mod editor;
mod items;
mod lifecycle;
mod lines;
mod literal;
#[cfg(test)]
mod tests;
mod write;
mod written;

use std::collections::BTreeMap;
use std::path::PathBuf;

use bytes::Bytes;

pub use blocks::check_native;
pub use diff::{DiffLine, FileDiff, Hunk};
pub use draft::Draft;
pub use editor::Editor;
pub use literal::Spelling;
pub use written::WrittenBlocks;

/// Whole files before and after, by the path that diagnostics show.
#[derive(Clone, Default, PartialEq)]
pub struct Patch {
    pub files: BTreeMap<PathBuf, FilePatch>,
    /// Pieces of the files' lines that the diff does not show, the longest first.
    hidden: Vec<String>,
}

/// `None` stands for a file that does not exist.
#[derive(Clone, PartialEq)]
pub struct FilePatch {
    pub before: Option<Bytes>,
    pub after: Option<Bytes>,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The patch that undoes this one.
    pub fn reversed(&self) -> Self {
        let mut reversed = self.clone();
        for file in reversed.files.values_mut() {
            std::mem::swap(&mut file.before, &mut file.after);
        }
        reversed
    }
}

/// Leaves out the contents, which may hold secrets.
impl std::fmt::Debug for Patch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.files.keys()).finish()
    }
}
