//! Working on roots in parallel, each after those that it needs.

use crate::graph::{self, Dag, Lane, Limits, NodeId, NodeOutcome, WalkProblem, Work};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};

/// As large as the main thread's, on which a lone root is planned.
const STACK_BYTES: usize = 8 << 20;

/// Calls `work` for every root, at most `limit` at a time, and after each of its `needs` whatever
/// became of those. If it panics, `crashed` is told.
pub fn walk_roots(
    needs: &[Vec<usize>],
    limit: usize,
    work: &(dyn Fn(usize) + Sync),
    crashed: &(dyn Fn(usize, Diagnostic) + Sync),
) -> Result<(), Diagnostic> {
    let mut dag = Dag::<(), ()>::default();
    for _ in needs {
        dag.add(());
    }
    for (root, needs) in needs.iter().enumerate() {
        for need in needs {
            dag.order(*need, root, ());
        }
    }
    let limits = Limits {
        compute: 1,
        blocking: limit,
    };
    let priorities = dag.longest_paths(|_| 1);
    let walk = graph::walk(&dag, &Roots { work, crashed }, &priorities, limits);
    walk.result.map_err(|_| unfinished())
}

fn unfinished() -> Diagnostic {
    Diagnostic::internal("The walk of the roots ended before the last of them.")
}

struct Roots<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    crashed: &'a (dyn Fn(usize, Diagnostic) + Sync),
}

impl Work for Roots<'_> {
    type Batch = ();

    fn lane(&self, _: NodeId) -> Option<Lane> {
        Some(Lane::Blocking)
    }

    fn run(&self, root: NodeId) -> Result<NodeOutcome<()>, Reported> {
        let work = || stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || (self.work)(root));
        if let Err(message) = graph::catch_panic(work) {
            let detail = format!("The work on this root crashed: {message}");
            (self.crashed)(root, Diagnostic::internal(detail));
        }
        Ok(NodeOutcome::Done)
    }

    /// Even after a stop each root is visited, so that it can be said where it stands.
    fn is_stopping(&self) -> bool {
        false
    }

    fn report(&self, _: WalkProblem<'_>) -> Reported {
        Diagnostics::new().report(unfinished())
    }
}
