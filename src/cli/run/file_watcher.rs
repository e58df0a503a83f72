//! Being told by the operating system that something which a plan read may have changed.
//!
//! Directories are watched rather than files, because editors and Git save by replacing a file.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use notify::{EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use planwalk_lang::system::Environment;

/// A save is several events, and for a moment the file may be empty or missing.
const QUIET: Duration = Duration::from_millis(60);
/// How long a stream of events can put off the check.
const LONGEST_BURST: Duration = Duration::from_millis(400);
/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

enum Message {
    Event(notify::Result<notify::Event>),
    NewRead,
    Stop,
}

/// Watches whatever the environment's log of reads holds, until it is dropped.
pub(super) struct FileWatcher {
    queue: Sender<Message>,
}

struct Watching {
    environment: Environment,
    watcher: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    /// Every directory entry on the way to something that was read.
    entries: BTreeSet<PathBuf>,
    /// The directories in which any new name may matter.
    searched: BTreeSet<PathBuf>,
    on_failure: Box<dyn Fn(String) + Send>,
}

impl FileWatcher {
    /// Both functions are called on another thread. `check` may be called when nothing has changed.
    pub(super) fn start(
        environment: &Environment,
        check: impl Fn() + Send + 'static,
        on_failure: impl Fn(String) + Send + 'static,
    ) -> Result<Self, String> {
        let (queue, messages) = mpsc::channel();
        let events = queue.clone();
        // Reading a file must be no event, or each check would cause the next.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let handler = move |event| _ = events.send(Message::Event(event));
        let watching = Watching {
            environment: environment.clone(),
            watcher: RecommendedWatcher::new(handler, config).map_err(describe)?,
            watched: BTreeSet::new(),
            entries: BTreeSet::new(),
            searched: BTreeSet::new(),
            on_failure: Box::new(on_failure),
        };
        thread::Builder::new()
            .name("file watcher".into())
            .spawn(move || watching.serve(&messages, &check))
            .map_err(|error| error.to_string())?;
        let reads = queue.clone();
        (environment.reads()).on_new_read(move || _ = reads.send(Message::NewRead));
        _ = queue.send(Message::NewRead);
        Ok(Self { queue })
    }
}

impl Drop for FileWatcher {
    fn drop(&mut self) {
        _ = self.queue.send(Message::Stop);
    }
}

impl Watching {
    fn serve(mut self, messages: &Receiver<Message>, check: &dyn Fn()) {
        while self.wait_for_burst(messages) {
            // Checking after the watches are set leaves no moment in which an edit is missed.
            // A check can find new directories, which need watches and a check in turn.
            self.update_watches();
            check();
            while self.update_watches() {
                check();
            }
        }
    }

    /// Waits until something that matters has happened, and has ended. False means stop.
    fn wait_for_burst(&mut self, messages: &Receiver<Message>) -> bool {
        let mut burst: Option<(Instant, Instant)> = None;
        loop {
            let message = match burst {
                None => messages.recv().map_err(RecvTimeoutError::from),
                Some((first, last)) => {
                    let end = (last + QUIET).min(first + LONGEST_BURST);
                    match end.checked_duration_since(Instant::now()) {
                        Some(left) => messages.recv_timeout(left),
                        None => return true,
                    }
                }
            };
            let matters = match message {
                Ok(Message::NewRead) => true,
                Ok(Message::Event(Ok(event))) => self.take_event(&event),
                Ok(Message::Event(Err(error))) => {
                    self.fail(error);
                    false
                }
                Err(RecvTimeoutError::Timeout) => return true,
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return false,
            };
            if matters {
                let now = Instant::now();
                burst = Some((burst.map_or(now, |(first, _)| first), now));
            }
        }
    }

