//! The replacements of deferred objects that no later plan would find by itself.

use super::walk::Planning;
use crate::declarations::ResourceNode;
use crate::evaluation::{ModuleInstanceScope, RepetitionData};
use crate::objects;
use crate::plan::{Action, Change, Reason};
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::value::Value;

impl Planning<'_> {
    /// Hands a deferred object's replacement on to the next round, which would not know of it: by
    /// then, whatever triggers it has been applied.
    pub(super) fn keep_replacement(
        &self,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
        instance: &ResourceInstance,
    ) -> Option<Reason> {
        if instance.mode() != Mode::Managed || self.state.current(instance).is_none() {
            return None;
        }
        let reason = if self.replace.contains(instance) {
            Reason::Requested
        } else {
            let scope = (self.walk.evaluation.scope(module_instance))
                .repeated(RepetitionData::of_key(&instance.key));
            let trigger = self.trigger(resource, module_instance, &scope, &mut Diagnostics::new());
            trigger.ok().flatten().map(|_| Reason::Triggered)?
        };
        (self.deferrals.replace_later.lock()).insert(instance.clone(), reason);
        Some(reason)
    }

    /// Gives an entry of its own to each replacement within a block whose instances are unknown.
    pub(super) fn list_kept_replacements(&self) {
        let mut kept = self.deferrals.replace_later.lock();
        for instance in &self.options.replace {
            if self.state.current(instance).is_some() && self.deferrals.covers(&instance.current())
            {
                kept.insert(instance.clone(), Reason::Requested);
            }
        }
        for (instance, reason) in kept.iter() {
            if let Some(deferral) = self.deferrals.of_block_around(&instance.current())
                && let Some(change) = self.forecast_replacement(instance, *reason)
            {
                self.defer_change(&deferral, change);
            }
        }
    }

    /// Nothing is known of the new object.
    fn forecast_replacement(&self, instance: &ResourceInstance, reason: Reason) -> Option<Change> {
        let graph = self.walk.graph;
        let resource = graph.resource(graph.resource_id(&instance.resource.config())?)?;
        let provider = resource.provider.clone();
        let schema = (self.walk.pool.schema(&provider, &resource.address.local)).ok()?;
        let unknown = Value::unknown(schema.block.implied_type().clone());
        let before = objects::decode(instance, self.state.current(instance)?, &schema);
        let before = before.unwrap_or_else(|_| unknown.clone());
        let action = Action::DeleteThenCreate;
        let change = Change {
            reason: Some(reason),
            ..Change::new(instance.current(), provider, action, before, unknown)
        };
        if let Some(error) = self.check_prevent_destroy(resource, &change) {
            self.walk.report(error);
        }
        Some(change)
    }
}
