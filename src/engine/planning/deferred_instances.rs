//! Deferring one configured instance, or one stored object that is to go.

use std::sync::Arc;

use super::deferral::reason_to_defer;
use super::forecast::{certain_part, forecast_create, forecast_update};
use super::instance::{InstanceJob, InstanceResult};
use super::resource::Orphan;
use super::walk::{ObjectResult, Planning};
use crate::evaluation::{BoundProvider, Deferral};
use crate::graph::NodeId;
use crate::objects;
use crate::plan::{Action, Change, DeferredReason, LeftOutSubject, Reason};
use planwalk_lang::addr::Mode;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::value::{Path, Step, Value};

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
        let (mut change, mut value) = self.forecast(diagnostics)?;
        // Another root's planned outputs are known in part.
        if let Some(planned) = result.ok().and_then(|it| it.value) {
            change.after = planned.clone();
            value = planned;
        }
        let waits_for = self.planning.await_inputs(self.configured.node, None);
        let deferral = Deferral::partial(reason, waits_for);
        self.defer(deferral, change, value, diagnostics);
        Ok(None)
    }

    /// Arguments that no round would make known, such as `timestamp()`, are not waited for if the
    /// provider can plan with them when it is given no choice.
    fn plan_despite_unknown_arguments(
        &self,
        diagnostics: &mut Diagnostics,
    ) -> Option<InstanceResult> {
        let awaited_before = &self.planning.options.awaited_instances;
        if self.planning.has_settling_input(self.configured.node)
            && !awaited_before.contains(&self.address.instance)
        {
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
        let mut previewed = None;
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
                // A trigger that is deferred itself may yet fire.
                let lifecycle = &self.configured.resource.config.lifecycle;
                let stays = lifecycle.replace_triggered_by.is_empty() && change.import.is_none();
                // An object that stays as it is has nothing to wait with.
                if stays && change.action == Action::NoOp {
                    diagnostics.extend(own);
                    return Ok(Some(result));
                }
                let change = Arc::unwrap_or_clone(change);
                if stays && change.action == Action::Update {
                    let value = change.after.clone();
                    self.defer(deferral, change, value, diagnostics);
                    return Ok(None);
                }
                previewed = Some(change);
            }
        }
        let (forecast, value) = self.forecast(diagnostics)?;
        self.defer(deferral, previewed.unwrap_or(forecast), value, diagnostics);
        Ok(None)
    }

    /// The change as far as the configuration and the stored object tell it, and what references
    /// to the instance see.
    fn forecast(&self, diagnostics: &mut Diagnostics) -> Result<(Change, Value), Reported> {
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
            if stored.is_tainted() {
                change.action = Action::DeleteThenCreate;
                change.reason = Some(Reason::Tainted);
            }
        }
        let value = certain_part(resource, &schema.block, &change.before, &config);
        Ok((change, value))
    }

    /// Whether a replacement is only for arguments that a deferral hides, and that may prove unchanged.
    fn is_replaced_for_deferred_values(&self, change: &Change) -> bool {
        let configured = self.configured;
        let is_hidden = |path: &Path| {
            let argument = match path.steps().first() {
                Some(Step::Attr(name)) => configured.resource.config.body.attribute(name),
                _ => None,
            };
            let span = argument.map(|it| it.value.span);
            let deferral = (self.planning).deferral_upstream(
                configured.node,
                span,
                configured.module_instance,
            );
            deferral.is_some()
                && !change
                    .after
                    .get_path(path)
                    .is_some_and(Value::is_wholly_known)
        };
        change.reason == Some(Reason::CannotUpdate) && change.replace_paths.iter().all(is_hidden)
    }

    fn defer(
        &self,
        deferral: Arc<Deferral>,
        mut change: Change,
        value: Value,
        diagnostics: &mut Diagnostics,
    ) {
        let (planning, configured) = (self.planning, self.configured);
        let instance = &self.address.instance;
        let replacement =
            planning.keep_replacement(configured.resource, configured.module_instance, instance);
        if replacement.is_some() && !change.action.is_replace() {
            change.action = Action::DeleteThenCreate;
            change.reason = replacement;
        }
        if !self.is_replaced_for_deferred_values(&change) {
            diagnostics.extend(planning.check_prevent_destroy(configured.resource, &change));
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

    /// Why an object that is to go must wait with its block, or with a module call around it.
    fn deferral_of_orphan(&self, node: NodeId, orphan: &Orphan<'_>) -> Option<Arc<Deferral>> {
        // No value can bring back a block that is no longer written.
        orphan.resource.filter(|_| self.deferrals.is_allowed)?;
        let module = orphan.address.instance.module();
        let module_instances = &self.walk.evaluation.module_instances;
        let deferral = match module_instances.find(self.walk.graph, module) {
            Ok(module_instance) => module_instance.deferral(node),
            Err(caller) => caller.deferral(self.next_call(caller, module)?),
        };
        deferral.filter(|it| it.is_whole).cloned()
    }

    /// `None` if the object is deferred.
    pub(super) fn plan_or_defer_orphan(
        &self,
        node: NodeId,
        orphan: &Orphan<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<ObjectResult>, Reported> {
        let provider = &orphan.bound_provider;
        let beforehand = self.provider_deferral(&provider.address);
        let deferral = match beforehand.or_else(|| self.deferral_of_orphan(node, orphan)) {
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
        diagnostics
            .extend((orphan.resource).and_then(|it| self.check_prevent_destroy(it, &change)));
        self.defer_change(&deferral, change);
        Ok(None)
    }
}
