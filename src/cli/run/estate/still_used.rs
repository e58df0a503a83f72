//! Warning of a destroy that pulls something from under a root downstream.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use planwalk_engine::estate::{PublishedIds, RemoteRead, StillUsed};
use planwalk_engine::plan::{Action, Mode, Plan};
use planwalk_lang::addr;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;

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
    let mut upstreams = BTreeMap::<RootId, BTreeSet<RootId>>::new();
    for link in estate
        .links
        .iter()
        .filter(|it| destroyed.contains_key(&it.upstream))
    {
        let upstreams = upstreams.entry(link.downstream).or_default();
        upstreams.insert(link.upstream);
    }
    let mut found = Vec::new();
    for (id, upstreams) in upstreams {
        let (root, plan) = (&estate.roots[id], plans.get(&id).copied());
        // In a destroy the users go first.
        if plan.is_some_and(|plan| plan.mode == Mode::Destroy) {
            continue;
        }
        let (state, reads): (Arc<State>, _) = match plan {
            Some(plan) => (plan.prior_state.clone(), RemoteRead::all_in_plan(plan)),
            None => match root.project.read_state(None) {
                Ok(session) => (session.state(), RemoteRead::all_in_state(&session.state())),
                Err(errors) => {
                    if let Some(view) = &shared.view {
                        let causes: Vec<_> = errors.into_iter().map(|it| it.to_string()).collect();
                        view.report(id, unchecked(&causes.join(" ")).into());
                    }
                    continue;
                }
            },
        };
        for upstream in upstreams {
            let mut readers = Vec::new();
            for read in &reads {
                if outputs.root_of(read, &root.project.environment) == Some(upstream) {
                    readers.push(read.instance.resource.config());
                }
            }
            for (object, users) in destroyed[&upstream].users(&state, &readers) {
                found.push(StillUsed {
                    root: estate.roots[upstream].name.clone(),
                    address: object.to_string(),
                    user_root: root.name.clone(),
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

fn unchecked(cause: &str) -> Diagnostic {
    Diagnostic::warning("This root may use objects that the plan destroys").detail(format!(
        "Its state could not be read to check that. {cause}"
    ))
}
