//! One local state file, with its lock and its backup.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{
    FileKind, failed, hidden_beside, if_present, with_suffix, write_atomically,
};

use super::{file_lock, rewrite};
use crate::backend::{LockError, LockInfo, LockState, Result, Store};
use crate::project_path::ProjectPath;

/// Where the content that a command first replaces is kept.
#[derive(Clone, Debug)]
pub enum Backup {
    /// `NAME.backup`
    Beside,
    /// `NAME.SECONDS.backup`, so that a series of edits keeps every step.
    Timestamped,
    At(PathBuf),
    None,
}

/// The first free `NAME.SECONDS.backup`.
pub(crate) fn timestamped_backup(name: &ProjectPath) -> ProjectPath {
    (chrono::Utc::now().timestamp()..)
        .map(|seconds| name.map(|path| with_suffix(path, &format!(".{seconds}.backup"))))
        .find(|path| !path.exists())
        .expect("the search has no end")
}

pub struct LocalFile {
    environment: Environment,
    path: ProjectPath,
    /// Read instead of `path` until the first write, as `-state` with `-state-out` asks.
    source: Option<ProjectPath>,
    backup: Backup,
    is_backed_up: bool,
    /// Open for as long as it is locked.
    locked: Option<File>,
}

impl LocalFile {
    pub fn new(environment: &Environment, path: PathBuf) -> Self {
        LocalFile {
            environment: environment.clone(),
            path: ProjectPath::new(environment, path),
            source: None,
            backup: Backup::Beside,
            is_backed_up: false,
            locked: None,
        }
    }

    pub fn reading_from(self, source: PathBuf) -> Self {
        let source = ProjectPath::new(&self.environment, source);
        let same = source == self.path
            || fs::canonicalize(&source)
                .is_ok_and(|source| fs::canonicalize(&self.path).is_ok_and(|path| path == source));
        LocalFile {
            source: if same { None } else { Some(source) },
            ..self
        }
    }

    pub fn with_backup(self, backup: Backup) -> Self {
        LocalFile { backup, ..self }
    }

    fn open(&self) -> io::Result<File> {
        fs::create_dir_all(self.path.directory())?;
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(&self.path)
    }

    fn info_path(&self) -> PathBuf {
        hidden_beside(&self.path, ".lock.info")
    }

    /// Without the lock, another run may be writing the same files, so temporary names must differ.
    fn file_kind(&self) -> FileKind {
        if self.locked.is_some() {
            FileKind::State
        } else {
            FileKind::Private
        }
    }

    fn read_file(&self, path: &ProjectPath) -> Result<Option<Vec<u8>>> {
        let bytes = match &self.locked {
            // Closing a second descriptor would release a lock that belongs to the process.
            Some(file) if *path == self.path && path.is_file() && self.is_at_path(file) => {
                rewrite::read_locked(file, path).map(Some)
            }
            _ => rewrite::read(path),
        };
        bytes.map_err(failed("Cannot read the state", path.shown()))
    }

    /// Says where the copy is, if one was made.
    fn back_up(&self, backup: &Backup) -> Result<Option<PathBuf>> {
        let target = match backup {
            Backup::None => return Ok(None),
            Backup::At(path) => ProjectPath::new(&self.environment, path),
            Backup::Beside => self.path.map(|path| with_suffix(path, ".backup")),
            Backup::Timestamped => timestamped_backup(&self.path),
        };
        for path in [Some(&self.path), self.source.as_ref()]
            .into_iter()
            .flatten()
        {
            let previous = self.read_file(path)?;
            if let Some(previous) = previous.filter(|bytes| !bytes.trim_ascii().is_empty()) {
                write_atomically(&target, &previous, self.file_kind())
                    .map_err(failed("Cannot write the state's backup", target.shown()))?;
                return Ok(Some(target.shown().to_owned()));
            }
        }
        Ok(None)
    }

    fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let unlocked;
        let file = match &self.locked {
            Some(file) if self.is_at_path(file) => file,
            // Something such as a checkout has replaced the file, or there is no lock.
            _ => {
                unlocked = self.open()?;
                &unlocked
            }
        };
        if !file.metadata()?.is_file() {
            return (&mut &*file).write_all(bytes);
        }
        // Fails only on somebody else's file, whose mode is theirs to choose.
        let _ = file.set_permissions(Permissions::from_mode(0o600));
        rewrite::replace(file, &self.path, bytes, self.file_kind())
    }

    fn is_at_path(&self, file: &File) -> bool {
        let identity =
            |file: io::Result<fs::Metadata>| file.ok().map(|file| (file.dev(), file.ino()));
        identity(file.metadata()) == identity(fs::metadata(&self.path))
    }

    fn try_lock(&self) -> io::Result<Option<File>> {
        loop {
            let file = self.open()?;
            if !file_lock::try_lock(&file)? {
                return Ok(None);
            }
            // The last holder removes a file that stayed empty, perhaps just after we opened it.
            if self.is_at_path(&file) {
                rewrite::repair(&file, &self.path)?;
                return Ok(Some(file));
            }
        }
    }
}

impl Store for LocalFile {
    fn location(&self) -> String {
        self.source
            .as_ref()
            .unwrap_or(&self.path)
            .display()
            .to_string()
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        self.read_file(self.source.as_ref().unwrap_or(&self.path))
    }

    /// A pipe or a device gives its content only once, and `-state-out` is there to be overwritten.
    fn read_back(&self) -> Result<Option<Vec<u8>>> {
        if self.source.is_some() || !self.path.is_file() {
            return Ok(None);
        }
        self.read()
    }

    fn back_up_for_edit(&mut self) -> Result<Option<PathBuf>> {
        if let Backup::Beside = self.backup {
            return self.back_up(&Backup::Timestamped);
        }
        let place = self.back_up(&self.backup)?;
        self.is_backed_up = true;
        Ok(place)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if !self.is_backed_up {
            self.back_up(&self.backup)?;
            self.is_backed_up = true;
        }
        self.replace(bytes)
            .map_err(failed("Cannot write the state", self.path.shown()))?;
        self.source = None;
        Ok(())
    }

    fn delete(&mut self) -> Result<()> {
        let directory = self.path.directory();
        fs::remove_dir_all(&directory)
            .map_err(failed("Cannot remove the workspace", directory.shown()))
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        let info_path = self.info_path();
        self.locked = self
            .try_lock()
            .map_err(failed("Cannot lock the state", self.path.shown()))?;
        if self.locked.is_none() {
            return Err(LockError::Held(
                fs::read(&info_path)
                    .ok()
                    .and_then(|bytes| LockInfo::parse(&bytes)),
            ));
        }
        // The record only tells others who has the lock, which holds without it.
        let _ = File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(&info_path)
            .and_then(|mut file| {
                file.write_all(
                    info.to_json(&self.path.shown().to_string_lossy())
                        .as_bytes(),
                )
            });
        Ok(())
    }

    fn lock_state(&self) -> Result<LockState> {
        let is_locked =
            if_present(File::open(&self.path).and_then(|file| file_lock::is_locked(&file)))
                .map_err(failed("Cannot look at the state's lock", self.path.shown()))?;
        if is_locked != Some(true) {
            return Ok(LockState::Free);
        }
        let record = fs::read(self.info_path()).ok();
        Ok(LockState::Held(
            record.and_then(|bytes| LockInfo::parse(&bytes)),
        ))
    }

    fn unlock(&mut self, _: &LockInfo) -> Result<()> {
        if let Some(file) = self.locked.take() {
            let _ = fs::remove_file(self.info_path());
            let made_for_the_lock = fs::symlink_metadata(&self.path)
                .is_ok_and(|file| file.is_file() && file.len() == 0);
            if made_for_the_lock && self.is_at_path(&file) {
                let _ = fs::remove_file(&self.path);
            }
        }
        Ok(())
    }

    fn force_unlock(&mut self, _: &str) -> Result<()> {
        Err(
            Diagnostic::error("A local state cannot be unlocked by force")
                .detail("Its lock belongs to a running process, and ends when that process does."),
        )
    }

    fn file(&self) -> Option<PathBuf> {
        Some(self.path.shown().to_owned())
    }

    fn writes_elsewhere(&self) -> bool {
        self.source.is_some()
    }
}
