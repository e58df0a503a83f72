//! Resource blocks and the dependencies between them.

use rustc_hash::FxHashMap;

use super::EntryId;
use crate::address;
use crate::document::{Location, PlanExtension, ResourceChange};
use crate::graph::topological_order;

pub(super) struct Declaration {
    pub address: String,
    pub location: Option<Location>,
    pub arguments: Option<Vec<String>>,
    pub dependencies: Vec<usize>,
    pub dependents: Vec<usize>,
    /// The length of its longest chain of dependencies.
    pub depth: usize,
    pub entries: Vec<EntryId>,
}

#[derive(Default)]
pub(super) struct Declarations {
    all: Vec<Declaration>,
    by_address: FxHashMap<String, usize>,
}

impl Declarations {
    /// The list has, for each change, the index of its declaration.
    pub(crate) fn new(changes: &[ResourceChange], extension: &PlanExtension) -> (Self, Vec<usize>) {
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
                && address::split_root(&a.address).0 == address::split_root(&b.address).0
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

    /// Repeated modules can make blocks depend on each other in a cycle. Such blocks keep the depth
    /// that they had reached.
    fn measure_depths(&mut self) {
        let order = topological_order(self.all.len(), |at| self.all[at].dependents.iter().copied());
        for at in order {
            for dependent in self.all[at].dependents.clone() {
                self.all[dependent].depth = self.all[dependent].depth.max(self.all[at].depth + 1);
            }
        }
    }

    pub(crate) fn get(&self, at: usize) -> &Declaration {
        &self.all[at]
    }

    pub(crate) fn find(&self, address: &str) -> Option<usize> {
        self.by_address.get(address).copied()
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }
}
