//! What is kept for each workspace in the user's own directories, outside any repository.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use planwalk_lang::diag::Diagnostic;
use uuid::Uuid;

use super::project::Project;
use super::project_file::source_directory;

/// A machine that runs pipelines sees a new directory for every job.
const MAX_WORKSPACES: usize = 500;

/// A name that stands for some text without giving it away.
pub(crate) fn digest(text: &[u8]) -> String {
    let digest = Uuid::new_v5(&Uuid::NAMESPACE_URL, text);
    digest.simple().to_string()
}

/// A file name for the selected workspace of this directory. Terragrunt's copies share it.
pub(crate) fn name_for(project: &Project) -> Result<String, Diagnostic> {
    let dir = source_directory(project.environment.dir());
    let workspace = project.workspace()?;
    let parts = [dir.as_os_str().as_bytes(), workspace.as_bytes()];
    Ok(digest(&parts.join(&0)))
}

/// Removes what `dir` holds for the workspaces that were written longest ago, if it is full.
/// What cannot be removed does no harm.
pub(crate) fn make_room_for_workspace(dir: &Path) {
    let entries: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().collect();
    let mut ours: Vec<_> = (entries.iter().map(fs::DirEntry::path))
        .filter(|path| {
            Uuid::try_parse_ascii(path.file_stem().unwrap_or_default().as_bytes()).is_ok()
        })
        .collect();
    let Some(excess) = (ours.len() + 1).checked_sub(MAX_WORKSPACES) else {
        return;
    };
    ours.sort_by_cached_key(|path| fs::metadata(path).and_then(|it| it.modified()).ok());
    for path in &ours[..excess] {
        _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn the_workspace_written_longest_ago_makes_room_and_other_files_stay() {
        let dir = tempfile::tempdir().unwrap();
        let path = |index: usize| dir.path().join(digest(&index.to_le_bytes()));
        let stranger = dir.path().join("notes");
        for index in 0..MAX_WORKSPACES {
            fs::create_dir(path(index)).unwrap();
        }
        fs::write(&stranger, "").unwrap();
        for old in [&path(7), &stranger] {
            let file = fs::File::open(old).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        make_room_for_workspace(dir.path());
        assert!(!path(7).exists() && stranger.exists());
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), MAX_WORKSPACES);
    }
}
