//! The directory that holds the applies of one workspace, and keeps them within bounds.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::files::{directory_of, if_present};

use super::entry::Entry;
use crate::cli::project::Project;
use crate::cli::term::Terminal;
use crate::cli::user_files;

const MAX_ENTRIES: usize = 100;
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub(super) struct Folder(pub PathBuf);

impl Folder {
    /// `None` for a user who has no home directory.
    pub(super) fn of(terminal: &Terminal, project: &Project) -> Result<Option<Self>, Diagnostic> {
        let Some(dir) = terminal.user_dir("XDG_STATE_HOME", ".local/state") else {
            return Ok(None);
        };
        let path = dir.join("history").join(user_files::name_for(project)?);
        Ok(Some(Self(terminal.environment.path(path))))
    }

    pub(super) fn add_entry(&self, time: DateTime<Utc>, plan: &str) -> io::Result<Entry> {
        if !self.0.exists() {
            user_files::make_room_for_workspace(directory_of(&self.0));
        }
        // The id of a saved plan is whatever its file says.
        let plan = plan.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let name = format!("{}-{plan}", time.format("%Y%m%dT%H%M%S%3fZ"));
        let path = self.0.join(name);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&path)?;
        Ok(Entry(path))
    }

    /// Newest first.
    pub(super) fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut paths = Vec::new();
        for item in if_present(fs::read_dir(&self.0))?.into_iter().flatten() {
            let item = item?;
            if item.file_type()?.is_dir() {
                paths.push(item.path());
            }
        }
        paths.sort();
        Ok(paths.into_iter().rev().map(Entry).collect())
    }

    /// Removes the oldest entries that are past the bounds. `current` stays whatever the clock says.
    pub(super) fn prune(&self, current: &Entry) -> io::Result<()> {
        let (mut count, mut bytes) = (1, current.size());
        for entry in self.entries()?.iter().filter(|it| it.0 != current.0) {
            count += 1;
            bytes += entry.size();
            if count > MAX_ENTRIES || bytes > MAX_BYTES {
                if_present(fs::remove_dir_all(&entry.0))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_go_when_there_are_too_many_or_they_are_too_large() {
        let dir = tempfile::tempdir().unwrap();
        let folder = Folder(dir.path().join("workspace"));
        let add = |second| {
            let time = DateTime::from_timestamp(second as i64, 0).unwrap();
            folder.add_entry(time, "../1").unwrap()
        };
        let entries: Vec<_> = (0..=MAX_ENTRIES).map(add).collect();
        let newest = &entries[MAX_ENTRIES];
        folder.prune(newest).unwrap();
        assert!(!entries[0].0.exists() && entries[1].0.exists());

        let large = fs::File::create(entries[MAX_ENTRIES - 2].0.join("large")).unwrap();
        large.set_len(MAX_BYTES + 1).unwrap();
        folder.prune(newest).unwrap();
        assert_eq!(folder.entries().unwrap().len(), 2);
    }
}
