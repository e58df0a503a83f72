//! Resource blocks and the dependencies between them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Effect, EntryId, Review, address};
use crate::document::{Location, PlanExtension, ResourceChange};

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
    pub fn new(changes: &[ResourceChange], extension: &PlanExtension) -> (Self, Vec<usize>) {
        let mut this = Self::default();
        for (address, declared) in &extension.declarations {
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
}

impl Review {
    /// The other changes that go with `skipped`, by the engine's two rules. Whatever depends on
    /// an instance that is left out is left out. Nothing that a remaining object stands on is
    /// destroyed or replaced, which leaves out more.
    pub fn held_back_by(&self, skipped: &[EntryId]) -> Vec<EntryId> {
        let having = |ids: &[EntryId], test: fn(Effect) -> bool| -> Vec<EntryId> {
            ids.iter()
                .copied()
                .filter(|id| test(self.entries[*id].effect))
                .collect()
        };
        let mut excluded = skipped.to_vec();
        loop {
            let configured = having(&excluded, |effect| effect != Effect::Destroy);
            let mut left_out = self.reached(&configured, |declaration| &declaration.dependents);
            left_out.extend(&excluded);
            let standing = having(&left_out, |effect| {
                !matches!(effect, Effect::Create | Effect::Read)
            });
            let beneath = self.reached(&standing, |declaration| &declaration.dependencies);
            let more = without(having(&beneath, Effect::destroys), &left_out);
            if more.is_empty() {
                return without(having(&left_out, Effect::is_planned), skipped);
            }
            excluded.extend(more);
        }
    }

    /// The other changes that `kept` cannot do without.
    pub fn needed_by(&self, kept: &[EntryId]) -> Vec<EntryId> {
        let mut needed = match self.is_destroy() {
            true => self.reached(kept, |declaration| &declaration.dependents),
            false => self.reached(kept, |declaration| &declaration.dependencies),
        };
        needed.retain(|id| self.entries[*id].effect.is_planned());
        without(needed, kept)
    }

    /// The objects one or more dependencies away. A dependency inside a module holds within each
    /// instance of that module; any other joins them all.
    fn reached(&self, from: &[EntryId], next: fn(&Declaration) -> &[usize]) -> Vec<EntryId> {
        let module = |id: EntryId| &*self.resource(id).module_address;
        let module_of = |at: usize| address::split_modules(&self.declarations.get(at).address).0;
        let mut pending: Vec<_> = from
            .iter()
            .map(|id| (self.entries[*id].declaration, Some(module(*id))))
            .collect();
        pending.dedup();
        let mut seen = HashSet::new();
        while let Some((at, instance)) = pending.pop() {
            let places = next(self.declarations.get(at)).iter();
            let places = places.map(|other| {
                (
                    *other,
                    instance.filter(|_| module_of(*other) == module_of(at)),
                )
            });
            pending.extend(places.filter(|place| seen.insert(*place)));
        }
        let declarations: BTreeSet<_> = seen.iter().map(|(at, _)| *at).collect();
        let mut reached = Vec::new();
        for at in declarations {
            let instances = self
                .declarations
                .get(at)
                .entries
                .chunk_by(|a, b| module(*a) == module(*b));
            let is_reached = |run: &&[EntryId]| {
                seen.contains(&(at, None)) || seen.contains(&(at, Some(module(run[0]))))
            };
            reached.extend(instances.filter(is_reached).flatten());
        }
        reached
    }
}

fn without(mut ids: Vec<EntryId>, unwanted: &[EntryId]) -> Vec<EntryId> {
    let mut unwanted = unwanted.to_vec();
    unwanted.sort();
    ids.sort();
    ids.dedup();
    ids.retain(|id| unwanted.binary_search(id).is_err());
    ids
}
