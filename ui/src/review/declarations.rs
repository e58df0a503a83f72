//! Resource blocks and the dependencies between them.

use std::collections::{HashMap, HashSet};

use super::{Effect, EntryId, Review, address};
use crate::document::{Insight, Location, ResourceChange};

pub(super) struct Declaration {
    pub address: String,
    pub location: Option<Location>,
    pub arguments: Option<Vec<String>>,
    pub dependencies: Vec<usize>,
    pub dependents: Vec<usize>,
    /// The longest chain of dependencies below it.
    pub depth: usize,
    pub entries: Vec<EntryId>,
}

#[derive(Default)]
pub(super) struct Declarations {
    all: Vec<Declaration>,
    by_address: HashMap<String, usize>,
}

impl Declarations {
    /// Also gives the declaration of each change.
    pub fn new(changes: &[ResourceChange], insight: &Insight) -> (Self, Vec<usize>) {
        let mut this = Self::default();
        for (address, declared) in &insight.declarations {
            let at = this.intern(address);
            this.all[at].location = declared.location.clone();
            this.all[at].arguments = declared.arguments.clone();
            for dependency in &declared.dependencies {
                let dependency = this.intern(dependency);
                if dependency != at {
                    this.all[at].dependencies.push(dependency);
                    this.all[dependency].dependents.push(at);
                }
            }
        }
        let mut declared_by = Vec::with_capacity(changes.len());
        let siblings = |a: &ResourceChange, b: &ResourceChange| {
            (&a.name, &a.type_name, a.mode, &a.module_address)
                == (&b.name, &b.type_name, b.mode, &b.module_address)
                && !a.name.is_empty()
        };
        for run in changes.chunk_by(siblings) {
            let at = this.intern(&address::declaration(&run[0].address));
            this.all[at]
                .entries
                .extend(declared_by.len()..declared_by.len() + run.len());
            declared_by.extend(run.iter().map(|_| at));
        }
        this.measure_depths();
        (this, declared_by)
    }

    fn intern(&mut self, address: &str) -> usize {
        if let Some(at) = self.find(address) {
            return at;
        }
        self.by_address.insert(address.to_owned(), self.all.len());
        self.all.push(Declaration {
            address: address.to_owned(),
            location: None,
            arguments: None,
            dependencies: Vec::new(),
            dependents: Vec::new(),
            depth: 0,
            entries: Vec::new(),
        });
        self.all.len() - 1
    }

    /// Blocks in a cycle, which modules with keys can form, keep the depth reached so far.
    fn measure_depths(&mut self) {
        let mut waiting: Vec<_> = self.all.iter().map(|d| d.dependencies.len()).collect();
        let mut ready: Vec<_> = (0..waiting.len()).filter(|at| waiting[*at] == 0).collect();
        while let Some(at) = ready.pop() {
            for dependent in self.all[at].dependents.clone() {
                self.all[dependent].depth = self.all[dependent].depth.max(self.all[at].depth + 1);
                waiting[dependent] -= 1;
                ready.extend((waiting[dependent] == 0).then_some(dependent));
            }
        }
    }

    pub fn get(&self, at: usize) -> &Declaration {
        &self.all[at]
    }

    pub fn find(&self, address: &str) -> Option<usize> {
        self.by_address.get(address).copied()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Everything reached from `starts` by one or more steps.
    fn reach(&self, starts: HashSet<usize>, next: fn(&Declaration) -> &[usize]) -> Vec<usize> {
        let mut pending: Vec<_> = starts.into_iter().collect();
        let mut seen = HashSet::new();
        while let Some(at) = pending.pop() {
            pending.extend(
                next(&self.all[at])
                    .iter()
                    .filter(|other| seen.insert(**other)),
            );
        }
        seen.into_iter().collect()
    }
}

impl Review {
    /// The other changes that go with `skipped`: those that build on it, and the destroys of
    /// whatever an object that now stays is standing on.
    pub fn held_back_by(&self, skipped: &[EntryId]) -> Vec<EntryId> {
        let destroys = |id: &EntryId| self.entries[*id].effect == Effect::Destroy;
        let (drops, puts): (Vec<_>, Vec<_>) = skipped.iter().copied().partition(destroys);
        let mut held = self.reached(&puts, |declaration| &declaration.dependents);
        let beneath = self.reached(&drops, |declaration| &declaration.dependencies);
        held.extend(beneath.into_iter().filter(destroys));
        without(held, skipped)
    }

    /// The other changes that `kept` cannot do without.
    pub fn needed_by(&self, kept: &[EntryId]) -> Vec<EntryId> {
        without(
            self.reached(kept, |declaration| &declaration.dependencies),
            kept,
        )
    }

    fn reached(&self, from: &[EntryId], next: fn(&Declaration) -> &[usize]) -> Vec<EntryId> {
        let starts = from
            .iter()
            .map(|id| self.entries[*id].declaration)
            .collect();
        let reached = self.declarations.reach(starts, next).into_iter();
        let entries = reached
            .flat_map(|at| &self.declarations.get(at).entries)
            .copied();
        entries
            .filter(|id| self.entries[*id].effect.is_planned())
            .collect()
    }
}

fn without(mut ids: Vec<EntryId>, unwanted: &[EntryId]) -> Vec<EntryId> {
    let unwanted: HashSet<_> = unwanted.iter().collect();
    ids.retain(|id| !unwanted.contains(id));
    ids.sort_unstable();
    ids.dedup();
    ids
}
