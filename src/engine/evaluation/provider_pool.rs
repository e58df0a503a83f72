//! The provider instances of one phase: one for each configuration, ended with the phase.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::{WalkContext, locate_and_redact};
use crate::Context;
use crate::declarations::ModuleId;
use crate::plan::{ProviderScope, scope_arguments};
use crate::provider::Provider;
use planwalk_lang::addr::{LocalResource, Mode, ProviderConfig, ResourceInstance};
use planwalk_lang::config::ProviderBlock;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, did_you_mean};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::schema::{Block, ResourceSchema};
use planwalk_lang::value::Value;

pub(crate) struct ProviderPool<'a> {
    context: &'a Context,
    configured: RwLock<FxHashMap<ProviderConfig, Configured>>,
    /// Whether providers may put work off.
    pub offers_deferral: bool,
}

/// A provider and the configuration that it was given.
struct Configured {
    provider: Arc<dyn Provider>,
    config: Value,
    /// It is taken while the configuration still has its marks.
    scope: Vec<(String, String)>,
}

/// A provider, ready for one resource type.
#[derive(Clone)]
pub(crate) struct BoundProvider {
    pub provider: Arc<dyn Provider>,
    pub address: ProviderConfig,
    pub schema: Arc<ResourceSchema>,
    pub meta: Option<Value>,
}

impl BoundProvider {
    pub(crate) fn block(&self) -> &Block {
        &self.schema.block
    }
}

impl<'a> ProviderPool<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self {
            context,
            configured: RwLock::default(),
            offers_deferral: false,
        }
    }

    fn mock(&self, address: &ProviderConfig) -> Option<Arc<dyn Provider>> {
        self.context.overrides.as_ref()?.provider(address)
    }

    pub(crate) fn unconfigured(
        &self,
        address: &ProviderConfig,
    ) -> Result<Arc<dyn Provider>, Diagnostic> {
        self.mock(address).map_or_else(
            || self.context.providers.unconfigured(&address.provider),
            Ok,
        )
    }

    /// The provider for a configuration that a walk has configured.
    pub(crate) fn provider(&self, address: &ProviderConfig) -> Option<Arc<dyn Provider>> {
        Some(self.configured.read().get(address)?.provider.clone())
    }

    pub(crate) fn configuration(&self, address: &ProviderConfig) -> Option<Value> {
        self.configured
            .read()
            .get(address)
            .map(|configured| configured.config.clone())
    }

    pub(crate) fn with_unknown_configuration(&self) -> BTreeSet<ProviderConfig> {
        let configured = self.configured.read();
        let unknown = (configured.iter()).filter(|(_, it)| !it.config.is_wholly_known());
        unknown.map(|(address, _)| address.clone()).collect()
    }

    /// Where each configured provider works, if its configuration says.
    pub(crate) fn scopes(&self) -> Vec<ProviderScope> {
        let configured = self.configured.read();
        let mut addresses: Vec<_> = configured.keys().collect();
        addresses.retain(|address| !configured[*address].scope.is_empty());
        addresses.sort();
        let mut scopes = Vec::new();
        for address in addresses {
            let name = ProviderScope::name_of(address);
            let arguments = configured[address].scope.clone();
            scopes.push(ProviderScope { name, arguments });
        }
        scopes
    }

    pub(crate) fn schema(
        &self,
        address: &ProviderConfig,
        resource: &LocalResource,
    ) -> Result<Arc<ResourceSchema>, Diagnostic> {
        let LocalResource {
            mode, type_name, ..
        } = resource;
        let schema = self.context.providers.schema(&address.provider)?;
        schema
            .catalog(*mode)
            .get(type_name)?
            .cloned()
            .ok_or_else(|| {
                let blocks = [
                    (Mode::Managed, "resource"),
                    (Mode::Data, "data"),
                    (Mode::Ephemeral, "ephemeral"),
                ];
                let elsewhere = blocks
                    .into_iter()
                    .find(|(other, _)| schema.catalog(*other).contains(type_name));
                Diagnostic::error(format!("Unknown {} type", mode.noun()))
                    .detail(format!(
                        "The provider {} has no {} {type_name:?}.",
                        address.provider.short(),
                        mode.noun()
                    ))
                    .maybe_help(did_you_mean(type_name, schema.catalog(*mode).names()))
                    .maybe_help(elsewhere.map(|(other, block)| {
                        format!(
                            "It has a {} of that name: use a `{block}` block.",
                            other.noun()
                        )
                    }))
            })
    }
}

impl Drop for ProviderPool<'_> {
    fn drop(&mut self) {
        let ours = self.configured.get_mut();
        self.context
            .control
            .running
            .lock()
            .retain(|running| !ours.values().any(|own| Arc::ptr_eq(&own.provider, running)));
    }
}

