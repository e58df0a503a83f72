//! Terraform refuses two `moved` blocks that lead to one address, even from different modules. So
//! a new block leads to where the other one starts, and that takes the object on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::statements::Statement;
use crate::moves::parts::{self, Part};
use planwalk_lang::addr::{ModulePath, Target};
use planwalk_lang::config::Config;

/// An address as seen from a module's directory, and whether all instances move there.
type Arrival<'a> = (&'a Path, Target, bool);

pub(super) struct Chains<'a> {
    config: &'a Config,
    /// Where the block that leads to each address starts.
    sources: BTreeMap<Arrival<'a>, Vec<Part>>,
    /// Where blocks lead into a module from its callers.
    from_outside: BTreeSet<Arrival<'a>>,
}

impl<'a> Chains<'a> {
    pub(super) fn new(config: &'a Config) -> Self {
        let mut chains = Self {
            config,
            sources: BTreeMap::new(),
            from_outside: BTreeSet::new(),
        };
        for module in config.modules.values() {
            for moved in &module.moved {
                let (from, to) = (parts::of_target(&moved.from), parts::of_target(&moved.to));
                let statement = Statement { from, to };
                chains.add(&module.path, &statement);
                let inner = chains
                    .arrivals(&module.path, &statement)
                    .into_iter()
                    .skip(1);
                chains.from_outside.extend(inner);
            }
        }
        chains
    }

    pub(super) fn add(&mut self, module: &ModulePath, statement: &Statement) {
        if let Some(own) = self.arrivals(module, statement).into_iter().next() {
            self.sources.entry(own).or_insert(statement.from.clone());
        }
    }

    pub(super) fn has(&self, module: &ModulePath, statement: &Statement) -> bool {
        let arrivals = self.arrivals(module, statement);
        let source = arrivals.first().and_then(|own| self.sources.get(own));
        source.is_some_and(|source| parts::target(source) == parts::target(&statement.from))
    }

    /// Whether a caller's block already leads to where this one would.
    pub(super) fn is_reached_from_outside(
        &self,
        module: &ModulePath,
        statement: &Statement,
    ) -> bool {
        let arrivals = self.arrivals(module, statement);
        arrivals
            .first()
            .is_some_and(|own| self.from_outside.contains(own))
    }

    /// The block that was added, leading to the start of the chain that ends where it should.
    /// There is none if the object is at that start already.
    pub(super) fn joined(
        &self,
        module: &ModulePath,
        mut statement: Statement,
    ) -> Option<Statement> {
        // Blocks of several modules could form a circle.
        for _ in 0..self.sources.len() {
            let arrivals = self.arrivals(module, &statement);
            let start = arrivals.iter().enumerate().find_map(|(depth, arrival)| {
                let source = self.sources.get(arrival)?;
                let is_itself = depth == 0 && *source == statement.from;
                (!is_itself).then(|| [&statement.to[..2 * depth], source].concat())
            });
            let Some(start) = start else {
                break;
            };
            if parts::target(&start) == parts::target(&statement.from) {
                return None;
            }
            statement.to = start;
        }
        Some(statement)
    }

    /// The block's destination as seen from its own module, and then from each on the way there.
    fn arrivals(&self, module: &ModulePath, statement: &Statement) -> Vec<Arrival<'a>> {
        let (mut module, mut to) = (module.clone(), &statement.to[..]);
        let mut arrivals = Vec::new();
        while let Some(node) = self.config.module(&module) {
            arrivals.push((&*node.dir, parts::target(to), statement.keeps_keys()));
            let [Part::Call(name), _, _, ..] = to else {
                break;
            };
            (module, to) = (module.child(name.clone()), &to[2..]);
        }
        arrivals
    }
}
