//! The values of one walk, and the evaluation of everything that validate, plan and apply treat alike.

mod conditions;
mod ephemeral;
mod expansion;
mod frames;
mod inspector;
mod provider_pool;
mod resource_config;
mod run;
mod scope;
mod values;

use std::sync::Arc;

pub(super) use conditions::{Checks, Subject};
pub(super) use expansion::{Expansion, RepetitionData};
pub(super) use frames::{Instances, ModuleInstanceScope, ModuleInstanceScopes};
pub use inspector::Inspector;
pub(super) use inspector::inspect;
pub(super) use provider_pool::{BoundProvider, ProviderPool};
pub(super) use resource_config::place;
pub(super) use run::WalkContext;
pub(super) use scope::FrameScope;
pub(super) use values::too_many_instances;

use super::Context;
use super::declarations::Declarations;
use crate::provider::Providers;
use planwalk_lang::config::InputValues;
use planwalk_lang::eval::functions::{Environment, Phase};

/// All that an expression can read. It outlives its walk in an [`Inspector`].
pub(super) struct Evaluation {
    pub graph: Arc<Declarations>,
    pub frames: ModuleInstanceScopes,
    pub environment: Environment,
    pub inputs: InputValues,
    providers: Arc<Providers>,
    workspace: String,
    original_dir: String,
}

impl Evaluation {
    pub fn new(
        context: &Context,
        graph: &Arc<Declarations>,
        phase: Phase,
        inputs: InputValues,
    ) -> Self {
        Self {
            graph: graph.clone(),
            frames: ModuleInstanceScopes::new(graph),
            environment: Environment {
                base_dir: ".".into(),
                home: context.home.clone(),
                phase,
                ..Environment::default()
            },
            inputs,
            providers: context.providers.clone(),
            workspace: context.workspace.clone(),
            original_dir: context.original_dir.to_string_lossy().into_owned(),
        }
    }

    pub fn phase(&self) -> Phase {
        self.environment.phase
    }
}
