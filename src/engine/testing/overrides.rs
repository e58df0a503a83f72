//! The mocks and overrides of one run, with their values evaluated, as the engine asks for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::mock_provider::MockProvider;
use super::mocks::{GivenValues, Mock, Override};
use crate::Overrides;
use crate::provider::{Provider, Providers};
use planwalk_lang::addr::{
    self, InstanceKey, ModuleInstance, ProviderConfig, ResourceInstance, Target,
};
use planwalk_lang::config::Config;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::value::{Type, Value};

#[derive(Clone)]
pub(crate) struct MockValues {
    /// A known object without marks.
    pub object: Value,
    pub during_plan: bool,
    pub span: Span,
}

impl MockValues {
    fn evaluate(given: &GivenValues, scope: &dyn Scope, diagnostics: &mut Diagnostics) -> Self {
        let mut object = Value::empty_object();
        if let Some(expr) = &given.values {
            match eval::evaluate(expr, scope, diagnostics) {
                Ok(value) if value.entries().is_some() && value.is_wholly_known() => object = value,
                Ok(_) => diagnostics
                    .push(Diagnostic::error("Mocked values must be a known object").at(given.span)),
                Err(_) => {}
            }
        }
        Self {
            object: object.unmark_deep().0,
            during_plan: given.during_plan,
            span: given.span,
        }
    }
}

/// Overrides in order of precedence. An address without a key covers every instance, and yields to
/// one with a key.
#[derive(Default)]
pub(crate) struct TargetedValues(Vec<(Target, MockValues)>);

impl TargetedValues {
    pub(crate) fn evaluate<'a>(
        overrides: impl IntoIterator<Item = &'a Override>,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let evaluate = |item: &Override| {
            (
                item.target.clone(),
                MockValues::evaluate(&item.given, scope, diagnostics),
            )
        };
        let mut all: Vec<_> = overrides.into_iter().map(evaluate).collect();
        all.sort_by_key(|(target, _)| {
            let module_keys = target
                .module()
                .steps()
                .iter()
                .filter(|step| !step.key.is_none())
                .count();
            std::cmp::Reverse(module_keys + usize::from(matches!(target, Target::Instance(_))))
        });
        Self(all)
    }

    pub(crate) fn for_instance(&self, address: &ResourceInstance) -> Option<&MockValues> {
        self.find(address.module(), |target| {
            target.to_instance().is_some_and(|own| {
                own.resource.local == address.resource.local && covers(&own.key, &address.key)
            })
        })
    }

    fn find(
        &self,
        module: &ModuleInstance,
        names_it: impl Fn(&Target) -> bool,
    ) -> Option<&MockValues> {
        let is_in_module = |target: &Target| {
            let own = target.module().steps();
            let other = module.steps();
            own.len() == other.len()
                && own
                    .iter()
                    .zip(other)
                    .all(|(own, other)| own.name == other.name && covers(&own.key, &other.key))
        };
        self.0
            .iter()
            .find(|(target, _)| is_in_module(target) && names_it(target))
            .map(|(_, values)| values)
    }
}

fn covers(written: &InstanceKey, key: &InstanceKey) -> bool {
    written.is_none() || written == key
}

impl MockProvider {
    pub(crate) fn of_mock(
        mock: &Mock,
        real: addr::Provider,
        providers: &Arc<Providers>,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let defaults = mock
            .defaults
            .iter()
            .map(|(key, given)| (key.clone(), MockValues::evaluate(given, scope, diagnostics)));
        Self {
            real,
            providers: providers.clone(),
            defaults: defaults.collect(),
            overrides: TargetedValues::evaluate(&mock.overrides, scope, diagnostics),
            fallback: MockValues {
                object: Value::empty_object(),
                during_plan: mock.during_plan,
                span: mock.span,
            },
        }
    }
}

pub(crate) struct RunOverrides {
    pub config: Arc<Config>,
    pub providers: Arc<Providers>,
    pub mocks: BTreeMap<ProviderConfig, Arc<MockProvider>>,
    pub targeted: TargetedValues,
}

impl Overrides for RunOverrides {
    fn provider(&self, config: &ProviderConfig) -> Option<Arc<dyn Provider>> {
        Some(self.mocks.get(config)?.clone())
    }

    fn instance(
        &self,
        address: &ResourceInstance,
        _usual: &Arc<dyn Provider>,
    ) -> Option<Arc<dyn Provider>> {
        let values = self.targeted.for_instance(address)?;
        let node = self.config.module(&address.module().path())?;
        Some(Arc::new(MockProvider {
            real: node
                .provider_config(node.resources.get(&address.resource.local)?)
                .provider
                .clone(),
            providers: self.providers.clone(),
            overrides: TargetedValues::default(),
            defaults: BTreeMap::new(),
            fallback: values.clone(),
        }))
    }

    fn module(&self, address: &ModuleInstance) -> Option<Value> {
        let given = &self
            .targeted
            .find(address, |target| matches!(target, Target::Module(_)))?
            .object;
        let names = self.config.module(&address.path())?.outputs.keys();
        Some(Value::object(names.map(|name| {
            (
                name.clone(),
                given
                    .get(name)
                    .cloned()
                    .unwrap_or_else(|| Value::null(Type::Dynamic)),
            )
        })))
    }
}

/// Warns of each override whose target none of the configurations declares.
pub(crate) fn check_targets<'a>(
    overrides: impl IntoIterator<Item = &'a Override>,
    configs: &[&Config],
    diagnostics: &mut Diagnostics,
) {
    for Override {
        target,
        target_span,
        ..
    } in overrides
    {
        let declares = |config: &&Config| match target.resource() {
            Some(resource) => config.resource(&resource.config()).is_some(),
            None => config.module(&target.module().path()).is_some(),
        };
        if !configs.iter().any(declares) {
            let detail = format!("The configuration under test does not declare {target}.");
            diagnostics.push(
                Diagnostic::warning("An override has no target")
                    .detail(detail)
                    .at(*target_span),
            );
        }
    }
}
