//! What the workers of one walk share.

use std::collections::hash_map::Entry;
use std::fmt::Display;
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::conditions::Checks;
use super::import_secrets::ImportSecrets;
use super::leases::Leases;
use super::{Evaluation, ModuleInstanceScope, ProviderPool};
use crate::declarations::{Declarations, Kind};
use crate::graph::{self, Dag, Lane, Limits, NodeId, WalkProblem, WalkResult, Work};
use crate::{Context, EventKind, Id, Operation};
use planwalk_lang::addr;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::value::Value;

pub(crate) struct WalkContext<'a> {
    pub context: &'a Context,
    pub evaluation: &'a Evaluation,
    pub graph: &'a Declarations,
    pub pool: &'a ProviderPool<'a>,
    pub checks: Checks,
    /// In a refresh, a failed condition is a warning and stops nothing.
    pub conditions_only_warn: bool,
    pub import_secrets: ImportSecrets,
    pub(super) leases: Leases,
    /// Each diagnostic, by what it says of any instance.
    reported: Mutex<FxHashMap<Diagnostic, Diagnostic>>,
    /// Set once `reported` holds an error.
    failure: OnceLock<Reported>,
}

/// An operation on an object, whose start the observers have been told of.
pub(crate) struct StartedOperation<'a> {
    context: &'a Context,
    step: Option<usize>,
    object: &'a addr::Object,
    operation: Operation,
    shows_id: bool,
    started: Instant,
}

impl<'a> WalkContext<'a> {
    pub(crate) fn new(
        context: &'a Context,
        evaluation: &'a Evaluation,
        pool: &'a ProviderPool<'a>,
    ) -> Self {
        Self {
            context,
            evaluation,
            graph: &evaluation.graph,
            pool,
            checks: Checks::default(),
            conditions_only_warn: false,
            import_secrets: ImportSecrets::default(),
            leases: Leases::default(),
            reported: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    /// Walks a graph, and keeps ephemeral resources open until its end. The result is an error
    /// unless every node is done and every ephemeral resource was renewed and closed.
    pub(crate) fn run_graph<N: Sync, R: Sync, Batch: Send + Sync>(
        &self,
        dag: &Dag<N, R>,
        work: &dyn Work<Batch = Batch>,
        priorities: &[u64],
    ) -> WalkResult {
        self.run_graph_then(dag, work, priorities, || {})
    }

    /// Like [`Self::run_graph`]. If every node is done, `then` runs before anything is closed.
    pub(crate) fn run_graph_then<N: Sync, R: Sync, Batch: Send + Sync>(
        &self,
        dag: &Dag<N, R>,
        work: &dyn Work<Batch = Batch>,
        priorities: &[u64],
        then: impl FnOnce(),
    ) -> WalkResult {
        static PROCESSORS: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let limits = Limits {
            compute: self.context.parallelism.min(*PROCESSORS),
            blocking: self.context.parallelism,
        };
        self.with_leases(|| {
            let walked = graph::walk(dag, work, priorities, limits);
            if walked.result.is_ok() {
                then();
            }
            walked
        })
    }

    /// Records diagnostics, and sends the new ones to the observers at once.
    pub(crate) fn report(&self, diagnostics: impl Into<Diagnostics>) {
        self.report_all(diagnostics.into());
    }

    pub(crate) fn report_error(&self, error: Diagnostic) -> Reported {
        let mut diagnostics = Diagnostics::new();
        let reported = diagnostics.report(error);
        self.report_all(diagnostics);
        reported
    }

    fn report_all(&self, diagnostics: Diagnostics) {
        if let Err(failure) = diagnostics.check() {
            self.failure.get_or_init(|| failure);
        }
        for diagnostic in diagnostics {
            let diagnostic = self.import_secrets.redact(diagnostic);
            // Instances that fail in just the same way give one error.
            let likeness = Diagnostic {
                instance: None,
                ..diagnostic.clone()
            };
            let is_new = match self.reported.lock().entry(likeness) {
                Entry::Occupied(_) => false,
                Entry::Vacant(slot) => {
                    slot.insert(diagnostic.clone());
                    true
                }
            };
            if is_new {
                self.context
                    .hooks
                    .emit(|| EventKind::Diagnostic(Box::new(diagnostic)));
            }
        }
    }

    /// Runs one piece of work and reports its diagnostics. It fails if any of them is an error.
    pub(crate) fn attempt<T>(
        &self,
        work: impl FnOnce(&mut Diagnostics) -> Result<T, Reported>,
    ) -> Result<T, Reported> {
        let mut diagnostics = Diagnostics::new();
        let result = diagnostics.attempt(work);
        self.report_all(diagnostics);
        result
    }

    /// Fails if any error has been reported.
    pub(crate) fn check_no_errors(&self) -> Result<(), Reported> {
        match self.failure.get() {
            Some(failure) => Err(*failure),
            None => Ok(()),
        }
    }

    /// [`Work::report`], for a walk of the declaration graph.
    pub(crate) fn report_problem(&self, problem: WalkProblem<'_>) -> Reported {
        self.report_error(match problem {
            WalkProblem::Panic { node, message } => {
                panic_error(&self.graph.address(node), message).at(self.graph.span(node))
            }
            WalkProblem::Stopped => self.interruption(),
            WalkProblem::Unfinished { reason } => {
                Diagnostic::internal(format!("The run ended before its work was done: {reason}."))
            }
        })
    }

    /// The error for work that a stop has cut short.
    pub(crate) fn interruption(&self) -> Diagnostic {
        let error = match self.evaluation.phase() {
            Phase::Validate => {
                Diagnostic::error("Validation was interrupted").detail("Nothing was changed.")
            }
            Phase::Plan | Phase::Console => {
                Diagnostic::error("Planning was interrupted").detail("Nothing was changed.")
            }
            Phase::Apply => {
                Diagnostic::error("The apply was stopped").detail("Plan again to see what is left.")
            }
        };
        error.code(Code::Interrupted)
    }

    pub(crate) fn diagnostics(&self) -> Diagnostics {
        let reported: Diagnostics = self.reported.lock().values().cloned().collect();
        reported.sorted()
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.context.control.is_stopping()
    }

    /// Whether work on a node waits for a plugin or only computes.
    pub(crate) fn lane(&self, node: NodeId) -> Lane {
        let is_in_process = match &self.graph.dag[node].kind {
            Kind::Provider(address, _) => address.provider.is_builtin(),
            Kind::Resource(resource) => {
                crate::objects::is_in_process(&resource.provider, &resource.address.local)
            }
            _ => true,
        };
        if is_in_process {
            Lane::Compute
        } else {
            Lane::Blocking
        }
    }

    /// The instances of the module that declares `node`.
    pub(crate) fn module_instances(&self, node: NodeId) -> &'a [ModuleInstanceScope] {
        self.evaluation
            .module_instances
            .of(self.graph.dag[node].module)
    }

    /// Tells the observers that an operation starts. `known` is the object so far, with its marks.
    pub(crate) fn begin<'c>(
        &'c self,
        step: Option<usize>,
        object: &'c addr::Object,
        operation: Operation,
        known: Option<&Value>,
    ) -> StartedOperation<'c> {
        let shows_id = !self.import_secrets.contains(&object.instance);
        self.context.hooks.emit(|| EventKind::Started {
            step,
            object: object.clone(),
            operation,
            id: known.filter(|_| shows_id).and_then(id),
        });
        StartedOperation {
            context: self.context,
            step,
            object,
            operation,
            shows_id,
            started: Instant::now(),
        }
    }
}

