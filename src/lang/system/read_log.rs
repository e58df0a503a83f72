//! What a plan has read from the disk, and whether the disk still holds that.
//!
//! Each file is noted at the moment that it is read, so an edit made during the plan shows too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

/// File systems round their times, so a file younger than this can change and keep its stamp.
const COARSEST_CLOCK_SECONDS: i64 = 2;

/// Notes nothing until it is started, so that a command which plans once does not pay for it.
#[derive(Default)]
pub struct ReadLog {
    is_on: AtomicBool,
    reads: Mutex<Reads>,
    /// What pipes gave. They give it only once, so this outlasts a restart.
    piped: Arc<Mutex<BTreeMap<PathBuf, Vec<u8>>>>,
    on_new_read: Mutex<Option<Box<dyn Fn() + Send>>>,
}

/// Who read a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadBy {
    /// Whatever loads the configuration and its settings, before the walk.
    Loader,
    /// `terraform_remote_state`.
    RemoteState,
    /// A function.
    Walk,
    /// A function that was given a secret, so the path may not be shown.
    WalkWithSecret,
}

/// The result of looking for files.
#[derive(Clone, Default)]
pub struct Listing {
    pub files: BTreeSet<PathBuf>,
    /// Where a new file could join them.
    pub directories: BTreeSet<PathBuf>,
}

/// What a walk learnt from the disk.
#[derive(Clone, Debug)]
pub struct FileAnswer {
    pub path: PathBuf,
    /// The pattern of a search below the path. It is empty for whether the path exists.
    pub search: Option<String>,
    /// It differs whenever the answer does, and is the same in every checkout. It is empty if
    /// nothing was found.
    pub fingerprint: Vec<u8>,
}

/// A file that is not as it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: PathBuf,
    pub kind: FileChangeKind,
    pub read_by: ReadBy,
    /// False if it changed between two reads, and is still as the later one found it.
    pub is_since_last_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileChangeKind {
    Added,
    Edited,
    Removed,
}

#[derive(Clone, Default)]
struct Reads {
    files: BTreeMap<PathBuf, FileRead>,
    /// By the directory, and what was looked for in it.
    listings: BTreeMap<(PathBuf, String), ListingRead>,
    changed_between_reads: BTreeMap<PathBuf, ReadBy>,
}

#[derive(Clone, Copy)]
struct FileRead {
    content: Content,
    stamp: Option<Stamp>,
    read_by: ReadBy,
}

#[derive(Clone)]
struct ListingRead {
    listing: Listing,
    list_again: Arc<dyn Fn() -> Listing + Send + Sync>,
    read_by: ReadBy,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Missing,
    Unreadable,
    Digest([u8; 32]),
}

/// While this stays the same, so does a file's content.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    file: (u64, u64),
    size: u64,
    changed_at: (i64, i64),
}

impl ReadLog {
    /// An empty log that still has what pipes gave to this one.
    pub(super) fn with_same_pipes(&self) -> Self {
        Self {
            piped: self.piped.clone(),
            ..Self::default()
        }
    }

    /// Forgets the earlier reads, and notes those that follow.
    pub fn restart(&self) {
        *self.reads.lock() = Reads::default();
        self.start();
    }

    /// Notes the reads that follow, and keeps any that it has.
    pub fn start(&self) {
        self.is_on.store(true, Ordering::SeqCst);
    }

    pub fn stop(&self) {
        self.is_on.store(false, Ordering::SeqCst);
    }

    fn is_on(&self) -> bool {
        self.is_on.load(Ordering::SeqCst)
    }

    /// Names who is told, on the reader's thread, that there is a new path to watch.
    pub fn on_new_read(&self, tell: impl Fn() + Send + 'static) {
        *self.on_new_read.lock() = Some(Box::new(tell));
    }

    fn tell_of_new_read(&self) {
        if let Some(tell) = &*self.on_new_read.lock() {
            tell();
        }
    }

