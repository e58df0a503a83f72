//! Cycles among the steps. Two kinds can be broken, and any other is an error.

use super::steps::{EdgeReason, Steps};
use crate::declarations::Declarations;
use crate::graph::Cycle;
use crate::plan::{Plan, Step};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};

pub(super) fn break_or_report(
    steps: &mut Steps<EdgeReason>,
    graph: &Declarations,
    plan: &Plan,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    if steps.dag.sorted().is_some() {
        return Ok(());
    }
    // When a reference has been reversed, each resource has the other among its dependencies. The
    // old objects follow the old direction.
    steps.dag.loosen_cycles(|reason| {
        matches!(
            reason,
            EdgeReason::StoredDependency {
                is_configured: true,
                crosses_providers: false
            }
        )
    });
    let removed = steps.dag.loosen_cycles(|reason| {
        matches!(
            reason,
            EdgeReason::StoredDependency {
                crosses_providers: true,
                ..
            }
        )
    });
    if removed > 0 {
        diagnostics.push(Diagnostic::warning("Destroy order is loosened").detail(
            "A provider is configured from a resource that is being replaced, so that provider's objects cannot be destroyed before it.",
        ));
    }
    let cycles = steps.dag.cycles();
    diagnostics.append(
        cycles
            .iter()
            .map(|cycle| describe(cycle, steps, graph, plan))
            .collect(),
    )
}

fn describe(
    cycle: &Cycle<&EdgeReason>,
    steps: &Steps<EdgeReason>,
    graph: &Declarations,
    plan: &Plan,
) -> Diagnostic {
    let mut lines =
        vec!["Each of these steps waits for the next, and the last for the first:".to_owned()];
    for (position, (step, _)) in cycle.iter().enumerate() {
        let name = match steps.dag[*step] {
            Step::Evaluate(at) => format!("evaluate {}", graph.address(at.node)),
            Step::Apply { change, .. } => {
                format!("create or update {}", plan.changes[change].address)
            }
            Step::Destroy { change } => format!("destroy {}", plan.changes[change].address),
            Step::Gate | Step::Publish(_) => continue,
        };
        let (earlier, later) = cycle.split_at(position);
        let mut onwards = later.iter().chain(earlier).map(|(_, reason)| **reason);
        let reason = match onwards.find(|reason| *reason != EdgeReason::Group) {
            Some(EdgeReason::Provider) => "it needs that provider",
            Some(EdgeReason::Replacement) => "that is the order of its replacement",
            Some(EdgeReason::StoredDependency { .. }) => {
                "the state records a dependency between them"
            }
            _ => "the configuration refers to it",
        };
        lines.push(format!("  {name}, because {reason}"));
    }
    Diagnostic::error("No safe order for these changes")
        .detail(lines.join("\n"))
        .help("Apply a part of them first, with -target or -exclude.")
}
