//! Whether a variable that differs has had an effect, found by evaluating with its earlier value.

use rustc_hash::FxHashMap;

use super::past::Past;
use super::search::{Facts, Focus};
use crate::Inspector;
use crate::plan::Change;
use crate::record::ValueDigests;
use planwalk_lang::addr::{Name, ResourceInstance};
use planwalk_lang::eval;
use planwalk_lang::value::Value;

/// Each variable costs one more evaluation of the configuration.
const MAX_VARIABLES: usize = 8;

/// What a variable may have had an effect on.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// Whether the instance is wanted.
    Existence(&'a ResourceInstance),
    /// These parts of its configuration.
    Arguments(&'a Change, &'a [Focus]),
}

pub(super) struct Effects<'a> {
    facts: &'a Facts<'a>,
    past: &'a Past<'a>,
    /// The configuration's values with one variable put back.
    without: FxHashMap<Name, Option<Inspector>>,
}

impl<'a> Effects<'a> {
    pub(super) fn new(facts: &'a Facts<'a>, past: &'a Past<'a>) -> Self {
        Self {
            facts,
            past,
            without: FxHashMap::default(),
        }
    }

    /// True only if the subject is known to be the same with the variable's earlier value.
    pub(super) fn has_none(&mut self, variable: &Name, subject: Subject<'_>) -> bool {
        if !self.without.contains_key(variable) && self.without.len() < MAX_VARIABLES {
            self.without
                .insert(variable.clone(), self.put_back(variable));
        }
        let Some(Some(earlier)) = self.without.get(variable) else {
            return false;
        };
        let now = self.facts.inspector;
        match subject {
            Subject::Existence(instance) => {
                let is_wanted = |inspector: &Inspector| inspector.is_wanted(instance);
                is_wanted(earlier).is_some() && is_wanted(earlier) == is_wanted(now)
            }
            Subject::Arguments(change, parts) => {
                let values = self
                    .arguments(earlier, change)
                    .zip(self.arguments(now, change));
                values.is_some_and(|(then, now)| {
                    let is_same =
                        |part: &Focus| !part.differs(&then, &now) && !part.differs(&now, &then);
                    parts.iter().all(is_same)
                })
            }
        }
    }

    fn put_back(&self, name: &Name) -> Option<Inspector> {
        let facts = self.facts;
        let declared = facts.context.config.root().variables.get(name)?;
        let value = self.past.variable(name, declared)?;
        let is_whole =
            ValueDigests::default().is_same(facts.keys.input(name), &value, self.past.inputs());
        is_whole.then(|| facts.inspector.with_input(facts.context, name, value))?
    }

    fn arguments(&self, inspector: &Inspector, change: &Change) -> Option<Value> {
        let context = self.facts.context;
        let instance = &change.address.instance;
        let block = context.config.resource(&instance.resource.config())?;
        let schema = context.resource_schema(&change.provider.provider, &block.addr)?;
        let scope = inspector.instance_scope(instance)?;
        eval::decode(&block.body, &schema.block, &*scope, &mut Default::default()).ok()
    }
}
