//! Providers whose configuration is not known yet.

use std::sync::Arc;

use super::walk::Planning;
use crate::declarations::ModuleId;
use crate::evaluation::{BoundProvider, Deferral, ModuleInstanceScope};
use crate::graph::NodeId;
use crate::plan::DeferredReason;
use planwalk_lang::addr::{self, LocalResource, ProviderConfig};
use planwalk_lang::config::ProviderBlock;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::eval;

impl Planning<'_> {
    /// Whether a provider is left unconfigured in this round, with all that uses it.
    ///
    /// It waits only if this round can make its configuration known. Otherwise it would wait for
    /// ever, so it is started with the unknown values, as it is without deferral.
    pub(super) fn defers_provider(
        &self,
        node: NodeId,
        address: &ProviderConfig,
        block: &ProviderBlock,
        module_instance: &ModuleInstanceScope,
    ) -> bool {
        let deferrals = &self.deferrals;
        let deferral = if let Some(inherited) = self.deferral_upstream(node, None, module_instance)
        {
            self.await_inputs(node, None);
            inherited
        } else if self.has_unknown_arguments(address, block, module_instance) {
            let will_be_known =
                self.has_settling_input(node) && !self.options.awaited_providers.contains(address);
            if !(deferrals.is_allowed && will_be_known) {
                let dag = &self.walk.graph.dag;
                let upstream = dag.upstream([node]);
                if dag.ids().any(|it| upstream[it] && deferrals.is_unknown(it)) {
                    deferrals.half_configured.write().insert(address.clone());
                }
                return false;
            }
            let waits_for = self.await_inputs(node, None);
            Deferral::whole(DeferredReason::UnknownProviderConfig, waits_for)
        } else {
            return false;
        };
        (deferrals.providers.write()).insert(address.clone(), deferral);
        true
    }

    /// Any error in the arguments is reported when the provider is configured.
    fn has_unknown_arguments(
        &self,
        address: &ProviderConfig,
        block: &ProviderBlock,
        module_instance: &ModuleInstanceScope,
    ) -> bool {
        let Ok(schema) = self.walk.context.providers.schema(&address.provider) else {
            return false;
        };
        let scope = self.walk.evaluation.scope(module_instance);
        let config = Diagnostics::new()
            .attempt(|unused| eval::decode(&block.body, &schema.config.block, &scope, unused));
        config.is_ok_and(|config| !config.is_wholly_known())
    }

    pub(super) fn provider_deferral(&self, address: &ProviderConfig) -> Option<Arc<Deferral>> {
        self.deferrals.providers.read().get(address).cloned()
    }

    /// The provider for a resource type. One that is deferred is good only for validation.
    pub(super) fn bind(
        &self,
        address: &ProviderConfig,
        resource: &LocalResource,
        module: Option<ModuleId>,
        diagnostics: &mut Diagnostics,
    ) -> Result<BoundProvider, Reported> {
        if self.provider_deferral(address).is_none() {
            return self.walk.bind(address, resource, module, diagnostics);
        }
        let pool = self.walk.pool;
        Ok(BoundProvider {
            provider: diagnostics.record(pool.unconfigured(address))?,
            address: address.clone(),
            schema: diagnostics.record(pool.schema(address, resource))?,
            meta: None,
        })
    }

    /// A provider that lacks a part of its configuration may be looking in the wrong place, so its
    /// word that an object is gone is not taken.
    pub(super) fn check_may_be_gone(
        &self,
        provider: &ProviderConfig,
        object: &addr::Object,
    ) -> Result<(), Diagnostic> {
        if !self.deferrals.half_configured.read().contains(provider) {
            return Ok(());
        }
        Err(Diagnostic::error("Cannot tell whether an object is gone")
            .detail(format!(
                "{provider} does not find {object}, but a part of its configuration is unknown, \
                 and no further round would make it known."
            ))
            .help("If the object is gone, remove it with `planwalk state rm`.")
            .about(object))
    }
}
