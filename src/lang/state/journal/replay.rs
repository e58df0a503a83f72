//! Reads a journal back, and applies it to the snapshot that it continues.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entry::{Entry, verify};
use super::{Base, Header, Snapshot, VERSION};
use crate::addr::{self, DeposedKey, ProviderConfig, ResourceInstance};
use crate::diag::Diagnostic;
use crate::state::format::Reader;
use crate::state::{Object, Operation, State, decode, encode};

/// Provider calls that were announced and whose result was never recorded.
pub type Doubts = BTreeMap<addr::Object, Operation>;

/// The whole lines of a journal, up to the first one that is not.
#[derive(Default)]
pub struct Journal {
    base: Option<Base>,
    /// One for each entry; `None` where it does not change the state.
    changes: Vec<Option<Change>>,
    snapshots: Vec<Snapshot>,
    pub doubts: Doubts,
    /// Whether whole lines follow a broken one. A crash alone breaks only the last.
    pub damaged: bool,
}

enum Change {
    State(State),
    Object(addr::Object, ProviderConfig, Option<Arc<Object>>),
    Depose(ResourceInstance, DeposedKey),
    /// Part of version 1, though no apply writes it.
    Restore(ResourceInstance, DeposedKey),
}

pub enum Replay {
    /// The stored state already holds all that the journal does.
    Nothing,
    /// The stored state, with its own lineage and serial, brought up to date.
    Recovered(State),
    /// The journal continues some other snapshot.
    Foreign,
}

impl Journal {
    pub fn read(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').map(verify);
        let mut journal = Journal::default();
        if let Some(Some(header)) = lines.next() {
            journal.base = read_header(header)?;
            let mut reader = Reader::default();
            for line in lines.by_ref().map_while(|line| line) {
                let change = journal.entry(line, &mut reader).map_err(|reason| {
                    Diagnostic::error("The state journal is damaged").detail(format!(
                        "Line {} cannot be read: {reason}.",
                        journal.changes.len() + 2
                    ))
                })?;
                journal.changes.push(change);
            }
        }
        journal.damaged = lines.any(|line| line.is_some());
        Ok(journal)
    }

    fn entry<'a>(
        &mut self,
        line: &'a str,
        reader: &mut Reader<'a>,
    ) -> Result<Option<Change>, String> {
        let instance = |text: String| {
            text.parse::<ResourceInstance>()
                .map_err(|error| error.to_string())
        };
        Ok(
            match serde_json::from_str(line).map_err(|error| error.to_string())? {
                Entry::State(state) => Some(Change::State(
                    decode(state.get().as_bytes()).map_err(|error| error.to_string())?,
                )),
                Entry::Intent {
                    address,
                    deposed,
                    operation,
                } => {
                    self.doubts.insert(
                        addr::Object {
                            instance: instance(address)?,
                            deposed,
                        },
                        operation,
                    );
                    None
                }
                Entry::Result {
                    address,
                    deposed,
                    provider,
                    object,
                } => {
                    let address = addr::Object {
                        instance: instance(address)?,
                        deposed,
                    };
                    let object = object.map(|object| reader.object(*object)).transpose()?;
                    self.doubts.remove(&address);
                    Some(Change::Object(
                        address,
                        reader.provider(provider)?,
                        object.map(Arc::new),
                    ))
                }
                Entry::Depose { address, deposed } => {
                    Some(Change::Depose(instance(address)?, deposed))
                }
                Entry::Restore { address, deposed } => {
                    Some(Change::Restore(instance(address)?, deposed))
                }
                Entry::Snapshot(snapshot) => {
                    self.snapshots.push(snapshot);
                    None
                }
            },
        )
    }

    /// The objects whose last entry leaves them existing.
    pub fn objects(&self) -> BTreeMap<&addr::Object, &Arc<Object>> {
        let mut objects = BTreeMap::new();
        for change in self.changes.iter().flatten() {
            match change {
                Change::Object(address, _, Some(object)) => drop(objects.insert(address, object)),
                Change::Object(address, _, None) => drop(objects.remove(address)),
                _ => {}
            }
        }
        objects
    }

    pub fn replay(&self, stored: Option<&State>) -> Replay {
        let included = self.entries_included_in(stored);
        let mut changes = self
            .changes
            .iter()
            .skip(included.unwrap_or(0))
            .flatten()
            .peekable();
        if changes.peek().is_none() {
            return Replay::Nothing;
        }
        let mut state = stored.cloned().unwrap_or_default();
        for change in changes {
            match change {
                // A first state keeps the lineage that it had in `errored.tfstate`, so that it can be pushed.
                Change::State(whole) if stored.is_none() => {
                    state = State {
                        serial: 0,
                        ..whole.clone()
                    }
                }
                Change::State(whole) => {
                    state = State {
                        lineage: state.lineage,
                        serial: state.serial,
                        ..whole.clone()
                    };
                }
                Change::Object(address, provider, object) => {
                    state.set_object(address, provider, object.clone())
                }
                Change::Depose(address, key) => state.depose(address, key),
                Change::Restore(address, key) => state.restore(address, key),
            }
        }
        // Even a foreign journal is tried on a copy. An interrupted recovery leaves a journal that
        // looks foreign, though the stored state already holds all of it.
        if stored.is_some_and(|stored| stored.same_content(&state)) {
            Replay::Nothing
        } else if included.is_some() {
            Replay::Recovered(state)
        } else {
            Replay::Foreign
        }
    }

    fn entries_included_in(&self, stored: Option<&State>) -> Option<usize> {
        if self.base == stored.map(Base::of) {
            return Some(0);
        }
        let stored = stored?;
        let base = Base::of(stored);
        let checksum = crc32fast::hash(&encode(stored));
        let snapshot = self
            .snapshots
            .iter()
            .rfind(|snapshot| snapshot.base == base && snapshot.checksum == checksum)?;
        usize::try_from(snapshot.includes).ok()
    }
}

fn read_header(line: &str) -> Result<Option<Base>, Diagnostic> {
    match serde_json::from_str::<Header>(line) {
        Ok(header) if header.planwalk_journal == VERSION => Ok(header.base),
        _ => Err(Diagnostic::error("The state journal has another format version")
            .detail(format!("This planwalk reads version {VERSION}."))
            .help("Run `planwalk plan` with the release that wrote it, which stores what it holds.")),
    }
}
