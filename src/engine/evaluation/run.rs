//! What the workers of one walk share.

use std::sync::OnceLock;
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::conditions::Checks;
use super::ephemeral::Leases;
use super::{Evaluation, ModuleInstanceScope, ProviderPool};
use crate::declarations::{Declarations, Kind};
use crate::graph::{self, Dag, Lane, Limits, NodeId, Status, Work};
use crate::{Context, EventKind, Id, Operation};
use planwalk_lang::addr;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::value::Value;

pub(crate) struct WalkContext<'a> {
    pub context: &'a Context,
    pub evaluation: &'a Evaluation,
    pub graph: &'a Declarations,
    pub pool: &'a ProviderPool<'a>,
    pub checks: Checks,
    /// In a refresh, a failed condition is a warning and stops nothing.
    pub conditions_only_warn: bool,
    pub(super) leases: Leases,
    reported: Mutex<FxHashSet<Diagnostic>>,
}

/// A provider call that observers have been told of.
pub(crate) struct Call<'a> {
    context: &'a Context,
    step: Option<usize>,
    object: &'a addr::Object,
    operation: Operation,
    started: Instant,
}

impl<'a> WalkContext<'a> {
    pub fn new(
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
            leases: Leases::default(),
            reported: Mutex::default(),
        }
    }

    /// Walks a graph, keeping ephemeral resources alive until its end.
    pub fn walk<N: Sync, R: Sync>(
        &self,
        dag: &Dag<N, R>,
        work: &impl Work,
        priorities: &[u64],
    ) -> Vec<Status> {
        static PROCESSORS: OnceLock<usize> = OnceLock::new();
        let processors =
            *PROCESSORS.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from));
        let limits = Limits {
            compute: processors.min(self.context.parallelism),
            blocking: self.context.parallelism,
        };
        self.with_leases(|| graph::walk(dag, work, priorities, limits))
    }

    /// Records diagnostics and shows them at once. True if none is an error.
    pub fn report(&self, diagnostics: impl Into<Diagnostics>) -> bool {
        let diagnostics = diagnostics.into();
        let succeeded = !diagnostics.has_errors();
        for diagnostic in diagnostics {
            if self.reported.lock().insert(diagnostic.clone()) {
                self.context
                    .hooks
                    .emit(|| EventKind::Diagnostic(Box::new(diagnostic)));
            }
        }
        succeeded
    }

    /// Runs one piece of work and reports its diagnostics. `None` if there is any error.
    pub fn attempt<T>(&self, work: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Option<T> {
        let mut diagnostics = Diagnostics::new();
        let result = work(&mut diagnostics);
        let succeeded = self.report(diagnostics);
        result.filter(|_| succeeded)
    }

    pub fn report_panic(&self) {
        self.report(
            Diagnostic::error("Internal error")
                .detail("A fault in planwalk ended one step. What depends on that step was not started.")
                .help("Please report this, with the panic message."),
        );
    }

    pub fn diagnostics(&self) -> Diagnostics {
        self.reported
            .lock()
            .iter()
            .cloned()
            .collect::<Diagnostics>()
            .sorted()
    }

    pub fn is_stopping(&self) -> bool {
        self.context.control.is_stopping()
    }

    /// Whether work on a node waits for a plugin or only computes.
    pub fn lane(&self, node: NodeId) -> Lane {
        let is_local = match &self.graph.dag[node].kind {
            Kind::Provider(address, _) => address.provider.is_builtin(),
            Kind::Resource(resource) => {
                crate::objects::is_in_process(&resource.provider, &resource.address.local)
            }
            _ => true,
        };
        if is_local {
            Lane::Compute
        } else {
            Lane::Blocking
        }
    }

    pub fn frames(&self, node: NodeId) -> &'a [ModuleInstanceScope] {
        self.evaluation.frames.of(self.graph.dag[node].module)
    }

    pub fn begin<'c>(
        &'c self,
        step: Option<usize>,
        object: &'c addr::Object,
        operation: Operation,
        known: Option<&Value>,
    ) -> Call<'c> {
        self.context.hooks.emit(|| EventKind::Started {
            step,
            object: object.clone(),
            operation,
            id: known.and_then(id),
        });
        Call {
            context: self.context,
            step,
            object,
            operation,
            started: Instant::now(),
        }
    }
}

impl Call<'_> {
    /// `result` must carry its marks.
    pub fn end(self, result: Option<&Value>, succeeded: bool) {
        let Self {
            step, operation, ..
        } = self;
        self.context.hooks.emit(|| {
            let (object, id, elapsed) = (
                self.object.clone(),
                result.and_then(id),
                self.started.elapsed(),
            );
            EventKind::Ended {
                step,
                object,
                operation,
                id,
                elapsed,
                succeeded,
            }
        });
    }
}

fn id(object: &Value) -> Option<Id> {
    ["id", "name"].into_iter().find_map(|key| {
        let value = object
            .get(key)
            .filter(|value| !value.is_marked() && !object.is_marked())?;
        Some(Id {
            key,
            value: value.as_name()?.clone(),
        })
    })
}
