//! Answering one root's `terraform_remote_state` with what this run knows of another root.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use planwalk_engine::estate::{RemoteRead, UpstreamSecrets, planned_outputs};
use planwalk_engine::plan::Plan;
use planwalk_engine::provider::{RemoteOutputs, RemoteStateReader};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;
use planwalk_remote::backend;

use crate::cli::estate::{Estate, RootId, StatePlace};

/// What each root of an estate gives to its readers.
pub(super) struct EstateOutputs {
    by_place: BTreeMap<StatePlace, RootId>,
    names: Vec<String>,
    sources: Vec<RwLock<Source>>,
}

#[derive(Clone)]
pub(super) enum Source {
    Stored,
    /// This run may change its outputs, and has not got that far.
    Pending,
    Known(Arc<KnownOutputs>),
}

pub(super) struct KnownOutputs {
    outputs: RemoteOutputs,
    sensitive: BTreeSet<String>,
    /// Those of its sensitive outputs, and those that it has read itself and may pass on.
    secrets: UpstreamSecrets,
}

impl KnownOutputs {
    fn of_state(state: &State, mut secrets: UpstreamSecrets) -> Self {
        let mut sensitive = BTreeSet::new();
        for (name, output) in state.outputs.iter().filter(|(_, it)| it.sensitive) {
            secrets.add_value(&output.value);
            sensitive.insert(name.clone());
        }
        Self {
            outputs: RemoteOutputs::from(state),
            sensitive,
            secrets,
        }
    }

    pub(super) fn after_apply(plan: &Plan, state: &State, secrets: UpstreamSecrets) -> Self {
        let mut known = Self::of_state(state, secrets);
        known.outputs.is_deferred = plan.has_deferred();
        known
    }

    pub(super) fn of_plan(plan: &Plan, secrets: UpstreamSecrets) -> Self {
        let mut known = Self::of_state(&plan.prior_state, secrets);
        known.outputs = planned_outputs(plan);
        for (name, output) in &plan.outputs {
            if output.before_sensitive || output.after_sensitive {
                known.secrets.add_value(&output.before);
                known.secrets.add_value(&output.after);
                known.sensitive.insert(name.to_string());
            }
        }
        known
    }
}

impl EstateOutputs {
    /// At first every root is read from its backend.
    pub(super) fn new(estate: &Estate) -> Self {
        let roots = estate.roots.iter();
        let places =
            (roots.clone().enumerate()).filter_map(|(id, it)| Some((it.state.clone()?, id)));
        Self {
            by_place: places.collect(),
            names: roots.clone().map(|root| root.name.clone()).collect(),
            sources: roots.map(|_| RwLock::new(Source::Stored)).collect(),
        }
    }

    pub(super) fn set(&self, root: RootId, source: Source) {
        *self.sources[root].write() = source;
    }

    /// The root whose state is read, if it is one of the estate's.
    pub(super) fn root_of(&self, read: &RemoteRead, environment: &Environment) -> Option<RootId> {
        self.by_place.get(&place_of(read, environment)?).copied()
    }
}

fn place_of(read: &RemoteRead, environment: &Environment) -> Option<StatePlace> {
    StatePlace::of_remote_state(&read.backend, &read.config, &read.workspace, environment).ok()
}

/// One root's reads, in one plan or one apply.
pub(super) struct RootReader {
    outputs: Arc<EstateOutputs>,
    root: RootId,
    environment: Environment,
    /// While planning, the roots that it is known to come after. Whether any other is finished is
    /// chance, and a plan must not depend on that.
    linked: Option<BTreeSet<RootId>>,
    unlinked: Mutex<BTreeSet<RootId>>,
    was_too_early: AtomicBool,
    /// The root's own state, which remembers what it read last time.
    stored: OnceLock<Arc<State>>,
    secrets: RwLock<UpstreamSecrets>,
}

impl RootReader {
    pub(super) fn new(
        outputs: Arc<EstateOutputs>,
        root: RootId,
        environment: Environment,
        linked: Option<BTreeSet<RootId>>,
    ) -> Self {
        Self {
            outputs,
            root,
            environment,
            linked,
            unlinked: Mutex::default(),
            was_too_early: AtomicBool::new(false),
            stored: OnceLock::new(),
            secrets: RwLock::default(),
        }
    }

    pub(super) fn set_stored(&self, state: Arc<State>) {
        _ = self.stored.set(state);
    }

    pub(super) fn secrets(&self) -> UpstreamSecrets {
        self.secrets.read().clone()
    }

    pub(super) fn add_secrets(&self, secrets: &UpstreamSecrets) {
        let texts = secrets.texts().iter().cloned();
        self.secrets.write().add_texts(texts);
    }

    /// The roots that it turned out to read, and that the configuration alone did not show.
    pub(super) fn unlinked(&self) -> BTreeSet<RootId> {
        self.unlinked.lock().clone()
    }

    /// Whether a read failed because the other root has to come first.
    pub(super) fn was_too_early(&self) -> bool {
        self.was_too_early.load(Ordering::SeqCst)
    }

    /// Whether the plan under way is void, and will be made again after the root that it reads.
    pub(super) fn will_plan_again(&self) -> bool {
        self.linked.is_some() && self.was_too_early()
    }

    fn source(&self, other: RootId) -> Source {
        let source = self.outputs.sources[other].read().clone();
        if self.linked.as_ref().is_none_or(|it| it.contains(&other)) {
            return source;
        }
        self.unlinked.lock().insert(other);
        match source {
            Source::Stored => Source::Stored,
            Source::Pending | Source::Known(_) => Source::Pending,
        }
    }

    /// The other root may have stored a new secret since this one last read it.
    fn note_earlier_secrets(&self, place: Option<StatePlace>, known: &KnownOutputs) {
        let Some(stored) = self.stored.get().filter(|_| !known.sensitive.is_empty()) else {
            return;
        };
        for read in RemoteRead::all_in_state(stored) {
            if place_of(&read, &self.environment) == place {
                for value in known.sensitive.iter().filter_map(|it| read.outputs.get(it)) {
                    self.secrets.write().add_value(value);
                }
            }
        }
    }
}

impl RemoteStateReader for RootReader {
    fn read(
        &self,
        kind: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<RemoteOutputs>, Diagnostic> {
        // Arguments that name no place are left for the backend to complain about.
        let place = StatePlace::of_remote_state(kind, config, workspace, &self.environment).ok();
        let other = place.as_ref().and_then(|it| self.outputs.by_place.get(it));
        let other = other.copied().filter(|other| *other != self.root);
        let known = match other.map(|other| (other, self.source(other))) {
            Some((_, Source::Known(known))) => known,
            Some((other, Source::Pending)) => {
                self.was_too_early.store(true, Ordering::SeqCst);
                return Err(too_early(&self.outputs.names[other]));
            }
            Some((_, Source::Stored)) | None => {
                match backend::read_remote_state(kind, config, workspace, &self.environment)? {
                    Some(state) => Arc::new(KnownOutputs::of_state(&state, Default::default())),
                    None => return Ok(None),
                }
            }
        };
        self.add_secrets(&known.secrets);
        self.note_earlier_secrets(place, &known);
        Ok(Some(known.outputs.clone()))
    }
}

fn too_early(other: &str) -> Diagnostic {
    Diagnostic::error("Another root is not applied yet")
        .detail(format!(
            "This reads the state of {other}, which was not known when the roots were put in order."
        ))
        .help(
            "Run the command again. A link in planwalk.toml keeps the two in order from the start.",
        )
}
