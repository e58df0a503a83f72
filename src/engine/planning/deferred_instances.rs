//! Deferring one configured instance, or one stored object that is to go.

use std::sync::Arc;

use super::deferral::reason_to_defer;
use super::forecast::{forecast_create, forecast_update};
use super::instance::{InstanceJob, InstanceResult};
use super::resource::Orphan;
use super::walk::{ObjectResult, Planning};
use crate::declarations::ResourceNode;
use crate::evaluation::{BoundProvider, Deferral, ModuleInstanceScope, RepetitionData};
use crate::objects;
use crate::plan::{Action, Change, DeferredReason, LeftOutSubject, Reason};
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::value::Value;

impl InstanceJob<'_> {
    /// `None` if the instance is deferred. Its stored object then stays just as it is.
    pub(super) fn plan_or_defer(
        &self,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<InstanceResult>, Reported> {
        if let Some(deferral) = self.deferral_beforehand() {
            return self.preview(deferral, diagnostics);
        }
        let mut own = Diagnostics::new();
        let result = self.plan(&mut own);
        // The data source of a check is read again at the end of the apply, and fails nothing.
        let is_for_check = self.configured.resource.config.check.is_some();
        let Some(reason) = reason_to_defer(&own).filter(|_| !is_for_check) else {
            diagnostics.extend(own);
            return result.map(Some);
        };
        if reason == DeferredReason::UnknownArguments
            && let Some(result) = self.plan_despite_unknown_arguments(diagnostics)
        {
            return Ok(Some(result));
        }
        let mut change = self.forecast(diagnostics)?;
        // Another root's planned outputs are known in part.
        if let Some(value) = result.ok().and_then(|it| it.value) {
            change.after = value;
        }
        let waits_for = self.planning.await_inputs(self.configured.node, None);
        let value = change.after.clone();
        self.defer(Deferral::partial(reason, waits_for), change, value);
        Ok(None)
    }

    /// Arguments that no round would make known, such as `timestamp()`, are not waited for if the
    /// provider can plan with them when it is given no choice.
    fn plan_despite_unknown_arguments(
        &self,
        diagnostics: &mut Diagnostics,
    ) -> Option<InstanceResult> {
        if self.planning.has_settling_input(self.configured.node) {
            return None;
        }
        let bound_provider = BoundProvider {
            provider: self.bound_provider.provider.without_deferral()?,
            ..self.bound_provider.clone()
        };
        let job = InstanceJob {
            bound_provider: &bound_provider,
            ..self.clone()
        };
        let mut own = Diagnostics::new();
        let result = job.plan(&mut own).ok()?;
        diagnostics.extend(own);
        Some(result)
    }

    fn deferral_beforehand(&self) -> Option<Arc<Deferral>> {
        let configured = self.configured;
        if let Some(deferral) = configured.module_instance.deferral(configured.node)
            && deferral.is_whole
        {
            return Some(deferral.clone());
        }
        let held = &self.planning.deferrals.held_replacements;
        let dependent = held.get(&self.address.instance)?.to_string();
        Some(Deferral::partial(
            DeferredReason::StillNeeded,
            vec![dependent],
        ))
    }

    /// Finds out what can be known of an instance that waits. What its provider has against it may
    /// be gone by the next round, and so is no error yet.
    fn preview(
        &self,
        deferral: Arc<Deferral>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<InstanceResult>, Reported> {
        let provider = &self.bound_provider.address;
        if self.address.instance.mode() == Mode::Managed
            && self.planning.provider_deferral(provider).is_none()
        {
            let mut own = Diagnostics::new();
            let result = self.plan(&mut own);
            let failed_conditions = own.iter().filter(|it| it.failed_check.is_some());
            diagnostics.append(failed_conditions.cloned().collect())?;
            if let Ok(result) = result
                && let Some(change) = result.planned.change.clone()
            {
                // An object that stays as it is has nothing to wait with.
                let lifecycle = &self.configured.resource.config.lifecycle;
                if change.action == Action::NoOp
                    && change.import.is_none()
                    && lifecycle.replace_triggered_by.is_empty()
                {
                    diagnostics.extend(own);
                    return Ok(Some(result));
                }
                let value = change.after.clone();
                self.defer(deferral, Arc::unwrap_or_clone(change), value);
                return Ok(None);
            }
        }
        let change = self.forecast(diagnostics)?;
        let value = change.after.clone();
        self.defer(deferral, change, value);
        Ok(None)
    }

    /// The change as far as the configuration and the stored object tell it.
    fn forecast(&self, diagnostics: &mut Diagnostics) -> Result<Change, Reported> {
        let resource = self.configured.resource;
        let instance = &self.address.instance;
        let config = self.planning.walk.arguments(
            &resource.config,
            instance,
            self.bound_provider,
            &self.scope,
            diagnostics,
        )?;
        let schema = &self.bound_provider.schema;
        let mut change = forecast_create(resource, instance, &schema.block, Some(&config));
        let stored = self.planning.state.current(instance);
        if let Some(stored) = stored.filter(|_| instance.mode() == Mode::Managed) {
            // An object of an older schema cannot be read without its provider.
            let before = objects::decode(instance, stored, schema)
                .unwrap_or_else(|_| Value::unknown(schema.block.implied_type().clone()));
            forecast_update(&mut change, resource, &schema.block, before, &config);
            change.previous_address = self.planning.previous_address(&self.address);
        }
        Ok(change)
    }

    fn defer(&self, deferral: Arc<Deferral>, mut change: Change, value: Value) {
        let (planning, configured) = (self.planning, self.configured);
        let instance = &self.address.instance;
        let replacement =
            planning.keep_replacement(configured.resource, configured.module_instance, instance);
        if replacement.is_some() && !change.action.is_replace() {
            change.action = Action::DeleteThenCreate;
            change.reason = replacement;
        }
        configured.instances.set(configured.position, value);
        planning.defer_change(&deferral, change);
        (planning.deferrals).mark(configured.node, configured.module_instance, deferral);
    }
}

impl Planning<'_> {
    pub(super) fn defer_change(&self, deferral: &Deferral, change: Change) {
        let object = change.address.clone();
        let entry = deferral.entry(
            object.instance.to_string(),
            object.instance.module(),
            Some(change),
        );
        self.deferrals
            .add(LeftOutSubject::Object(object), vec![entry]);
    }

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
        (self.deferrals.replace_later.lock()).insert(instance.clone());
        Some(reason)
    }

    /// The same for `-replace` within a module call whose instances are unknown.
    pub(super) fn keep_requested_replacements(&self) {
        for instance in &self.options.replace {
            if self.state.current(instance).is_some() && self.deferrals.covers(&instance.current())
            {
                (self.deferrals.replace_later.lock()).insert(instance.clone());
            }
        }
    }

    /// `None` if the object is deferred.
    pub(super) fn plan_or_defer_orphan(
        &self,
        orphan: &Orphan<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<ObjectResult>, Reported> {
        let provider = &orphan.bound_provider;
        let deferral = match self.provider_deferral(&provider.address) {
            Some(deferral) => deferral,
            None => {
                let mut own = Diagnostics::new();
                let result = self.plan_orphan(orphan, &mut own);
                let Some(reason) = reason_to_defer(&own).filter(|_| self.deferrals.is_allowed)
                else {
                    diagnostics.extend(own);
                    return result.map(Some);
                };
                Deferral::partial(reason, Vec::new())
            }
        };
        let nothing = provider.block().null_value();
        let before = objects::decode(&orphan.address.instance, orphan.object, &provider.schema)
            .unwrap_or_else(|_| Value::unknown(provider.block().implied_type().clone()));
        let action = if self.is_forgotten(&orphan.address) {
            Action::Forget
        } else {
            Action::Delete
        };
        let address = orphan.address.clone();
        let change = Change {
            reason: orphan.reason,
            ..Change::new(address, provider.address.clone(), action, before, nothing)
        };
        self.defer_change(&deferral, change);
        Ok(None)
    }
}
