//! Which fixes can be asked for. Nothing is planned here, so one that is listed may still be refused.

use rustc_hash::FxHashSet;

use super::{Planned, Request, adopt, drift, forget, offers, protect, replace};
use crate::plan::{Action, Change, Mode, Plan};
use planwalk_lang::addr::ResourceInstance;

/// No request is in both lists. One to adopt has an empty id.
#[derive(Debug, Default)]
pub struct Menu {
    pub for_selection: Vec<Request>,
    pub for_plan: Vec<Request>,
}

/// `selected` are indexes into the plan's changes.
pub fn menu(planned: Planned, selected: &[usize]) -> Menu {
    let plan = planned.plan;
    let mut menu = Menu::default();
    if plan.mode != Mode::Normal {
        return menu;
    }
    let selected = selected.iter().filter_map(|at| plan.changes.get(*at));
    let selected: Vec<&Change> = selected.map(AsRef::as_ref).collect();
    add_moves(&mut menu, plan, &selected);
    add_drift(&mut menu, planned, &selected);
    if let [only] = selected[..] {
        menu.for_selection.extend(for_instance(planned, only));
    }
    menu.for_selection.extend(forget::requests(plan, &selected));
    if let Some(first) = selected.first() {
        let resource = &first.address.instance.resource;
        if (selected.iter()).all(|change| change.address.instance.resource == *resource) {
            menu.for_selection.extend(for_block(planned, first));
        }
    }
    menu
}

/// The instances in which the plan undoes something that was changed outside.
pub fn reverted_drift(plan: &Plan) -> Vec<ResourceInstance> {
    if plan.drift.is_empty() {
        return Vec::new();
    }
    reverted_among(plan, plan.changes.iter().map(AsRef::as_ref))
}

fn reverted_among<'a>(
    plan: &Plan,
    changes: impl Iterator<Item = &'a Change>,
) -> Vec<ResourceInstance> {
    let reverted = changes.filter(|change| drift::is_reverted(plan, change));
    reverted.map(|it| it.address.instance.clone()).collect()
}

fn add_moves(menu: &mut Menu, plan: &Plan, selected: &[&Change]) {
    let found = &plan.found_moves;
    let selected: FxHashSet<_> = selected.iter().map(|it| &it.address.instance).collect();
    let mut add = |request, concerned: Vec<&ResourceInstance>| {
        if concerned.iter().any(|it| selected.contains(it)) {
            menu.for_selection.push(request);
        } else {
            menu.for_plan.push(request);
        }
    };
    // The search that is asked for goes further than the one that came with the plan.
    let has = |action| plan.changes.iter().any(|change| change.action == action);
    if has(Action::Delete) && has(Action::Create) {
        let mut concerned = offers::ends(&found.pairs);
        concerned.extend((found.twins.iter()).flat_map(|it| it.from.iter().chain(&it.to)));
        let (chosen, new) = (Vec::new(), Vec::new());
        add(Request::Moves { chosen, new }, concerned);
    }
    if !found.in_state.is_empty() {
        add(Request::StateMoves, offers::ends(&found.in_state));
    }
}

fn add_drift(menu: &mut Menu, planned: Planned, selected: &[&Change]) {
    let is_own = |it: &ResourceInstance| planned.context.config.is_own_module(&it.module().path());
    let all = reverted_drift(planned.plan);
    let here = reverted_among(planned.plan, selected.iter().copied());
    if all.len() > here.len() {
        menu.for_plan.push(Request::KeepDrift(Vec::new()));
        if all.iter().any(is_own) {
            menu.for_plan.push(Request::IgnoreDrift(Vec::new()));
        }
    }
    if !here.is_empty() {
        menu.for_selection.push(Request::KeepDrift(here.clone()));
        if here.iter().any(is_own) {
            menu.for_selection.push(Request::IgnoreDrift(here));
        }
    }
}

fn for_instance(planned: Planned, change: &Change) -> Vec<Request> {
    let instance = || change.address.instance.clone();
    let mut requests = Vec::new();
    if adopt::can_adopt(change) {
        requests.push(Request::Adopt {
            instance: instance(),
            id: String::new(),
        });
    }
    if replace::can_untaint(change) {
        requests.push(Request::Untaint(instance()));
    }
    if replace::can_replace(change) && !protect::is_protected(planned, change) {
        requests.push(Request::Replace(instance()));
    }
    requests
}

fn for_block(planned: Planned, change: &Change) -> Vec<Request> {
    let instance = || change.address.instance.clone();
    let mut requests = Vec::new();
    if protect::can_protect(planned, change) {
        requests.push(Request::Protect(instance()));
    }
    requests
}