impl StartedOperation<'_> {
    /// Like [`Self::end`], but a call that its provider only put off has not failed.
    pub(crate) fn end_call(
        self,
        result: Result<Option<&Value>, &Reported>,
        received: &Diagnostics,
    ) {
        let mut errors = received.iter().filter(|it| it.is_error()).peekable();
        let is_put_off = errors.peek().is_some() && errors.all(|it| it.code.is_put_off());
        self.end(if is_put_off { Ok(None) } else { result });
    }

    /// The object of a result must carry its marks, or a sensitive id would be shown.
    pub(crate) fn end(self, result: Result<Option<&Value>, &Reported>) {
        let shown = result.ok().flatten().filter(|_| self.shows_id);
        self.context.hooks.emit(|| EventKind::Ended {
            step: self.step,
            object: self.object.clone(),
            operation: self.operation,
            id: shown.and_then(id),
            elapsed: self.started.elapsed(),
            succeeded: result.is_ok(),
        });
    }
}

/// The error for a panic that was caught during the work on `subject`.
pub(crate) fn panic_error(subject: &dyn Display, message: &str) -> Diagnostic {
    Diagnostic::internal(format!(
        "The work on {subject} ended in a panic: {message}. What depends on it was not started."
    ))
}

fn id(object: &Value) -> Option<Id> {
    if object.is_marked() {
        return None;
    }
    ["id", "name"].into_iter().find_map(|key| {
        let value = object.get(key).filter(|value| !value.is_marked())?;
        let value = value.as_name().filter(|id| !repeats_secret(id, object))?;
        Some(Id {
            key,
            value: value.clone(),
        })
    })
}

/// A secret string of this many bytes is too long to occur inside other text by chance.
pub(crate) const MIN_PHRASE: usize = 8;

/// Providers make ids from arguments, and the copy has no mark.
fn repeats_secret(id: &str, object: &Value) -> bool {
    let mut found = false;
    object.walk(&mut |_, part| {
        if !part.is_marked() {
            return part.has_marks_deep();
        }
        found |= part.has_string(|it| it == id || (it.len() >= MIN_PHRASE && id.contains(it)));
        false
    });
    found
}