impl WalkContext<'_> {
    /// Validates a provider's configuration and, unless only validating, starts it with that.
    pub(super) fn configure(
        &self,
        address: &ProviderConfig,
        block: Option<&ProviderBlock>,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let validating = self.evaluation.phase() == Phase::Validate;
        if let Some(mock) = self.pool.mock(address) {
            self.pool.configured.write().insert(
                address.clone(),
                Configured {
                    provider: mock,
                    config: Value::empty_object(),
                    scope: Vec::new(),
                },
            );
            return Ok(());
        }
        // An empty configuration may be filled in by whoever calls this module.
        let written = block
            .filter(|block| !block.body.attributes.is_empty() || !block.body.blocks.is_empty());
        if validating && written.is_none() {
            return Ok(());
        }
        let providers = &self.context.providers;
        let mut schema = diagnostics.record(providers.schema(&address.provider))?;
        // Validation skipped an empty configuration, and it too must not fail on a cached schema.
        let mut arguments = schema.config.block.attributes.values();
        if written.is_none() && arguments.any(|argument| argument.required) {
            providers.replace_cached_schemas();
            schema = diagnostics.record(providers.schema(&address.provider))?;
        }
        let config = match block {
            Some(block) => eval::decode(&block.body, &schema.config.block, scope, diagnostics)?,
            None => diagnostics.record(implied_config(address, &schema.config.block))?,
        };
        diagnostics.check()?;
        let mut provider_diagnostics = Diagnostics::new();
        let (unmarked, _) = config.unmark_deep();
        let result = if validating {
            let provider = diagnostics.record(self.pool.unconfigured(address))?;
            provider.validate_provider(&unmarked, &mut provider_diagnostics)
        } else if self.pool.configuration(address).as_ref() == Some(&unmarked) {
            // Planning has started over, and the provider is still configured.
            Ok(())
        } else {
            let provider = diagnostics.record(self.context.providers.start(&address.provider))?;
            // It is started with unknown values only if no round would make them known, and it
            // might then put everything off for ever.
            if self.pool.offers_deferral && unmarked.is_wholly_known() {
                provider.offer_deferral();
            }
            self.context.control.running.lock().push(provider.clone());
            self.pool.configured.write().insert(
                address.clone(),
                Configured {
                    provider: provider.clone(),
                    config: unmarked.clone(),
                    scope: scope_arguments(&schema.config.block.mark_sensitive(&config)),
                },
            );
            provider
                .validate_provider(&unmarked, &mut provider_diagnostics)
                .and_then(|()| provider.configure(&unmarked, &mut provider_diagnostics))
        };
        diagnostics.extend(locate_and_redact(
            provider_diagnostics,
            block.map(|block| (&block.body, block.span)),
            &config,
            address,
        ));
        result
    }

    /// The provider for a resource type, with the `provider_meta` of the module that declares it.
    pub(crate) fn bind(
        &self,
        address: &ProviderConfig,
        resource: &LocalResource,
        module: Option<ModuleId>,
        diagnostics: &mut Diagnostics,
    ) -> Result<BoundProvider, Reported> {
        let schema = diagnostics.record(self.pool.schema(address, resource))?;
        let provider = match self.pool.configured.read().get(address) {
            Some(configured) => Ok(configured.provider.clone()),
            None if self.evaluation.phase() == Phase::Validate => self.pool.unconfigured(address),
            None => Err(
                Diagnostic::error("Provider is not configured").detail(format!(
                    "{resource} needs {address}, which this run has not configured."
                )),
            ),
        };
        let provider = diagnostics.record(provider)?;
        let meta = match module {
            Some(module) => self.provider_meta(address, module, diagnostics)?,
            None => None,
        };
        Ok(BoundProvider {
            provider,
            address: address.clone(),
            schema,
            meta,
        })
    }

    fn provider_meta(
        &self,
        address: &ProviderConfig,
        module: ModuleId,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Value>, Reported> {
        let provider = &address.provider;
        let Some(block) = self.graph.modules[module].config.provider_meta(provider) else {
            return Ok(None);
        };
        let schema = diagnostics.record(self.context.providers.schema(provider))?;
        let Some(schema) = &schema.provider_meta else {
            return Err(diagnostics.report(
                Diagnostic::error("Provider takes no provider_meta")
                    .detail(format!(
                        "{} has no schema for this block.",
                        provider.short()
                    ))
                    .at(block.span),
            ));
        };
        let scope = self.evaluation.scope_without_instance(module);
        let meta = eval::decode(&block.body, schema, &scope, diagnostics)?;
        Ok(Some(meta.unmark_deep().0))
    }

    /// The bound provider that a test puts in place of `usual` for one instance, if any.
    pub(crate) fn rebind(
        &self,
        usual: &BoundProvider,
        address: &ResourceInstance,
    ) -> Option<BoundProvider> {
        let provider = self
            .context
            .overrides
            .as_ref()?
            .instance(address, &usual.provider)?;
        Some(BoundProvider {
            provider,
            ..usual.clone()
        })
    }
}

fn implied_config(address: &ProviderConfig, schema: &Block) -> Result<Value, Diagnostic> {
    match schema
        .attributes
        .iter()
        .find(|(_, attribute)| attribute.required)
    {
        None => Ok(schema.empty_value()),
        Some((name, _)) => Err(Diagnostic::error("Provider needs a configuration")
            .detail(format!(
                "The provider {} requires the argument {name:?}, and there is no block for it.",
                address.provider.short()
            ))
            .help(format!(
                "Add a provider {:?} block to the root module.",
                address.provider.type_name
            ))),
    }
}