    /// Reads a file for the loader, and notes the very bytes that it returns.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if !self.is_on() {
            return fs::read(path);
        }
        if let Some(bytes) = self.piped.lock().get(path) {
            return Ok(bytes.clone());
        }
        if is_special(path) {
            let bytes = fs::read(path)?;
            self.piped.lock().insert(path.to_owned(), bytes.clone());
            return Ok(bytes);
        }
        let stamp = Stamp::of(path);
        let bytes = fs::read(path);
        let content = match &bytes {
            Ok(bytes) => Content::Digest(Sha256::digest(bytes).into()),
            Err(error) => Content::of_error(error),
        };
        self.add_file(path, content, stamp, ReadBy::Loader);
        bytes
    }

    /// Like [`ReadLog::read`], for a file that must be UTF-8.
    pub fn read_to_string(&self, path: &Path) -> io::Result<String> {
        io::read_to_string(&self.read(path)?[..])
    }

    /// Notes a file that the caller is about to read by itself, whether or not it exists.
    pub fn note_file(&self, path: &Path, read_by: ReadBy) {
        if !self.is_on() {
            return;
        }
        let stamp = Stamp::of(path);
        let earlier = self.reads.lock().files.get(path).copied();
        let content = match earlier {
            Some(earlier) if stamp.is_some() && earlier.stamp == stamp => earlier.content,
            _ => Content::of(path),
        };
        self.add_file(path, content, stamp, read_by);
    }

    fn add_file(&self, path: &Path, content: Content, stamp: Option<Stamp>, read_by: ReadBy) {
        let mut reads = self.reads.lock();
        let earlier = reads.files.get(path).copied();
        let read_by = earlier.map_or(read_by, |earlier| earlier.read_by.max(read_by));
        let read = FileRead {
            content,
            stamp,
            read_by,
        };
        reads.files.insert(path.to_owned(), read);
        if earlier.is_some_and(|earlier| earlier.content != content) {
            reads.changed_between_reads.insert(path.to_owned(), read_by);
        }
        drop(reads);
        if earlier.is_none() {
            self.tell_of_new_read();
        }
    }

    /// Notes what a search for `pattern` in `directory` has found, and how to repeat it.
    pub fn note_listing(
        &self,
        directory: &Path,
        pattern: &str,
        read_by: ReadBy,
        listing: impl FnOnce() -> Listing,
        list_again: impl Fn() -> Listing + Send + Sync + 'static,
    ) {
        if !self.is_on() {
            return;
        }
        let listing = listing();
        let key = (directory.to_owned(), pattern.to_owned());
        let mut reads = self.reads.lock();
        let earlier = reads.listings.remove(&key);
        let mut read_by = read_by;
        if let Some(earlier) = &earlier {
            read_by = read_by.max(earlier.read_by);
            for path in earlier.listing.files.symmetric_difference(&listing.files) {
                reads.changed_between_reads.insert(path.clone(), read_by);
            }
        }
        let read = ListingRead {
            listing,
            list_again: Arc::new(list_again),
            read_by,
        };
        reads.listings.insert(key, read);
        drop(reads);
        if earlier.is_none() {
            self.tell_of_new_read();
        }
    }

    /// Notes whether there is anything at a path, for a caller to whom its content is nothing.
    pub fn note_presence(&self, path: &Path, read_by: ReadBy) {
        let owned = path.to_owned();
        let look = move || Listing {
            files: owned.exists().then(|| owned.clone()).into_iter().collect(),
            // Whoever watches a directory also sees something appear under its name.
            directories: BTreeSet::from([owned.clone()]),
        };
        self.note_listing(path, "", read_by, look.clone(), look);
    }

    /// The paths in `directory` that are `wanted`, for the loader. `kind` tells such searches apart.
    pub fn list(
        &self,
        directory: &Path,
        kind: &str,
        wanted: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> io::Result<BTreeSet<PathBuf>> {
        let owned = directory.to_owned();
        let list = move || -> io::Result<BTreeSet<PathBuf>> {
            let mut files = BTreeSet::new();
            for entry in fs::read_dir(&owned)? {
                let path = entry?.path();
                if wanted(&path) {
                    files.insert(path);
                }
            }
            Ok(files)
        };
        let found = list();
        let directories = BTreeSet::from([directory.to_owned()]);
        let listing = Listing {
            files: found.as_ref().cloned().unwrap_or_default(),
            directories: directories.clone(),
        };
        let list_again = move || Listing {
            files: list().unwrap_or_default(),
            directories: directories.clone(),
        };
        self.note_listing(directory, kind, ReadBy::Loader, || listing, list_again);
        found
    }

    /// The files that were read or looked for.
    pub fn files(&self) -> Vec<PathBuf> {
        self.reads.lock().files.keys().cloned().collect()
    }

    /// What functions have read, but for the files that secrets name.
    pub fn answers(&self) -> Vec<FileAnswer> {
        let reads = self.reads.lock();
        let mut answers = Vec::new();
        for (path, read) in &reads.files {
            let fingerprint = match (read.read_by, read.content) {
                (ReadBy::Walk, Content::Digest(digest)) => digest.to_vec(),
                (ReadBy::Walk, Content::Missing) => Vec::new(),
                _ => continue,
            };
            answers.push(FileAnswer {
                path: path.clone(),
                search: None,
                fingerprint,
            });
        }
        for ((directory, pattern), read) in &reads.listings {
            if read.read_by != ReadBy::Walk {
                continue;
            }
            let mut fingerprint = Vec::new();
            for file in &read.listing.files {
                let name = file.strip_prefix(directory).unwrap_or(file);
                fingerprint.extend(name.as_os_str().as_encoded_bytes());
                fingerprint.push(0);
            }
            answers.push(FileAnswer {
                path: directory.clone(),
                search: Some(pattern.clone()),
                fingerprint,
            });
        }
        answers
    }

    /// The directories that were searched, with those that later checks have found below them.
    pub fn directories(&self) -> BTreeSet<PathBuf> {
        let reads = self.reads.lock();
        let listings = reads.listings.values();
        listings
            .flat_map(|read| read.listing.directories.iter().cloned())
            .collect()
    }

    /// Reads every file again, and returns those that differ, by path.
    pub fn changes(&self) -> Vec<FileChange> {
        self.compare(|path, _| Content::of(path))
    }

    /// Like [`ReadLog::changes`], but reads only the files whose size, time or inode differs.
    pub fn changes_by_stamp(&self) -> Vec<FileChange> {
        self.compare(|path, read| match read.stamp {
            Some(stamp) if Stamp::of(path) == Some(stamp) => read.content,
            _ => Content::of(path),
        })
    }

    fn compare(&self, content_now: impl Fn(&Path, &FileRead) -> Content) -> Vec<FileChange> {
        // A copy lets the walk go on noting its reads meanwhile.
        let reads = self.reads.lock().clone();
        let mut changes = BTreeMap::new();
        let mut add = |path: &PathBuf, kind, read_by, is_since_last_read| {
            let change = FileChange {
                path: path.clone(),
                kind,
                read_by,
                is_since_last_read,
            };
            changes.insert(path.clone(), change);
        };
        for (path, read_by) in &reads.changed_between_reads {
            add(path, FileChangeKind::Edited, *read_by, false);
        }
        for (path, read) in &reads.files {
            let kind = match (read.content, content_now(path, read)) {
                (then, now) if then == now => continue,
                (Content::Missing, _) => FileChangeKind::Added,
                (_, Content::Missing) => FileChangeKind::Removed,
                _ => FileChangeKind::Edited,
            };
            add(path, kind, read.read_by, true);
        }
        for (key, read) in &reads.listings {
            let now = (read.list_again)();
            for path in now.files.difference(&read.listing.files) {
                add(path, FileChangeKind::Added, read.read_by, true);
            }
            for path in read.listing.files.difference(&now.files) {
                add(path, FileChangeKind::Removed, read.read_by, true);
            }
            if let Some(kept) = self.reads.lock().listings.get_mut(key) {
                kept.listing.directories = now.directories;
            }
        }
        changes.into_values().collect()
    }
}

