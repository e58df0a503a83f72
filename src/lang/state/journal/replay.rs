//! Applies a journal to the snapshot that it continues.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::read::Record;
use super::{Base, Journal};
use crate::addr;
use crate::state::format::checksum_without_own_keys;
use crate::state::{Doubt, Evidence, Object, Operation, State, encode};

/// What a journal had to add to a state, besides doubts.
#[derive(Default)]
pub struct Replay {
    /// It held changes that the stored state lacked, and they were made.
    pub is_recovered: bool,
    /// It holds changes, but continues some other snapshot.
    pub is_foreign: bool,
    /// The objects that a foreign journal has, and the state lacks.
    pub missing: BTreeSet<addr::Object>,
    /// Creates that were in doubt, at whose addresses another tool has since stored an object.
    pub made_again: Vec<Doubt>,
}

/// What the entries of a journal say about its calls.
#[derive(Default)]
struct Calls {
    open: BTreeMap<addr::Object, Doubt>,
    /// The objects that it created and did not destroy.
    created: BTreeMap<addr::Object, (Doubt, Arc<Object>)>,
}

impl Journal {
    /// Brings `state` up to date. It starts as a copy of `stored`, and keeps its lineage and serial.
    pub fn replay(&self, stored: Option<&State>, state: &mut State) -> Replay {
        let included = self.entries_included_in(stored);
        if included.is_some_and(|included| included > self.end()) {
            // A later snapshot has overtaken this journal.
            state.adopt_doubts(self.header.doubts.iter().cloned());
            return Replay::default();
        }
        // Even a foreign journal is tried on a copy. An interrupted recovery leaves a journal that
        // looks foreign, though the stored state already holds all of it.
        let mut replayed = state.clone();
        let calls = self.apply_to(&mut replayed, included);
        let has_changes = !replayed.same_objects(state);
        let mut doubts = self.header.doubts.clone();
        doubts.extend(calls.open.into_values());
        let mut replay = Replay::default();
        if included.is_some() {
            replay.is_recovered = has_changes;
            *state = replayed;
            self.take_over_from_snapshot(state);
            state.adopt_doubts(doubts);
            return replay;
        }
        replay.is_foreign = has_changes;
        for record in &self.records {
            if let Record::Result(address, ..) = record
                && let Some(id) = replayed.id_at(address)
                && state.id_at(address) != Some(id)
            {
                replay.missing.insert(address.clone());
            }
        }
        for (mut doubt, object) in calls.created.into_values() {
            let present = state.id_at(&doubt.address);
            if has_changes && present != Some(object.id().unwrap_or_default()) {
                doubt.evidence = Evidence::Answered;
                doubt.beside = present;
                doubt.id = object.public_id();
                doubts.push(doubt);
            }
        }
        replay.made_again = state.adopt_doubts(doubts);
        replay
    }

    /// The journal knows better than its apply's last snapshot which calls are open.
    fn take_over_from_snapshot(&self, state: &mut State) {
        let Some(apply) = &mut state.doubts.unfinished else {
            return;
        };
        if apply.id != self.header.apply {
            return;
        }
        apply.open_calls.clear();
        // Only the apply's own file, which has every entry, can tell that a call was never made.
        if self.header.first_entry == 0 && !self.damaged {
            apply.next_calls.clear();
        }
    }

    /// Makes the changes of the entries that follow the first `included`, or else of all.
    fn apply_to(&self, state: &mut State, included: Option<u64>) -> Calls {
        let mut calls = Calls::default();
        for call in &self.header.open_calls {
            calls.open.insert(call.address.clone(), call.clone());
        }
        for (offset, record) in self.records.iter().enumerate() {
            let entry = self.header.first_entry.saturating_add(offset as u64);
            let is_new = entry >= included.unwrap_or(0);
            match record {
                Record::Intent {
                    address,
                    operation,
                    beside,
                } => {
                    let mut call = state.call(&self.header.apply, entry, address, *operation);
                    // Version 1 does not say what was at the address, but its own base does.
                    if beside.is_some() || included.is_none() || !is_new {
                        call.beside = beside.clone();
                    }
                    calls.open.insert(address.clone(), call);
                }
                Record::Withdraw(address) => drop(calls.open.remove(address)),
                Record::Result(address, provider, object) => {
                    let answered = calls.answer(entry, address, object.as_ref());
                    if is_new {
                        state.record_result(address, provider, object.clone(), answered);
                    }
                }
                Record::Depose(address, key) => {
                    if let Some(call) = calls.open.get_mut(&address.current()) {
                        call.beside = None;
                    }
                    if is_new {
                        state.record_depose(address, key);
                    }
                }
                Record::Restore(address, key) if is_new => state.restore(address, key),
                Record::State(whole) if is_new => replace_content(state, whole),
                Record::Restore(..) | Record::State(_) | Record::Snapshot(_) => {}
            }
        }
        calls
    }

    fn entries_included_in(&self, stored: Option<&State>) -> Option<u64> {
        if let Some(apply) = stored.and_then(|stored| stored.doubts.unfinished.as_ref())
            && apply.id == self.header.apply
        {
            return Some(apply.entries).filter(|entries| *entries >= self.header.first_entry);
        }
        if self.header.base == stored.map(Base::of) {
            return Some(self.header.first_entry);
        }
        let stored = stored?;
        let base = Base::of(stored);
        let mut checksum = None;
        for record in self.records.iter().rev() {
            if let Record::Snapshot(snapshot) = record
                && snapshot.base == base
                && snapshot.checksum
                    == *checksum.get_or_insert_with(|| checksum_without_own_keys(&encode(stored)))
            {
                return Some(snapshot.includes);
            }
        }
        None
    }
}

impl Calls {
    /// Notes a result, and returns the operation of the call that it answers.
    fn answer(
        &mut self,
        entry: u64,
        address: &addr::Object,
        object: Option<&Arc<Object>>,
    ) -> Option<Operation> {
        if object.is_none() {
            self.created.remove(address);
        }
        let call = self.open.remove(address)?;
        let operation = call.operation;
        // A replacement that fails records the old object again.
        if let Some(object) = object
            && operation == Operation::Create
            && call.beside != Some(object.id().unwrap_or_default())
        {
            // Whoever has accounted for the intent alone does not know of this object.
            let call = Doubt { entry, ..call };
            self.created.insert(address.clone(), (call, object.clone()));
        }
        Some(operation)
    }
}

fn replace_content(state: &mut State, whole: &State) {
    let earlier = std::mem::replace(state, whole.clone());
    state.serial = earlier.serial;
    // A first state keeps the lineage that it had in `errored.tfstate`, so that it can be pushed.
    if !earlier.lineage.is_empty() {
        state.lineage = earlier.lineage;
    }
}
