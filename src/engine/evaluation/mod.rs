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
pub(super) use expansion::{Expansion, Repeat};
pub(super) use frames::{Frame, Frames, Instances};
pub use inspector::Inspector;
pub(super) use inspector::inspect;
pub(super) use provider_pool::{Binding, ProviderPool};
pub(super) use resource_config::place;
pub(super) use run::Run;
pub(super) use scope::FrameScope;
pub(super) use values::too_many_instances;

use super::Context;
use super::declarations::Declarations;
use crate::config::InputValues;
use crate::eval::functions::{Environment, Phase};
use crate::provider::Providers;

/// All that an expression can read. It outlives its walk in an [`Inspector`].
pub(super) struct Evaluation {
    pub graph: Arc<Declarations>,
    pub frames: Frames,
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
            frames: Frames::new(graph),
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