/// Whether it is a pipe, a device or a directory. To read one of those could block, or use it up.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

impl Content {
    fn of(path: &Path) -> Self {
        if is_special(path) {
            return Self::Unreadable;
        }
        digest(path).map_or_else(|error| Self::of_error(&error), Self::Digest)
    }

    fn of_error(error: &io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Missing,
            _ => Self::Unreadable,
        }
    }
}

fn digest(path: &Path) -> io::Result<[u8; 32]> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer) {
            Ok(0) => return Ok(hasher.finalize().into()),
            Ok(count) => hasher.update(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

impl Stamp {
    /// `None` if the file is missing, or too young for its stamp to prove anything.
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let age = chrono::Utc::now().timestamp() - metadata.ctime();
        (age > COARSEST_CLOCK_SECONDS).then(|| Self {
            file: (metadata.dev(), metadata.ino()),
            size: metadata.len(),
            changed_at: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::FileChangeKind::*;
    use super::*;

    fn changes(log: &ReadLog) -> Vec<(String, FileChangeKind, bool)> {
        assert_eq!(log.changes(), log.changes_by_stamp());
        let brief = |change: FileChange| {
            let name = change.path.file_name().unwrap().to_string_lossy();
            (name.into_owned(), change.kind, change.is_since_last_read)
        };
        log.changes().into_iter().map(brief).collect()
    }

    #[test]
    fn only_what_differs_from_the_read_is_a_change() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name: &str| dir.path().join(name);
        let write = |name: &str, text: &str| fs::write(path(name), text).unwrap();
        let log = ReadLog::default();
        log.restart();
        for name in ["edited", "gone.tf", "same", "twice"] {
            write(name, "one");
            log.read(&path(name)).unwrap();
        }
        log.note_file(&path("missing"), ReadBy::Walk);
        let is_configuration = |path: &Path| path.extension().is_some_and(|it| it == "tf");
        log.list(dir.path(), "tf", is_configuration).unwrap();
        assert_eq!(changes(&log), []);

        write("same", "one");
        for name in ["edited", "missing", "new.tf", "new.tf.swp", "twice"] {
            write(name, "two");
        }
        log.read(&path("twice")).unwrap();
        fs::remove_file(path("gone.tf")).unwrap();
        let expected = [
            ("edited", Edited, true),
            ("gone.tf", Removed, true),
            ("missing", Added, true),
            ("new.tf", Added, true),
            ("twice", Edited, false),
        ];
        let expected = expected.map(|(name, kind, is_since)| (name.to_owned(), kind, is_since));
        assert_eq!(changes(&log), expected);

        log.restart();
        assert_eq!(changes(&log), []);
    }
}
