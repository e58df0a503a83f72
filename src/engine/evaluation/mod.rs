//! The values of one walk, and the evaluation of everything that validate, plan and apply treat
//! alike.

mod conditions;
mod deferral;
mod ephemeral;
mod expansion;
mod import_secrets;
mod inspector;
mod leases;
mod module_calls;
mod module_instances;
mod outputs;
mod provider_pool;
mod resource_config;
mod scope;
mod values;
mod walk_context;

use std::sync::Arc;

pub(super) use conditions::{CheckSubject, Checks, secret_message_warning};
pub(super) use deferral::Deferral;
pub(super) use expansion::{Expansion, RepetitionData};
pub(super) use import_secrets::ID_SEPARATORS;
pub use inspector::Inspector;
pub(super) use inspector::known_outputs;
pub(super) use module_calls::too_many_instances;
pub(super) use module_instances::{Instances, ModuleInstanceScope, ModuleInstanceScopes};
pub(super) use provider_pool::{BoundProvider, ProviderPool};
pub(super) use resource_config::locate_and_redact;
pub(super) use scope::ExpressionScope;
pub(super) use values::value_for_variable;
pub(super) use walk_context::{MIN_PHRASE, WalkContext, panic_error};

use super::Context;
use super::declarations::Declarations;
use crate::provider::Providers;
use planwalk_lang::config::InputValues;
use planwalk_lang::eval::functions::{FunctionContext, Phase};

/// All that an expression can read. It outlives its walk in an [`Inspector`].
pub(super) struct Evaluation {
    pub graph: Arc<Declarations>,
    pub module_instances: ModuleInstanceScopes,
    pub function_context: FunctionContext,
    pub inputs: InputValues,
    pub providers: Arc<Providers>,
    workspace: String,
    original_dir: String,
}

impl Evaluation {
    pub(crate) fn new(
        context: &Context,
        graph: &Arc<Declarations>,
        phase: Phase,
        inputs: InputValues,
    ) -> Self {
        Self {
            graph: graph.clone(),
            module_instances: ModuleInstanceScopes::new(graph),
            function_context: FunctionContext {
                phase,
                ..FunctionContext::new(context.environment.clone())
            },
            inputs,
            providers: context.providers.clone(),
            workspace: context.workspace.clone(),
            original_dir: context.original_dir.to_string_lossy().into_owned(),
        }
    }

    pub(crate) fn phase(&self) -> Phase {
        self.function_context.phase
    }
}
