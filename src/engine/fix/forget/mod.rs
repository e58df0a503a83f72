//! Leaving objects standing that the plan would destroy.

mod blocks;
mod flip;

use std::collections::{BTreeMap, BTreeSet};

use super::{Fix, Planned, Request};
use crate::plan::{Action, Change, Mode, Plan};
use blocks::Blocks;
use planwalk_lang::addr::{self, InstanceKey, ModuleInstance, ResourceInstance, Target};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

/// A delete has no reason in a plan that destroys everything, where the block is still declared.
fn can_forget(change: &Change) -> bool {
    change.action == Action::Delete && change.address.deposed.is_none() && change.reason.is_some()
}

/// The outermost module around an instance that the configuration no longer has.
fn dropped_module(plan: &Plan, instance: &ResourceInstance) -> Option<ModuleInstance> {
    let mut module = ModuleInstance::root();
    for step in instance.module().steps() {
        module = module.child(step.name.clone(), step.key.clone());
        if !plan.modules.contains(&module) {
            return Some(module);
        }
    }
    None
}

/// What can be asked for with these changes selected: their instance or their resource, and all of
/// the module that has gone with them.
pub(super) fn requests(plan: &Plan, selected: &[&Change]) -> Vec<Request> {
    let destroyed = selected.iter().filter(|change| can_forget(change));
    let destroyed: Vec<_> = destroyed.map(|change| &change.address.instance).collect();
    let Some(first) = destroyed.first() else {
        return Vec::new();
    };
    let mut requests = Vec::new();
    if destroyed.len() == 1 {
        requests.push(Request::Forget((*first).clone()));
    } else if destroyed.iter().all(|it| it.resource == first.resource) {
        requests.push(Request::ForgetAll(Target::Resource(first.resource.clone())));
    }
    if let Some(module) = dropped_module(plan, first).map(Target::Module)
        && destroyed.iter().all(|instance| module.contains(instance))
    {
        requests.push(Request::ForgetAll(module));
    }
    requests
}

pub(super) fn propose(planned: Planned, instance: &ResourceInstance) -> Result<Fix, Diagnostics> {
    propose_all(planned, &Target::Instance(instance.clone()))
}

/// Forgets whatever the plan would destroy of a module, a resource or an instance.
pub(super) fn propose_all(planned: Planned, target: &Target) -> Result<Fix, Diagnostics> {
    let changes = planned.plan.changes.iter().map(AsRef::as_ref);
    let named: Vec<&Change> = changes
        .filter(|it| target.contains(&it.address.instance))
        .collect();
    let wanted: Vec<&Change> = named.iter().copied().filter(|it| can_forget(it)).collect();
    if wanted.is_empty() {
        return nothing_to_forget(planned, target, &named);
    }
    let mut blocks = Blocks::new(planned);
    for change in &wanted {
        blocks.forget(&change.address.instance, target);
    }
    let mut fix = planned.check(blocks.patch()?.into())?;
    let lost = lost_moves(planned.plan, fix.plan.as_ref().unwrap_or(planned.plan));
    if !lost.is_empty() {
        for (from, to) in lost {
            blocks.keep_move(from, to);
        }
        fix = planned.check(blocks.patch()?.into())?;
    }
    let forgotten = judge(
        planned.plan,
        fix.plan.as_ref().unwrap_or(planned.plan),
        &wanted,
    )?;
    let others = forgotten
        .iter()
        .filter(|it| !can_forget(it) || !target.contains(&it.address.instance));
    let others: Vec<_> = others.map(|change| change.address.to_string()).collect();
    if !others.is_empty() {
        fix.notes.push(format!(
            "A removed block takes no keys, so this also forgets {}.",
            others.join(", ")
        ));
    }
    fix.notes
        .extend(describe_lost_dependencies(planned.plan, &forgotten));
    fix.notes.extend(blocks.notes);
    Ok(fix)
}

