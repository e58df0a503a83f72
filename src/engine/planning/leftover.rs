//! Planning the end of a stored object.

use std::sync::Arc;

use super::resource::Leftover;
use super::walk::{Planned, Planning};
use crate::change;
use crate::declarations::ResourceNode;
use crate::evaluation::{BoundProvider, locate_and_redact};
use crate::moves;
use crate::objects::{self, ObjectMeta};
use crate::plan::{Action, Change, Mode};
use crate::provider::{Object, PlanRequest, Subject};
use planwalk_lang::addr::{self, ConfigResource};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::value::ValueError;

impl Planning<'_> {
    pub fn plan_leftover(
        &self,
        leftover: &Leftover<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Planned> {
        let Leftover {
            resource,
            address,
            object: stored,
            reason,
            ..
        } = leftover;
        let own = self.run.rebind(&leftover.binding, &address.instance);
        let binding = own.as_ref().unwrap_or(&leftover.binding);
        let refreshed = self.refresh(
            binding,
            address,
            stored,
            resource.map(|resource| resource.config.span),
            diagnostics,
        )?;
        let mut planned = Planned {
            address: address.clone(),
            provider: binding.address.clone(),
            object: None,
            change: None,
            drift: refreshed.drift,
        };
        if refreshed.current.value.is_null() {
            return Some(planned);
        }
        // A destroy heeds a dependency that was added to the configuration since the last apply.
        let declared =
            resource.filter(|_| self.options.mode == Mode::Destroy && address.deposed.is_none());
        let dependencies = declared.map_or_else(
            || stored.dependencies.clone(),
            |resource| merged(&stored.dependencies, &resource.dependencies),
        );
        let kept = ObjectMeta {
            dependencies: &dependencies,
            ..ObjectMeta::of(stored)
        };
        planned.object = Some(diagnostics.ok(objects::encode(
            &address.instance,
            &refreshed.current,
            &binding.schema,
            kept,
        ))?);
        if self.options.mode != Mode::RefreshOnly {
            let change =
                self.plan_removal(binding, *resource, address, refreshed.current, diagnostics)?;
            let create_before_destroy = stored.create_before_destroy || address.deposed.is_some();
            planned.change = Some(Arc::new(Change {
                reason: *reason,
                create_before_destroy,
                ..change
            }));
        }
        Some(planned)
    }

    pub fn is_forgotten(&self, address: &addr::Object) -> bool {
        moves::removal(&self.run.graph.config, &address.instance.resource)
            .is_some_and(|(_, removed)| !removed.destroy)
    }

    /// A delete, or a forget where a `removed` block asks for that.
    pub fn plan_removal(
        &self,
        binding: &BoundProvider,
        resource: Option<&ResourceNode>,
        address: &addr::Object,
        current: Object,
        diagnostics: &mut Diagnostics,
    ) -> Option<Change> {
        let instance = &address.instance;
        let nothing = binding.block().null_value();
        let mut change = Change::new(
            address.clone(),
            binding.address.clone(),
            Action::Forget,
            current.value.clone(),
            nothing.clone(),
        );
        change.previous_address = self
            .previous_address(address)
            .filter(|_| self.options.mode != Mode::Destroy);
        change.before_identity = current.identity.clone();
        change.dependencies = resource
            .map(|resource| resource.dependencies.clone())
            .unwrap_or_default();
        if self.is_forgotten(address) {
            return Some(change);
        }
        let prior = Object {
            value: current.value.unmark_deep().0,
            ..current
        };
        let request = PlanRequest {
            subject: Subject::new(instance.type_name(), instance),
            prior: &prior,
            proposed: &nothing,
            config: &nothing,
            provider_meta: binding.meta.as_ref(),
        };
        let mut answers = Diagnostics::new();
        let answer = binding
            .provider
            .plan(request, &mut answers)
            .ok()
            .filter(|_| !answers.has_errors());
        if answer
            .as_ref()
            .is_some_and(|answer| !answer.object.value.is_null())
        {
            let problem =
                ValueError::new("it planned an object where it was asked to plan a delete");
            answers.push(change::provider_bug(
                "Provider made an invalid plan",
                &binding.address.provider,
                address,
                &[problem],
            ));
        }
        let span = resource.map(|resource| resource.config.span);
        diagnostics.extend(
            locate_and_redact(answers, None, &change.before, address)
                .map(|answer| answer.or_at(span)),
        );
        let change = Change {
            action: Action::Delete,
            private: answer?.object.private,
            ..change
        };
        diagnostics.extend(resource.and_then(|resource| check_prevent_destroy(resource, &change)));
        Some(change)
    }
}

pub(super) fn check_prevent_destroy(
    resource: &ResourceNode,
    change: &Change,
) -> Option<Diagnostic> {
    let prevented = resource.config.lifecycle.prevent_destroy
        && change.action.destroys()
        && change.address.deposed.is_none();
    prevented.then(|| {
        let verb = if change.action.is_replace() {
            "replace"
        } else {
            "destroy"
        };
        Diagnostic::error("Object may not be destroyed")
            .detail(format!(
                "The plan would {verb} {}, and its block sets prevent_destroy.",
                change.address
            ))
            .help("Remove prevent_destroy, or leave the object out of the plan with -exclude.")
            .at(resource.config.span)
            .about(&change.address)
    })
}

/// Both lists as one, in the order in which a state lists them.
pub(super) fn merged(
    stored: &Arc<[ConfigResource]>,
    configured: &Arc<[ConfigResource]>,
) -> Arc<[ConfigResource]> {
    if stored.is_empty() || stored == configured {
        return configured.clone();
    }
    let mut all = [&stored[..], &configured[..]].concat();
    all.sort_by_cached_key(ConfigResource::to_string);
    all.dedup();
    all.into()
}
