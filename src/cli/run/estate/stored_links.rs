//! The links that the states remember, which a destroy must follow.
//!
//! A destroy reads few data sources, and the configuration may not say, or no longer say, which
//! states its objects were made from.

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::parallel;

use super::outputs::EstateOutputs;
use crate::cli::estate::{Estate, Link, LinkReason, root_diagnostics};

/// Fails if a selected root cannot say which others must outlive it.
pub(super) fn add(estate: &mut Estate, outputs: &EstateOutputs) -> Result<(), Diagnostics> {
    let mut selected: Vec<_> = (0..estate.roots.len()).collect();
    selected.retain(|id| estate.roots[*id].is_selected);
    let states = parallel::map(&selected, |id| outputs.stored(*id));
    let mut upstreams = estate.upstreams();
    let mut failures = Vec::new();
    for (id, stored) in selected.into_iter().zip(states) {
        let root = &estate.roots[id];
        let errors = match &stored.state {
            _ if !root.is_linked() => Some(&root.diagnostics),
            Err(errors) if !root.unresolved.is_empty() => Some(errors),
            _ => None,
        };
        if let Some(errors) = errors {
            let errors = errors.iter().cloned().chain([unknown_order()]);
            failures.push((root.name.clone(), errors.collect()));
        }
        for (upstream, read) in &stored.reads {
            if upstreams[id].insert(*upstream) {
                estate.links.push(Link {
                    upstream: *upstream,
                    downstream: id,
                    reason: LinkReason::RemoteState {
                        address: format!("the stored {}", read.instance),
                        span: None,
                    },
                });
            }
        }
    }
    root_diagnostics::named(&failures).into_result(())?;
    if estate.order().is_err() {
        // A link may have turned round in the files. The objects still follow the old one.
        estate.links.retain(|link| {
            let stored = outputs.stored(link.downstream);
            matches!(link.reason, LinkReason::ProjectFile(_))
                || stored.state.is_err()
                || stored.reads.iter().any(|(it, _)| *it == link.upstream)
        });
    }
    Ok(())
}

fn unknown_order() -> Diagnostic {
    Diagnostic::error("The order of the destroy is not known")
        .detail("The root cannot say which states it reads, so it may need any other root.")
        .help("Mend that root, or leave it out with -root=PATTERN.")
}