fn nothing_to_forget(
    planned: Planned,
    target: &Target,
    named: &[&Change],
) -> Result<Fix, Diagnostics> {
    let has = |test: fn(&Change) -> bool| named.iter().any(|change| test(change));
    let error = Diagnostic::error("Nothing to forget");
    let error = if planned.plan.mode != Mode::Normal {
        error.detail("A destroy is turned into a forget only in an ordinary plan.")
    } else if has(|it| it.action.is_replace()) {
        error
            .detail(format!("{target} is replaced, and a removed block cannot name what is still declared."))
            .help("To leave the old object standing, take it out of the state with `planwalk state rm`.")
    } else if has(|it| it.action == Action::Delete) {
        error.detail(format!(
            "Only a deposed object of {target} is destroyed, and no block can name one."
        ))
    } else if has(|it| it.action == Action::Forget) {
        return Ok(Fix {
            notes: vec![format!("The plan forgets {target} already.")],
            ..Fix::default()
        });
    } else if named.is_empty() {
        error.detail(format!("{target} is not in the plan."))
    } else {
        error
            .detail(format!("The plan does not destroy {target}."))
            .help("Take it out of the configuration first.")
    };
    Err(error.into())
}

/// The address in the stored state, which is the same in both plans.
fn stored_address(change: &Change) -> addr::Object {
    addr::Object {
        instance: change.stored_address().clone(),
        deposed: change.address.deposed.clone(),
    }
}

/// A create has no stored object, and may have the address that one has left.
fn by_stored_address(plan: &Plan) -> BTreeMap<(addr::Object, bool), &Change> {
    let key = |change: &Change| (stored_address(change), change.action == Action::Create);
    plan.changes
        .iter()
        .map(|it| (key(it), it.as_ref()))
        .collect()
}

/// Adding or dropping `count` implies a move only while no `moved` block names the resource.
fn lost_moves<'a>(
    before: &'a Plan,
    after: &Plan,
) -> Vec<(&'a ResourceInstance, &'a ResourceInstance)> {
    let mut lost = Vec::new();
    for change in &before.changes {
        let to = &change.address.instance;
        if let Some(from) = &change.previous_address
            && from.resource == to.resource
            && [&from.key, &to.key].contains(&&InstanceKey::None)
            && change.address.deposed.is_none()
            && after
                .change(&from.current())
                .is_some_and(|it| it.previous_address.is_none())
        {
            lost.push((from, to));
        }
    }
    lost
}

/// The destroys of `before` that `after` forgets. It fails if one of `wanted` is not among them, or if
/// anything else is now destroyed or created.
fn judge<'a>(
    before: &'a Plan,
    after: &Plan,
    wanted: &[&Change],
) -> Result<Vec<&'a Change>, Diagnostic> {
    let error = Diagnostic::error("Cannot forget it with a removed block")
        .help("`planwalk state rm` takes an object out of the state directly.");
    let (earlier, later) = (by_stored_address(before), by_stored_address(after));
    for change in wanted {
        let now = later.get(&(stored_address(change), false));
        if now.is_none_or(|now| now.action != Action::Forget) {
            return Err(error.detail(format!(
                "The plan would still not forget {}.",
                change.address
            )));
        }
    }
    let mut forgotten = Vec::new();
    for (key, now) in &later {
        match (earlier.get(key), now.action) {
            (Some(was), action) if was.action == action => {}
            (Some(was), Action::Forget) if was.action == Action::Delete => forgotten.push(*was),
            (_, Action::NoOp | Action::Read) => {}
            _ => {
                let detail = format!("That would also change what happens to {}.", now.address);
                return Err(error.detail(detail));
            }
        }
    }
    Ok(forgotten)
}

/// An object that is left standing may not outlive what it stands on, or may keep that from going.
fn describe_lost_dependencies(plan: &Plan, forgotten: &[&Change]) -> Option<String> {
    let objects = forgotten
        .iter()
        .filter_map(|it| plan.prior_state.object(&it.address));
    let needed: BTreeSet<_> = objects.flat_map(|it| it.dependencies.iter()).collect();
    let kept: BTreeSet<_> = forgotten.iter().map(|it| &it.address).collect();
    let mut lost = BTreeSet::new();
    for change in &plan.changes {
        let block = change.address.instance.resource.config();
        if change.action.destroys() && needed.contains(&block) && !kept.contains(&change.address) {
            lost.insert(block.to_string());
        }
    }
    let lost = Vec::from_iter(lost).join(", ");
    (!lost.is_empty()).then(|| {
        format!("What is forgotten depends on {lost}, of which the plan still destroys objects.")
    })
}
