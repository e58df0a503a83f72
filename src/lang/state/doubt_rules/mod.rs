//! How a doubt arises, and what settles it.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Doubt, Evidence, Object, Operation, State};
use crate::addr::{self, DeposedKey, ProviderConfig, ResourceInstance};

impl State {
    /// A call that `apply` makes on this state.
    pub fn call(
        &self,
        apply: &str,
        entry: u64,
        address: &addr::Object,
        operation: Operation,
    ) -> Doubt {
        Doubt {
            address: address.clone(),
            operation,
            evidence: Evidence::Unanswered,
            apply: apply.to_owned(),
            entry,
            beside: match operation {
                Operation::Create => self.id_at(address),
                Operation::Update | Operation::Delete => None,
            },
            id: None,
            is_refreshed: false,
        }
    }

    /// Stores or removes an object, as an apply reports it. `answered` is the call that this ends.
    pub fn record_result(
        &mut self,
        address: &addr::Object,
        provider: &ProviderConfig,
        object: Option<Arc<Object>>,
        answered: Option<Operation>,
    ) {
        self.set_object(address, provider, object);
        if self.doubts.is_empty() {
            return;
        }
        if matches!(answered, Some(Operation::Update | Operation::Delete)) {
            self.keep_doubt_beside(address);
        }
        self.settle_doubts_about(address);
    }

    /// Notes that the object at `address` is still the old one, even if its id has changed.
    pub fn keep_doubt_beside(&mut self, address: &addr::Object) {
        if self.doubts.is_empty() {
            return;
        }
        let present = self.id_at(address);
        let key = (address.clone(), Operation::Create);
        if let Some(doubt) = self.doubts.calls.get_mut(&key)
            && doubt.beside.is_some()
        {
            doubt.beside = present;
        }
    }

    /// Like [`State::depose`], for an apply.
    pub fn record_depose(&mut self, address: &ResourceInstance, key: &DeposedKey) {
        self.depose(address, key);
        if !self.doubts.is_empty() {
            self.settle_doubts_about(&address.current());
        }
    }

    /// Drops the doubts that the objects now settle. Call it after any edit.
    pub fn settle_doubts(&mut self) {
        for mut doubt in std::mem::take(&mut self.doubts.calls).into_values() {
            if !self.settles(&mut doubt) {
                self.doubts.insert(doubt);
            }
        }
    }

    fn settle_doubts_about(&mut self, address: &addr::Object) {
        for operation in [Operation::Create, Operation::Update, Operation::Delete] {
            if let Some(mut doubt) = self.doubts.calls.remove(&(address.clone(), operation))
                && !self.settles(&mut doubt)
            {
                self.doubts.insert(doubt);
            }
        }
    }

    /// A create is settled by a new object at its address, made or imported. An update or a delete
    /// is settled by a refresh, or once the state no longer has the object.
    fn settles(&self, doubt: &mut Doubt) -> bool {
        let present = self.id_at(&doubt.address);
        if doubt.operation != Operation::Create {
            return doubt.is_refreshed || present.is_none();
        }
        if present.is_none() {
            // Whatever comes to the address next is new, even if it has the old object's id.
            doubt.beside = None;
        }
        present != doubt.beside
    }

    /// Takes over the doubts that are new to this state. It returns the creates among them that an
    /// object in the state has settled already.
    pub fn adopt_doubts(&mut self, doubts: impl IntoIterator<Item = Doubt>) -> Vec<Doubt> {
        let mut settled = Vec::new();
        let mut applies = BTreeMap::new();
        for mut doubt in doubts {
            if self.doubts.is_accounted(&doubt) {
                continue;
            }
            if self.settles(&mut doubt) {
                if doubt.operation == Operation::Create {
                    settled.push(doubt);
                }
                continue;
            }
            let entries: &mut u64 = applies.entry(doubt.apply.clone()).or_default();
            *entries = doubt.entry.saturating_add(1).max(*entries);
            self.doubts.insert(doubt);
        }
        for (apply, entries) in applies {
            self.doubts.account_for(&apply, entries);
        }
        settled
    }

    /// Puts the calls of the unfinished apply in doubt, because no answer will come.
    pub fn end_unfinished_apply(&mut self) {
        if let Some(apply) = self.doubts.unfinished.take() {
            self.adopt_doubts(apply.open_calls.into_values().chain(apply.next_calls));
        }
    }

    /// Lets doubts follow the objects that have just moved, each from the first address to the second.
    pub fn move_doubts<'a>(
        &mut self,
        moves: impl IntoIterator<Item = (&'a ResourceInstance, &'a ResourceInstance)>,
    ) {
        if self.doubts.is_empty() {
            return;
        }
        let destinations: BTreeMap<_, _> = moves.into_iter().collect();
        let arrivals: BTreeSet<_> = destinations.values().copied().collect();
        for mut doubt in std::mem::take(&mut self.doubts.calls).into_values() {
            if let Some(to) = destinations.get(&doubt.address.instance) {
                doubt.address.instance = (*to).clone();
            } else if doubt.operation == Operation::Create
                && arrivals.contains(&doubt.address.instance)
            {
                // An object that was merely renamed says nothing about the one in doubt.
                doubt.beside = self.id_at(&doubt.address);
            }
            self.doubts.insert(doubt);
        }
    }

    /// `None` if there is no object, and empty if it has no id.
    pub(super) fn id_at(&self, address: &addr::Object) -> Option<String> {
        Some(self.object(address)?.id().unwrap_or_default())
    }
}
