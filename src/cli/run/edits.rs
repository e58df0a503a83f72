//! Deciding whether the files have overtaken a plan, and saying which of them did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_engine::Control;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::files::{hidden_beside, with_suffix};
use planwalk_lang::system::{Environment, FileChange, FileChangeKind, ReadBy};
use planwalk_ui::app::Decision;
use planwalk_ui::text::plural;

use super::background::stop_walk;
use super::file_watcher::FileWatcher;
use super::{DecisionSender, OutputHandle};
use crate::cli::failpoint::test_setting;

/// After a file has changed during this many plans in a row, it may be planning that writes it,
/// as a data source can. The next plan is left to finish, so that there is no endless loop.
const RESTARTS_FOR_A_WALK_READ: u32 = 4;
/// Configuration is seldom written by a data source, and often saved by a person.
const RESTARTS_FOR_A_LOADER_READ: u32 = 30;
/// More files than this are counted, not named.
const MAX_NAMED: usize = 2;

/// Follows the edits to what the last plan read. It finds none until it is started.
pub(super) struct Edits {
    shared: Arc<Mutex<Shared>>,
    watcher: Option<FileWatcher>,
}

/// What the watcher's thread needs too.
struct Shared {
    environment: Environment,
    phase: Phase,
    /// An edit has been found since the plan began to read.
    is_overtaken: bool,
    /// What was edited since the last plan that was shown.
    edited: BTreeMap<PathBuf, FileChange>,
    /// For each file, during how many plans in a row it has changed.
    restarts: BTreeMap<PathBuf, u32>,
    /// During how many plans in a row some file that a walk read has changed, each time perhaps another.
    restless_walks: u32,
    /// What this run writes again and again: the state, and the files that its options name.
    own_files: BTreeSet<PathBuf>,
    /// What this run has made once. That it appears is no edit, but a change to it is.
    created_files: BTreeSet<PathBuf>,
}

enum Phase {
    /// No plan is on show or being walked.
    Idle,
    Walking(Arc<Control>),
    /// A review or an error is on show.
    Showing,
    /// The error on show is that some files never come to rest.
    ShowingRestless,
}

/// How the files stand when a walk has ended.
pub(super) enum AfterWalk {
    Current,
    Overtaken,
    Restless(Box<Diagnostic>),
}

impl Edits {
    pub(super) fn new(environment: &Environment) -> Self {
        let shared = Shared {
            environment: environment.clone(),
            phase: Phase::Idle,
            is_overtaken: false,
            edited: BTreeMap::new(),
            restarts: BTreeMap::new(),
            restless_walks: 0,
            own_files: BTreeSet::new(),
            created_files: BTreeSet::new(),
        };
        Self {
            shared: Arc::new(Mutex::new(shared)),
            watcher: None,
        }
    }

    /// From now on an edit stops the walk, or wakes the command. A failure is told on the screen.
    pub(super) fn watch(&mut self, outputs: &OutputHandle, decisions: DecisionSender) {
        let environment = self.shared.lock().environment.clone();
        let shared = self.shared.clone();
        let check = move || shared.lock().react_to_event(&decisions);
        let outputs = outputs.clone();
        let tell = move |failure| outputs.send_to_screen(|app, _| app.cannot_watch(failure));
        let started = match test_setting(&environment, "PLANWALK_WATCH_FAILURE") {
            Some(failure) => Err(failure.to_owned()),
            None => FileWatcher::start(&environment, check, tell.clone()),
        };
        self.watcher = started.map_err(tell).ok();
    }

    /// Names a file that this run writes, with its backup and the hidden files beside it.
    pub(super) fn ignore(&self, path: &Path) {
        let mut shared = self.shared.lock();
        let path = shared.environment.path(path);
        shared.own_files.insert(in_real_directory(&path));
        shared.own_files.extend(path.canonicalize());
    }

    /// Names a file that this run is about to make.
    pub(super) fn expect_new(&self, path: &Path) {
        let mut shared = self.shared.lock();
        let path = in_real_directory(&shared.environment.path(path));
        shared.created_files.insert(path);
    }

    /// The files are about to be read again.
    pub(super) fn begin_reading(&self) {
        let mut shared = self.shared.lock();
        shared.phase = Phase::Idle;
        shared.is_overtaken = false;
        shared.environment.reads().restart();
    }

    /// An edit stops this walk, even one that was made while the lock was waited for.
    pub(super) fn begin_walk(&self, control: &Arc<Control>) {
        let mut shared = self.shared.lock();
        shared.phase = Phase::Walking(control.clone());
        let changes = shared.environment.reads().changes_by_stamp();
        if shared.take_note(changes) {
            control.drain();
        }
    }

    pub(super) fn end_walk(&self) -> AfterWalk {
        let mut shared = self.shared.lock();
        let mut changes = shared.environment.reads().changes_by_stamp();
        changes.retain(|change| !shared.is_own(change));
        let is_overtaken = shared.take_note(changes.clone());
        let mut restarts = BTreeMap::new();
        for change in &changes {
            let earlier = shared.restarts.get(&change.path).unwrap_or(&0);
            restarts.insert(change.path.clone(), earlier + 1);
        }
        shared.restarts = restarts;
        let is_restless = changes.iter().any(|it| it.read_by != ReadBy::Loader);
        shared.restless_walks = if is_restless {
            shared.restless_walks + 1
        } else {
            0
        };
        shared.phase = Phase::Idle;
        if is_overtaken {
            return AfterWalk::Overtaken;
        }
        // A file that the walk wrote and then read is as the plan has it.
        changes.retain(|change| change.is_since_last_read);
        if changes.is_empty() {
            return AfterWalk::Current;
        }
        shared.phase = Phase::ShowingRestless;
        let names = shared.describe(&changes);
        let detail = format!("{names} after it was read, during several plans in a row.");
        let error = Diagnostic::error("The files keep changing while the plan is made")
            .detail(detail)
            .help("If a data source writes the file, read it by an attribute of that data source.");
        AfterWalk::Restless(Box::new(error))
    }

