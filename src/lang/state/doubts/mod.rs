//! Provider calls whose outcome a state does not hold.
//!
//! A call is *open* while the apply that made it runs, and *in doubt* once that apply has ended
//! without its answer. Both are part of the state, so they go wherever it does: to another machine,
//! into a saved plan, through a migration.

mod wording;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::addr;

/// A provider call that changes something outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// What is known of a call, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// It was among the next calls when the state was last stored, and may not have been made.
    Announced,
    /// It was about to be made, and no answer is recorded.
    Unanswered,
    /// The provider made an object, but another writer replaced the state before that was stored.
    Answered,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub address: addr::Object,
    pub operation: Operation,
    pub evidence: Evidence,
    /// The apply that the call belongs to.
    pub apply: String,
    /// The call's place in that apply's journal.
    pub entry: u64,
    /// For a create, the id of an object at the address that is not the one in doubt, as under
    /// `create_before_destroy`. It is empty if that object has no id.
    pub beside: Option<String>,
    /// For a create that was answered, the id of the object that it made, unless that is a secret.
    pub id: Option<String>,
    /// A plan has read the object since, so applying that plan settles an update or a delete.
    pub is_refreshed: bool,
}

/// The apply that stored a snapshot while it was still at work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UnfinishedApply {
    pub id: String,
    /// How many entries of its journal the snapshot includes.
    pub entries: u64,
    /// Whether the rest of its journal is in the store.
    pub has_stored_journal: bool,
    pub open_calls: BTreeMap<addr::Object, Doubt>,
    /// Calls that it may make before it stores another snapshot.
    pub next_calls: Vec<Doubt>,
}

/// An apply whose doubts a state has taken over. Copies of them elsewhere add nothing, which is how
/// a doubt that was dismissed on one machine stays dismissed on the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Accounted {
    pub apply: String,
    pub entries: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Doubts {
    pub(super) calls: BTreeMap<(addr::Object, Operation), Doubt>,
    /// The oldest first.
    pub(super) accounted: Vec<Accounted>,
    pub unfinished: Option<UnfinishedApply>,
}

/// How many applies without a remaining doubt are remembered.
const MOST_ACCOUNTED: usize = 32;

impl Doubts {
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// In address order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Doubt> {
        self.calls.values()
    }

    /// Removes the doubts that an operator has looked into, and returns them.
    pub fn dismiss(&mut self, is_dismissed: impl Fn(&Doubt) -> bool) -> Vec<Doubt> {
        let dismissed = self.calls.extract_if(.., |_, doubt| is_dismissed(doubt));
        dismissed.map(|(_, doubt)| doubt).collect()
    }

    /// Notes that a plan has read this object from its provider.
    pub fn mark_refreshed(&mut self, address: &addr::Object) {
        if self.is_empty() {
            return;
        }
        for operation in [Operation::Update, Operation::Delete] {
            if let Some(doubt) = self.calls.get_mut(&(address.clone(), operation)) {
                doubt.is_refreshed = true;
            }
        }
    }

    /// Whether these have taken over more of some apply's journal, which a serial does not show.
    pub fn knows_more_than(&self, other: &Doubts) -> bool {
        self.accounted
            .iter()
            .any(|known| !other.accounted.contains(known))
    }

    /// For a state whose only copy of its doubts is rewritten together with it.
    pub fn forget_accounted_applies(&mut self) {
        if self.is_empty() {
            self.accounted.clear();
        }
    }

    /// Adds a doubt, unless one with stronger evidence is there.
    pub fn insert(&mut self, doubt: Doubt) {
        let key = (doubt.address.clone(), doubt.operation);
        let known = self.calls.get(&key);
        if known.is_none_or(|known| known.evidence <= doubt.evidence) {
            self.calls.insert(key, doubt);
        }
    }

    pub(super) fn is_accounted(&self, doubt: &Doubt) -> bool {
        self.accounted
            .iter()
            .any(|known| known.apply == doubt.apply && doubt.entry < known.entries)
    }

    /// Notes that the state knows all that the first `entries` of an apply's journal say.
    pub fn account_for(&mut self, apply: &str, entries: u64) {
        match self.accounted.iter_mut().find(|known| known.apply == apply) {
            Some(known) => known.entries = known.entries.max(entries),
            None => self.accounted.push(Accounted {
                apply: apply.to_owned(),
                entries,
            }),
        }
        if self.accounted.len() > MOST_ACCOUNTED {
            let is_done = |known: &Accounted| self.iter().all(|doubt| doubt.apply != known.apply);
            if let Some(oldest) = self.accounted.iter().position(is_done) {
                self.accounted.remove(oldest);
            }
        }
    }
}
