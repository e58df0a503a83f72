//! The hops that a search can name on the way from a cause to an argument.

use std::cell::RefCell;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::plan::Hop;
use planwalk_lang::addr::{ModuleInstance, Reference};
use planwalk_lang::syntax::{Expr, ExprId};

pub(super) struct HopIndex {
    /// Those of the tracer, by module instance and name.
    named: FxHashMap<(ModuleInstance, String), Option<usize>>,
    traced: usize,
    /// The tracer goes no deeper than a block type, so searches add the arguments themselves.
    arguments: RefCell<IndexMap<ExprId, Hop, FxBuildHasher>>,
}

impl HopIndex {
    pub(super) fn new(
        named: FxHashMap<(ModuleInstance, String), Option<usize>>,
        traced: usize,
    ) -> Self {
        Self {
            named,
            traced,
            arguments: RefCell::default(),
        }
    }

    pub(super) fn named(&self, module: &ModuleInstance, subject: &Reference) -> Option<usize> {
        *self.named.get(&(module.clone(), subject.to_string()))?
    }

    pub(super) fn argument(&self, expr: &Expr, make: impl FnOnce() -> Hop) -> usize {
        let mut arguments = self.arguments.borrow_mut();
        let entry = arguments.entry(expr.id);
        let position = entry.index();
        entry.or_insert_with(make);
        self.traced + position
    }

    /// The hops that come after the tracer's.
    pub(super) fn into_added(self) -> Vec<Hop> {
        self.arguments.into_inner().into_values().collect()
    }
}