    /// Says whether the event can concern what was read.
    fn take_event(&mut self, event: &notify::Event) -> bool {
        if event.need_rescan() {
            self.forget_watches(Path::new("/"));
            return true;
        }
        let is_about_names = match event.kind {
            EventKind::Modify(kind) => matches!(kind, notify::event::ModifyKind::Name(_)),
            _ => true,
        };
        let mut matters = false;
        for path in &event.paths {
            let is_on_the_way = self.entries.contains(path);
            if is_on_the_way && is_about_names {
                // A watch follows its directory, so one that was replaced needs a new watch.
                self.forget_watches(path);
            }
            let is_searched = path.parent().is_some_and(|it| self.searched.contains(it));
            matters |= is_on_the_way || (is_searched && is_about_names);
        }
        matters
    }

    fn forget_watches(&mut self, under: &Path) {
        let watcher = &mut self.watcher;
        self.watched.retain(|directory| {
            let is_under = directory.starts_with(under);
            if is_under {
                // This fails if the watch has ended with its directory.
                _ = watcher.unwatch(directory);
            }
            !is_under
        });
    }

    /// Watches what the log now holds, and says whether that took a new watch.
    fn update_watches(&mut self) -> bool {
        let reads = self.environment.reads();
        let mut route = Route::default();
        let mut searched = BTreeSet::new();
        for file in reads.files() {
            route.follow(&file);
        }
        for directory in reads.directories() {
            searched.extend(route.follow(&directory).filter(|real| real.is_dir()));
        }
        let wanted = &route.directories | &searched;
        self.entries = route.entries;
        self.searched = searched;
        for directory in self.watched.difference(&wanted) {
            _ = self.watcher.unwatch(directory);
        }
        let mut has_new = false;
        for directory in &wanted - &self.watched {
            has_new = true;
            if let Err(error) = self.watcher.watch(&directory, RecursiveMode::NonRecursive) {
                self.fail(error);
            }
        }
        self.watched = wanted;
        has_new
    }

    fn fail(&self, error: notify::Error) {
        let is_harmless = match &error.kind {
            // The directory has just gone, which the check that follows will find.
            notify::ErrorKind::PathNotFound | notify::ErrorKind::WatchNotFound => true,
            notify::ErrorKind::Io(cause) if cause.kind() == ErrorKind::NotFound => true,
            // The project file is looked for in directories such as `/home`, which few may list.
            notify::ErrorKind::Io(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                let dir = self.environment.dir();
                error.paths.iter().all(|path| dir.starts_with(path))
            }
            _ => false,
        };
        if !is_harmless {
            (self.on_failure)(describe(error));
        }
    }
}

fn describe(error: notify::Error) -> String {
    match error.kind {
        notify::ErrorKind::MaxFilesWatch => "the system's limit on watches is reached".to_owned(),
        _ => error.to_string(),
    }
}

/// The real places that paths lead through.
#[derive(Default)]
struct Route {
    entries: BTreeSet<PathBuf>,
    /// Those that hold a link, the end of a path, or the first part of it that is missing.
    directories: BTreeSet<PathBuf>,
}

impl Route {
    /// Returns where the path ends, if it exists.
    fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let mut real = PathBuf::new();
        let mut rest = path.to_owned();
        let mut links = 0;
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else {
                self.directories.extend(real.parent().map(Path::to_owned));
                return Some(real);
            };
            let mut after = parts.as_path().to_owned();
            match part {
                Component::Normal(name) => {
                    let entry = real.join(name);
                    self.entries.insert(entry.clone());
                    match fs::read_link(&entry) {
                        // The system's answer for an entry that exists and is no link.
                        Err(error) if error.kind() == ErrorKind::InvalidInput => real = entry,
                        Ok(target) if links < MAX_LINKS => {
                            self.directories.insert(real.clone());
                            after = target.join(after);
                            links += 1;
                        }
                        _ => {
                            self.directories.insert(real);
                            return None;
                        }
                    }
                }
                Component::ParentDir => _ = real.pop(),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => real.push(part),
            }
            rest = after;
        }
    }
}
