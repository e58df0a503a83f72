//! What each root of an estate gives to those that read its state: its outputs, and their secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use planwalk_engine::estate::{RemoteRead, UpstreamSecrets, planned_outputs};
use planwalk_engine::plan::Plan;
use planwalk_engine::provider::RemoteOutputs;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::State;
use planwalk_lang::system::Environment;

use crate::cli::estate::{Estate, RootId, StatePlace};
use crate::cli::project::Project;

pub(super) struct EstateOutputs {
    by_place: BTreeMap<StatePlace, RootId>,
    roots: Vec<RootOutputs>,
}

struct RootOutputs {
    name: String,
    project: Project,
    source: RwLock<Source>,
    stored: OnceLock<Stored>,
    stored_with_secrets: OnceLock<Arc<KnownOutputs>>,
}

#[derive(Clone)]
pub(super) enum Source {
    Stored,
    /// This run may change its outputs, and has not got that far.
    Pending,
    Known(Arc<KnownOutputs>),
}

#[derive(Clone, Default)]
pub(super) struct KnownOutputs {
    pub outputs: RemoteOutputs,
    sensitive: BTreeSet<String>,
    /// Those of its sensitive outputs, and those that it has read itself and may pass on.
    pub secrets: UpstreamSecrets,
}

/// A root's state as it was before this run.
pub(super) struct Stored {
    pub state: Result<Arc<State>, Diagnostics>,
    /// What it remembers reading of the estate's other roots.
    pub reads: Vec<(RootId, RemoteRead)>,
    own: KnownOutputs,
}

impl KnownOutputs {
    pub(super) fn of_state(state: &State, mut secrets: UpstreamSecrets) -> Self {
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
        // The state lacks a deferred output, or still has its old value.
        let mut planned = planned_outputs(plan).values;
        for name in &plan.deferred_outputs {
            known.outputs.values.remove(name);
            known.outputs.values.extend(planned.remove_entry(name));
        }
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

    /// Adds these secrets, and the values that an earlier read got for the sensitive outputs.
    pub(super) fn add_secrets_of(&self, read: &RemoteRead, secrets: &mut UpstreamSecrets) {
        secrets.add_texts(self.secrets.texts().iter().cloned());
        for value in self.sensitive.iter().filter_map(|it| read.outputs.get(it)) {
            secrets.add_value(value);
        }
    }
}

impl EstateOutputs {
    /// At first every root is read from its backend.
    pub(super) fn new(estate: &Estate) -> Self {
        let mut by_place = BTreeMap::new();
        let mut roots = Vec::new();
        for (id, root) in estate.roots.iter().enumerate() {
            by_place.extend(root.state.clone().map(|place| (place, id)));
            roots.push(RootOutputs {
                name: root.name.clone(),
                project: root.project.clone(),
                source: RwLock::new(Source::Stored),
                stored: OnceLock::new(),
                stored_with_secrets: OnceLock::new(),
            });
        }
        Self { by_place, roots }
    }

    pub(super) fn name(&self, root: RootId) -> &str {
        &self.roots[root].name
    }

    pub(super) fn source(&self, root: RootId) -> Source {
        self.roots[root].source.read().clone()
    }

    pub(super) fn set(&self, root: RootId, source: Source) {
        *self.roots[root].source.write() = source;
    }

    pub(super) fn root_at(&self, place: &StatePlace) -> Option<RootId> {
        self.by_place.get(place).copied()
    }

    /// The root whose state is read, if it is one of the estate's.
    pub(super) fn root_of(&self, read: &RemoteRead, environment: &Environment) -> Option<RootId> {
        let place =
            StatePlace::of_remote_state(&read.backend, &read.config, &read.workspace, environment);
        self.root_at(&place.ok()?)
    }

    /// A root's outputs with every secret that they may hold. One that is not sensitive itself may
    /// pass on another root's, so without a plan this follows the stored reads upstream.
    pub(super) fn with_secrets(&self, root: RootId) -> Arc<KnownOutputs> {
        if let Source::Known(known) = self.source(root) {
            return known;
        }
        let gather = || Arc::new(self.gather_secrets(root));
        self.roots[root]
            .stored_with_secrets
            .get_or_init(gather)
            .clone()
    }

    fn gather_secrets(&self, root: RootId) -> KnownOutputs {
        let mut known = self.stored(root).own.clone();
        let mut seen = BTreeSet::from([root]);
        let mut pending = vec![root];
        while let Some(reader) = pending.pop() {
            for (other, read) in &self.stored(reader).reads {
                (self.stored(*other).own).add_secrets_of(read, &mut known.secrets);
                if seen.insert(*other) {
                    pending.push(*other);
                }
            }
        }
        known
    }

    /// It is read once, and without a lock.
    pub(super) fn stored(&self, root: RootId) -> &Stored {
        let read = || {
            self.roots[root]
                .project
                .read_state(None)
                .map(|it| it.state())
        };
        self.roots[root]
            .stored
            .get_or_init(|| self.describe(root, read()))
    }

    /// Spares that reading, for a root whose state is at hand.
    pub(super) fn note_stored(&self, root: RootId, state: &Arc<State>) -> &Stored {
        self.roots[root]
            .stored
            .get_or_init(|| self.describe(root, Ok(state.clone())))
    }

    fn describe(&self, root: RootId, state: Result<Arc<State>, Diagnostics>) -> Stored {
        let (mut reads, mut own) = (Vec::new(), KnownOutputs::default());
        if let Ok(state) = &state {
            own = KnownOutputs::of_state(state, UpstreamSecrets::default());
            for read in RemoteRead::all_in_state(state) {
                let other = self.root_of(&read, &self.roots[root].project.environment);
                reads.extend(other.filter(|it| *it != root).map(|it| (it, read)));
            }
        }
        Stored { state, reads, own }
    }
}
