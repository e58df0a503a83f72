//! Planning to destroy or forget a stored object.

use std::sync::Arc;

use super::resource::Orphan;
use super::walk::{ObjectResult, Planning};
use crate::change;
use crate::declarations::ResourceNode;
use crate::evaluation::{BoundProvider, locate_and_redact};
use crate::objects::{self, ObjectMeta};
use crate::plan::{Action, Change, Mode, Reason};
use crate::provider::{Object, PlanRequest, Subject};
use planwalk_lang::addr::{self, ConfigResource};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported};
use planwalk_lang::value::ValueError;

impl Planning<'_> {
    pub(crate) fn plan_orphan(
        &self,
        orphan: &Orphan<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<ObjectResult, Reported> {
        let Orphan {
            resource,
            address,
            object: stored,
            reason,
            ..
        } = orphan;
        let own = self.walk.rebind(&orphan.bound_provider, &address.instance);
        let bound_provider = own.as_ref().unwrap_or(&orphan.bound_provider);
        let refreshed = self.refresh(
            bound_provider,
            address,
            stored,
            resource.map(|resource| resource.config.span),
            diagnostics,
        )?;
        let mut planned = ObjectResult {
            address: address.clone(),
            provider: bound_provider.address.clone(),
            object: None,
            change: None,
            drift: refreshed.drift,
        };
        if refreshed.current.value.is_null() {
            return Ok(planned);
        }
        // A destroy heeds a dependency that was added to the configuration since the last apply.
        let dependencies = match resource {
            Some(resource) if self.options.mode == Mode::Destroy && address.deposed.is_none() => {
                merge_dependencies(&stored.dependencies, &resource.dependencies)
            }
            _ => stored.dependencies.clone(),
        };
        let meta = ObjectMeta {
            dependencies: &dependencies,
            ..ObjectMeta::of(stored)
        };
        planned.object = Some(diagnostics.record(objects::encode(
            &address.instance,
            &refreshed.current,
            &bound_provider.schema,
            meta,
        ))?);
        if self.options.mode != Mode::RefreshOnly {
            let change = self.plan_removal(
                bound_provider,
                *resource,
                address,
                refreshed.current,
                diagnostics,
            )?;
            let create_before_destroy = stored.create_before_destroy || address.deposed.is_some();
            planned.change = Some(Arc::new(Change {
                reason: *reason,
                create_before_destroy,
                ..change
            }));
        }
        Ok(planned)
    }

    pub(crate) fn is_forgotten(&self, address: &addr::Object) -> bool {
        self.removals.forgets(&address.instance.resource)
    }

    /// A delete, or a forget where a `removed` block asks for that.
    pub(crate) fn plan_removal(
        &self,
        bound_provider: &BoundProvider,
        resource: Option<&ResourceNode>,
        address: &addr::Object,
        current: Object,
        diagnostics: &mut Diagnostics,
    ) -> Result<Change, Reported> {
        let instance = &address.instance;
        let nothing = bound_provider.block().null_value();
        let mut change = Change::new(
            address.clone(),
            bound_provider.address.clone(),
            Action::Forget,
            current.value.clone(),
            nothing.clone(),
        );
        if self.options.mode != Mode::Destroy {
            change.previous_address = self.previous_address(address);
        }
        change.before_identity = current.identity.clone();
        change.dependencies = resource
            .map(|resource| resource.dependencies.clone())
            .unwrap_or_default();
        if self.is_forgotten(address) {
            return Ok(change);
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
            provider_meta: bound_provider.meta.as_ref(),
        };
        let mut provider_diagnostics = Diagnostics::new();
        let response = provider_diagnostics
            .attempt(|diagnostics| bound_provider.provider.plan(request, diagnostics));
        if response
            .as_ref()
            .is_ok_and(|response| !response.object.value.is_null())
        {
            let problem =
                ValueError::new("it planned an object where it was asked to plan a delete");
            provider_diagnostics.push(change::provider_bug(
                "Provider made an invalid plan",
                &bound_provider.address.provider,
                address,
                &[problem],
            ));
        }
        let span = resource.map(|resource| resource.config.span);
        diagnostics.extend(
            locate_and_redact(provider_diagnostics, None, &change.before, address)
                .map(|diagnostic| diagnostic.or_at(span)),
        );
        let change = Change {
            action: Action::Delete,
            private: response?.object.private,
            ..change
        };
        diagnostics
            .extend(resource.and_then(|resource| self.check_prevent_destroy(resource, &change)));
        Ok(change)
    }

    pub(super) fn check_prevent_destroy(
        &self,
        resource: &ResourceNode,
        change: &Change,
    ) -> Option<Diagnostic> {
        let prevented = resource.config.lifecycle.prevent_destroy
            && change.action.destroys()
            && change.address.deposed.is_none();
        if !prevented || self.options.overlook_prevent_destroy {
            return None;
        }
        let verb = if change.action.is_replace() {
            "replace"
        } else {
            "destroy"
        };
        let help = if change.reason == Some(Reason::Tainted) {
            "It is tainted. If it is sound, `planwalk untaint` keeps it. If not, remove prevent_destroy."
        } else {
            "Remove prevent_destroy, or leave the object out of the plan with -exclude."
        };
        Some(
            Diagnostic::error("Instance cannot be destroyed")
                .code(Code::DestroyPrevented)
                .detail(format!(
                    "The plan would {verb} {}, and its block sets prevent_destroy.",
                    change.address
                ))
                .help(help)
                .at(resource.config.span)
                .about(&change.address),
        )
    }
}

/// Both lists as one, in the order in which a state lists them.
pub(super) fn merge_dependencies(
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
