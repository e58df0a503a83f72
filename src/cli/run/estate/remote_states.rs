//! Answering one root's `terraform_remote_state` with what this run knows of another root.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, RwLock};
use planwalk_engine::estate::UpstreamSecrets;
use planwalk_engine::provider::{RemoteOutputs, RemoteStateReader};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;
use planwalk_remote::backend;

use super::outputs::{EstateOutputs, KnownOutputs, Source};
use crate::cli::estate::{RootId, StatePlace};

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
    has_read_unknown: AtomicBool,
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
            has_read_unknown: AtomicBool::new(false),
            secrets: RwLock::default(),
        }
    }

    /// Learns the secrets that the root's own objects may hold from earlier reads. The other root
    /// may have changed them since, and the configuration may no longer read them.
    pub(super) fn note_earlier_reads(&self, stored: &Arc<State>) {
        for (other, read) in &self.outputs.note_stored(self.root, stored).reads {
            let known = self.outputs.with_secrets(*other);
            known.add_secrets_of(read, &mut self.secrets.write());
        }
    }

    /// Takes note of a read that the plan leaves to the apply, as if it had been made.
    pub(super) fn expect_read_of(&self, other: RootId) {
        if matches!(self.source(other), Source::Pending) {
            self.was_too_early.store(true, Ordering::SeqCst);
        }
    }

    /// Whether it has been given an output that is unknown until another root is applied.
    pub(super) fn has_read_unknown(&self) -> bool {
        self.has_read_unknown.load(Ordering::SeqCst)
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
        let source = self.outputs.source(other);
        if self.linked.as_ref().is_none_or(|it| it.contains(&other)) {
            return source;
        }
        self.unlinked.lock().insert(other);
        match source {
            Source::Stored => Source::Stored,
            Source::Pending | Source::Known(_) => Source::Pending,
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
        let other = place.and_then(|place| self.outputs.root_at(&place));
        let other = other.filter(|other| *other != self.root);
        let known = match other.map(|other| (other, self.source(other))) {
            Some((_, Source::Known(known))) => known,
            Some((other, Source::Pending)) => {
                self.was_too_early.store(true, Ordering::SeqCst);
                return Err(too_early(self.outputs.name(other)));
            }
            Some((_, Source::Stored)) | None => {
                // An apply has been given these with its plan.
                if let Some(other) = other.filter(|_| self.linked.is_some()) {
                    self.add_secrets(&self.outputs.with_secrets(other).secrets);
                }
                match backend::read_remote_state(kind, config, workspace, &self.environment)? {
                    Some(state) => Arc::new(KnownOutputs::of_state(&state, Default::default())),
                    None => return Ok(None),
                }
            }
        };
        self.add_secrets(&known.secrets);
        if !known.outputs.values.values().all(Value::is_wholly_known) {
            self.has_read_unknown.store(true, Ordering::SeqCst);
        }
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
