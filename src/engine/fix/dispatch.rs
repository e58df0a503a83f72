//! From a request to the code that drafts its fix.

use super::{Fix, Planned, Request, adopt, drift, forget, moves, protect, replace, secrets};
use planwalk_lang::diag::Diagnostics;

/// Drafts a fix and plans it. It sends no events. An error says why the fix cannot be made.
pub fn propose(planned: Planned, request: &Request) -> Result<Fix, Diagnostics> {
    let fix = match request {
        Request::Moves { chosen, new } => moves::propose(planned, chosen, new),
        Request::StateMoves => moves::propose_in_state(planned),
        Request::KeepDrift(instances) => drift::keep(planned, instances),
        Request::IgnoreDrift(instances) => drift::ignore(planned, instances),
        Request::Adopt { instance, id } => adopt::propose(planned, instance, id),
        Request::Replace(instance) => replace::replace(planned, instance),
        Request::Untaint(instance) => replace::untaint(planned, instance),
        Request::Forget(instance) => forget::propose(planned, instance),
        Request::ForgetAll(target) => forget::propose_all(planned, target),
        Request::Protect(instance) => protect::propose(planned, instance),
    };
    secrets::guard(planned, fix?)
}
