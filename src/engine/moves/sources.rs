//! Finding the `moved` blocks whose `from` covers an address, without trying each of them.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::statement::{Extent, Statement};
use planwalk_lang::addr::{
    InstanceKey, LocalResource, ModuleStep, Name, Resource, ResourceInstance,
};

/// The `from` of a statement, in parts that can be borrowed from an address too.
#[derive(PartialEq, Eq, Hash)]
struct Source<'a> {
    /// The module in which the statement is written.
    holder: &'a [Name],
    /// The steps from there to the module that has the subject.
    steps: &'a [ModuleStep],
    subject: Subject<'a>,
    /// Absent if every instance moves.
    key: Option<&'a InstanceKey>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'a> {
    Call(&'a Name),
    Resource(&'a LocalResource),
}

pub(super) struct Sources<'a> {
    statements: &'a [Statement],
    /// The position of the first statement with each source.
    positions: FxHashMap<Source<'a>, usize>,
    /// The resources at either end of a statement, without their keys.
    named: FxHashSet<Source<'a>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(statements: &'a [Statement]) -> Self {
        let (mut positions, mut named) = (FxHashMap::default(), FxHashSet::default());
        for (position, statement) in statements.iter().enumerate() {
            named.extend(statement.resources().map(|resource| Source {
                holder: statement.module.names(),
                steps: resource.module.steps(),
                subject: Subject::Resource(&resource.local),
                key: None,
            }));
            let steps = statement.from.module().steps();
            let (steps, subject) = match (statement.from.resource(), steps.split_last()) {
                (Some(resource), _) => (steps, Subject::Resource(&resource.local)),
                (None, Some((call, outer))) => (outer, Subject::Call(&call.name)),
                (None, None) => continue,
            };
            let source = Source {
                holder: statement.module.names(),
                steps,
                subject,
                key: statement.moved_key(),
            };
            positions.entry(source).or_insert(position);
        }
        Self {
            statements,
            positions,
            named,
        }
    }

    /// Whether a statement leads from or to this resource. Its other module instances do not count.
    pub(super) fn names(&self, resource: &Resource) -> bool {
        let (steps, path) = (resource.module.steps(), resource.module.path());
        (0..=steps.len()).any(|holder_depth| {
            self.named.contains(&Source {
                holder: &path.names()[..holder_depth],
                steps: &steps[holder_depth..],
                subject: Subject::Resource(&resource.local),
                key: None,
            })
        })
    }

    /// The statement that moves an instance next. Its position joins `used`, which ends a cycle.
    pub(super) fn next_move(
        &self,
        address: &ResourceInstance,
        used: &mut FxHashSet<usize>,
    ) -> Option<&'a Statement> {
        let mut candidates = self.covering(address);
        candidates.retain(|position| !used.contains(position));
        // What lies deeper moves first, because moving its module changes the address that names it.
        let position = candidates.into_iter().min_by_key(|position| {
            let statement = &self.statements[*position];
            match statement.extent() {
                Extent::Instance => (0, Reverse(0), *position),
                Extent::Resource => (1, Reverse(0), *position),
                Extent::Module => (2, Reverse(statement.depth()), *position),
            }
        })?;
        used.insert(position);
        Some(&self.statements[position])
    }

    fn covering(&self, address: &ResourceInstance) -> Vec<usize> {
        let mut found = Vec::new();
        if self.positions.is_empty() {
            return found;
        }
        let steps = address.module().steps();
        let path = address.module().path();
        for depth in 0..=steps.len() {
            let (subject, own_key) = match steps.get(depth) {
                Some(call) => (Subject::Call(&call.name), &call.key),
                None => (Subject::Resource(&address.resource.local), &address.key),
            };
            for holder_depth in 0..=depth {
                for key in [Some(own_key), None] {
                    found.extend(self.positions.get(&Source {
                        holder: &path.names()[..holder_depth],
                        steps: &steps[holder_depth..depth],
                        subject,
                        key,
                    }));
                }
            }
        }
        found
    }
}