    /// A review or an error is now on show.
    pub(super) fn begin_showing(&self) {
        let mut shared = self.shared.lock();
        if !matches!(shared.phase, Phase::ShowingRestless) {
            shared.phase = Phase::Showing;
        }
        let changes = shared.environment.reads().changes_by_stamp();
        shared.take_note(changes);
    }

    /// Whether an edit has been found already.
    pub(super) fn is_overtaken(&self) -> bool {
        self.shared.lock().is_overtaken
    }

    /// An apply begins, and what it writes is no edit.
    pub(super) fn stop(&self) {
        let mut shared = self.shared.lock();
        shared.phase = Phase::Idle;
        shared.is_overtaken = false;
        shared.environment.reads().stop();
    }

    /// Whether the plan or error on show is out of date. It reads the files, and needs no event.
    pub(super) fn check(&self) -> bool {
        let mut shared = self.shared.lock();
        if matches!(shared.phase, Phase::Idle) {
            return false;
        }
        let changes = shared.environment.reads().changes();
        shared.take_note(changes)
    }

    /// What was edited since [`Self::forget_edited`], as in `main.tf changed`.
    pub(super) fn description(&self) -> Option<String> {
        let shared = self.shared.lock();
        let changes: Vec<_> = shared.edited.values().cloned().collect();
        (!changes.is_empty()).then(|| shared.describe(&changes))
    }

    pub(super) fn forget_edited(&self) {
        self.shared.lock().edited.clear();
    }
}

impl Shared {
    fn react_to_event(&mut self, decisions: &DecisionSender) {
        // The comparison also finds the new directories to watch, so it is made in every phase.
        let changes = self.environment.reads().changes_by_stamp();
        if matches!(self.phase, Phase::Idle) || self.is_overtaken || !self.take_note(changes) {
            return;
        }
        match &self.phase {
            Phase::Walking(control) => stop_walk(control),
            _ => decisions.send(Decision::CheckFiles),
        }
    }

    /// Keeps those of the changes that are edits, and says whether the plan is overtaken.
    fn take_note(&mut self, changes: Vec<FileChange>) -> bool {
        for change in changes {
            let is_after_plan = matches!(self.phase, Phase::Showing) && change.is_since_last_read;
            let is_excused = self.is_restless(&change) && !is_after_plan;
            if is_excused || self.is_own(&change) {
                continue;
            }
            self.is_overtaken = true;
            let earlier = self.edited.get(&change.path);
            // A file that is new since the plan on show stays new, however often it is saved.
            let is_still_new = change.kind == FileChangeKind::Edited
                && earlier.is_some_and(|earlier| earlier.kind == FileChangeKind::Added);
            if !is_still_new {
                self.edited.insert(change.path.clone(), change);
            }
        }
        self.is_overtaken
    }

    fn is_restless(&self, change: &FileChange) -> bool {
        if change.read_by == ReadBy::Loader {
            return self.restarts.get(&change.path) >= Some(&RESTARTS_FOR_A_LOADER_READ);
        }
        self.restless_walks >= RESTARTS_FOR_A_WALK_READ
    }

    fn is_own(&self, change: &FileChange) -> bool {
        let path = in_real_directory(&change.path);
        let is_hidden_beside = |own: &PathBuf| {
            let start = hidden_beside(own, ".");
            (path.as_os_str().as_encoded_bytes()).starts_with(start.as_os_str().as_encoded_bytes())
        };
        let is_written_with = |own: &PathBuf| {
            path == *own || path == with_suffix(own, ".backup") || is_hidden_beside(own)
        };
        self.own_files.iter().any(is_written_with)
            || (change.kind == FileChangeKind::Added && self.created_files.contains(&path))
    }

    fn describe(&self, changes: &[FileChange]) -> String {
        let name = |change: &FileChange| match change.read_by {
            ReadBy::WalkWithSecret => "A file with a secret name".to_owned(),
            _ => self.environment.relative(&change.path),
        };
        match changes {
            [only] => match only.kind {
                FileChangeKind::Added => format!("{} was added", name(only)),
                FileChangeKind::Edited => format!("{} changed", name(only)),
                FileChangeKind::Removed => format!("{} was removed", name(only)),
            },
            [first, rest @ ..] if changes.len() > MAX_NAMED => {
                let others = plural(rest.len(), "other file");
                format!("{} and {others} changed", name(first))
            }
            _ => {
                let names: Vec<_> = changes.iter().map(name).collect();
                format!("{} changed", names.join(" and "))
            }
        }
    }
}

/// One spelling for a file that may not exist, however its directory was reached.
fn in_real_directory(path: &Path) -> PathBuf {
    match (path.parent().map(Path::canonicalize), path.file_name()) {
        (Some(Ok(directory)), Some(name)) => directory.join(name),
        _ => path.to_owned(),
    }
}
