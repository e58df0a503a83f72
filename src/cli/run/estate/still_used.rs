//! Warning of a destroy that pulls something from under a root downstream.

use std::collections::BTreeMap;

use planwalk_engine::estate::{PublishedIds, StillUsed};
use planwalk_engine::plan::{Action, Mode, Plan};
use planwalk_lang::addr;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::parallel;

use super::EstatePlan;
use super::outputs::EstateOutputs;
use super::root_run::Shared;
use crate::cli::estate::{Estate, RootId};

pub(super) fn find(
    shared: &Shared,
    estate: &Estate,
    outputs: &EstateOutputs,
    plan: &EstatePlan,
) -> Vec<StillUsed> {
    let mut plans = BTreeMap::new();
    let mut destroyed = BTreeMap::new();
    for (root, planned) in plan.planned() {
        plans.insert(root.id, &*planned.plan);
        destroyed.extend(PublishedIds::of(&planned.plan).map(|ids| (root.id, ids)));
    }
    let mut found = Vec::new();
    if destroyed.is_empty() {
        return found;
    }
    let upstreams = estate.upstreams();
    let mut candidates = Vec::new();
    for (id, root) in estate.roots.iter().enumerate() {
        let may_read = !root.is_linked()
            || !root.unresolved.is_empty()
            || upstreams[id].iter().any(|it| destroyed.contains_key(it));
        match plans.get(&id) {
            // In a destroy the users go first.
            Some(plan) if plan.mode == Mode::Destroy => {}
            None if !may_read => {}
            _ => candidates.push(id),
        }
    }
    let states = parallel::map(&candidates, |id| outputs.stored(*id));
    for (id, stored) in candidates.into_iter().zip(states) {
        let state = match (&stored.state, &shared.view) {
            (Ok(state), _) => state,
            (Err(errors), Some(view)) => {
                view.report(id, unchecked(errors).into());
                continue;
            }
            (Err(_), None) => continue,
        };
        let plan = plans.get(&id).copied();
        // The plan has its objects where they have moved to.
        let state = plan.map_or(state, |plan| &plan.prior_state);
        let mut readers = BTreeMap::<RootId, Vec<_>>::new();
        for (upstream, read) in &stored.reads {
            (readers.entry(*upstream).or_default()).push(read.instance.resource.config());
        }
        for (upstream, readers) in readers {
            let Some(ids) = destroyed.get(&upstream) else {
                continue;
            };
            for (object, users) in ids.users(state, &readers) {
                found.push(StillUsed {
                    root: estate.roots[upstream].name.clone(),
                    address: object.to_string(),
                    user_root: estate.roots[id].name.clone(),
                    is_left_broken: users.iter().any(|user| is_left_alone(plan, user)),
                    users: users.iter().map(ToString::to_string).collect(),
                });
            }
        }
    }
    found
}

fn is_left_alone(plan: Option<&Plan>, user: &addr::Object) -> bool {
    let Some(plan) = plan else {
        return true;
    };
    match plan.change(user) {
        Some(change) => matches!(change.action, Action::NoOp | Action::Forget),
        None => !plan.is_deferred(user),
    }
}

fn unchecked(errors: &Diagnostics) -> Diagnostic {
    let causes: Vec<_> = errors.iter().map(ToString::to_string).collect();
    Diagnostic::warning("This root may use objects that the plan destroys").detail(format!(
        "Its state could not be read to check that. {}",
        causes.join(" ")
    ))
}
