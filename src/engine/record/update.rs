//! Keeping the record right through a refresh, and through an apply that may do only a part.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{ChangedPart, Keys, changed_parts, digest_value, held};
use crate::ChangeOutcome;
use crate::plan::{Action, LeftOutSubject, Mode, Plan};
use planwalk_lang::addr::{self, Resource, ResourceInstance};
use planwalk_lang::config::Module;
use planwalk_lang::state::record::{Baseline, Digests, Key, Shape};
use planwalk_lang::state::{
    ApplyCounts, ApplyEnd, ApplyRecord, Attributes, Object, PastApply, State,
};

use planwalk_lang::value::Value;

/// The objects of any older baseline are no longer explained.
const MAX_BASELINES: usize = 6;

/// The list of applies has one line for each ten objects, within these bounds.
const APPLIES_KEPT: (usize, usize) = (5, 50);

/// The stored record, with each object listed as the plan has moved and refreshed it. It is `None` if
/// that changes nothing.
pub(super) fn after_refresh(
    record: &ApplyRecord,
    stored: &State,
    plan: &Plan,
) -> Option<ApplyRecord> {
    let mut moved = BTreeMap::new();
    for change in &plan.changes {
        if let Some(previous) = &change.previous_address {
            moved.insert(previous, &change.address.instance);
        }
    }
    let mut carried = None;
    for (address, object) in managed_objects(stored) {
        let new_address = moved.get(&address).copied().unwrap_or(&address);
        let refreshed = plan.prior_state.current(new_address);
        let is_same = refreshed.is_some_and(|it| match (&it.attributes, &object.attributes) {
            (Attributes::Json(a), Attributes::Json(b)) => a.as_str() == b.as_str(),
            _ => false,
        });
        if is_same && *new_address == address {
            continue;
        }
        if let Some(position) = record.baseline_of_object(&address, object)
            && let Some(refreshed) = refreshed
        {
            let carried = carried.get_or_insert_with(|| record.clone());
            let members = &mut carried.baselines[position].members;
            let (key, digest) = record.member(&address, object);
            members.remove(key, Shape::Whole, digest);
            let (key, digest) = record.member(new_address, refreshed);
            members.insert(key, Shape::Whole, digest);
            // Once the refreshed object is stored, only this says that it is not as it was applied.
            let drift = plan.drift_of(&new_address.current());
            for part in drift
                .into_iter()
                .flat_map(|it| changed_parts(&it.before, &it.after))
            {
                let is_empty = |value: &Value| {
                    value.is_null() || value.count() == Some(0) || value.as_str() == Some("")
                };
                if !(is_empty(&part.before) && is_empty(&part.after)) {
                    let key = Keys::drifted(record.salt, new_address, &part.path);
                    note_drift(&mut carried.baselines[position].inputs, key, &part);
                }
            }
        }
    }
    carried
}

/// Keeps a digest of what was applied, until a refresh finds that value again.
fn note_drift(inputs: &mut Digests, key: Key, part: &ChangedPart) {
    if !inputs.has(key) {
        if let Some(applied) = digest_value(key, &part.before) {
            inputs.insert(key, Shape::Whole, applied);
        }
    } else if let Some(found) = digest_value(key, &part.after) {
        inputs.remove(key, Shape::Whole, found);
    }
}

/// The record for the snapshots that are stored while the apply runs. Each object that it changes
/// thereby leaves its baseline, so a killed apply leaves nothing wrong.
pub(crate) fn at_start(plan: &Plan, who: &str) -> Option<Arc<ApplyRecord>> {
    let planned = plan.record.as_ref()?;
    let mut record = earlier_record(plan, planned);
    if plan.has_changes() {
        record.variable_files = variable_files(plan, planned);
        record.applies.push(PastApply {
            plan: plan.id.clone(),
            time: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
            who: who.to_owned(),
            commit: plan.commit.clone(),
            counts: planned_counts(plan),
            outcome: ApplyEnd::Unfinished,
        });
    }
    Some(Arc::new(record))
}

/// The record for `state`, which the apply has left, and which has the record of [`at_start`].
pub(crate) fn at_end(
    plan: &Plan,
    root: &Module,
    state: &State,
    outcomes: &[ChangeOutcome],
    has_succeeded: bool,
) -> Option<Arc<ApplyRecord>> {
    let planned = plan.record.as_ref()?;
    let earlier = earlier_record(plan, planned);
    let mut record = ApplyRecord {
        baselines: baselines(plan, &earlier, planned.baselines.first(), state, outcomes),
        variable_files: variable_files(plan, planned),
        ..earlier
    };
    held::keep_only_held(&mut record.baselines, root, state);
    let started = state.record.as_ref().and_then(|it| it.applies.last());
    if let Some(started) = started.filter(|_| plan.has_changes()) {
        let outcome = match (has_succeeded, plan.is_complete()) {
            (true, true) => ApplyEnd::Complete,
            (true, false) => ApplyEnd::Partial,
            (false, _) => ApplyEnd::Failed,
        };
        record.applies.push(PastApply {
            counts: counts(plan, |change| outcomes[change] == ChangeOutcome::Done),
            outcome,
            ..started.clone()
        });
        let (least, most) = APPLIES_KEPT;
        let kept = (state.instances().count() / 10).clamp(least, most);
        (record.applies).drain(..record.applies.len().saturating_sub(kept));
    }
    if record.baselines.is_empty() && record.applies.is_empty() {
        return None;
    }
    // An apply that changes nothing must not write the state for a new commit alone.
    match &plan.prior_state.record {
        Some(stored) if !plan.has_changes() && has_same_digests(stored, &record) => {
            Some(stored.clone())
        }
        _ => Some(Arc::new(record)),
    }
}

/// A refresh or a destroy makes nothing from its variables, so a slip there must not become the norm.
fn variable_files(plan: &Plan, planned: &ApplyRecord) -> Option<Vec<String>> {
    if plan.mode == Mode::Normal {
        return planned.variable_files.clone();
    }
    plan.prior_state.record.as_ref()?.variable_files.clone()
}

fn earlier_record(plan: &Plan, planned: &ApplyRecord) -> ApplyRecord {
    match &plan.prior_state.record {
        Some(earlier) => ApplyRecord::clone(earlier),
        None => ApplyRecord {
            salt: planned.salt,
            ..ApplyRecord::default()
        },
    }
}

fn has_same_digests(stored: &ApplyRecord, new: &ApplyRecord) -> bool {
    let is_same = |(a, b): (&Baseline, &Baseline)| {
        (&a.inputs, &a.members, &a.providers) == (&b.inputs, &b.members, &b.providers)
            && (&a.modules, a.is_complete) == (&b.modules, b.is_complete)
    };
    stored.variable_files == new.variable_files
        && stored.baselines.len() == new.baselines.len()
        && stored.baselines.iter().zip(&new.baselines).all(is_same)
}

fn managed_objects(state: &State) -> impl Iterator<Item = (ResourceInstance, &Object)> {
    let instances = state.instances();
    let managed = instances.filter(|(address, _)| address.mode() == addr::Mode::Managed);
    managed.filter_map(|(address, instance)| Some((address, &**instance.current.as_ref()?)))
}

/// Each object that the apply has finished joins the `planned` baseline. The others stay in theirs.
fn baselines(
    plan: &Plan,
    earlier: &ApplyRecord,
    planned: Option<&Baseline>,
    state: &State,
    outcomes: &[ChangeOutcome],
) -> Vec<Baseline> {
    let mut finished = BTreeSet::new();
    let mut not_created = Vec::new();
    let mut blocks: BTreeMap<&Resource, bool> = BTreeMap::new();
    for (change, outcome) in plan.changes.iter().zip(outcomes) {
        let instance = &change.address.instance;
        if change.address.deposed.is_some() || planned.is_none() {
            continue;
        }
        let is_made = matches!(outcome, ChangeOutcome::Done | ChangeOutcome::Tainted);
        if is_made {
            finished.insert(instance);
        } else if !matches!(
            change.action,
            Action::Delete | Action::Forget | Action::Read
        ) && state.current(instance).is_none()
        {
            not_created.push(instance);
        }
        *blocks.entry(&instance.resource).or_insert(true) &= is_made;
    }
    let is_complete = plan.mode == Mode::Normal
        && plan.is_complete()
        && blocks.values().all(|is_settled| *is_settled);
    for left_out in &plan.left_out {
        match &left_out.what {
            LeftOutSubject::Object(object) => drop(blocks.remove(&object.instance.resource)),
            LeftOutSubject::Resource(resource) => drop(blocks.remove(resource)),
            LeftOutSubject::Block(block) => blocks.retain(|it, _| it.config() != *block),
            LeftOutSubject::ModuleCall(_) => {}
        }
    }

    let emptied = |baseline: &Baseline| Baseline {
        members: Digests::default(),
        ..baseline.clone()
    };
    let mut new = planned.map(emptied).unwrap_or_default();
    new.is_complete = is_complete;
    let mut old: Vec<_> = earlier.baselines.iter().map(emptied).collect();
    let mut stored_blocks = BTreeSet::new();
    for (address, object) in managed_objects(state) {
        let (key, digest) = earlier.member(&address, object);
        let before = plan.prior_state.current(&address);
        if finished.contains(&address) {
            new.members.insert(key, Shape::Whole, digest);
        } else if let Some(at) = before.and_then(|it| earlier.baseline_of_object(&address, it)) {
            old[at].members.insert(key, Shape::Whole, digest);
        }
        stored_blocks.insert(address.resource);
    }
    if !is_complete {
        let settled = blocks.iter().filter(|(_, is_settled)| **is_settled);
        let settled: BTreeSet<_> = settled.map(|(resource, _)| *resource).collect();
        for resource in &settled {
            new.members.mark(earlier.block_key(resource));
        }
        for resource in stored_blocks.iter().filter(|it| !settled.contains(it)) {
            if let Some(at) = earlier
                .baseline_of_block(resource)
                .filter(|at| !old[*at].is_complete)
            {
                old[at].members.mark(earlier.block_key(resource));
            }
        }
        for instance in not_created {
            new.members.mark(Keys::not_created(earlier.salt, instance));
        }
    }
    if stored_blocks.is_empty() && new.members.is_empty() {
        return Vec::new();
    }

    let mut kept: Vec<Baseline> = Vec::new();
    for baseline in [new].into_iter().chain(old) {
        let is_covered = kept.iter().any(|newer| newer.is_complete);
        if !baseline.members.is_empty() || (baseline.is_complete && !is_covered) {
            kept.push(baseline);
        }
    }
    kept.truncate(MAX_BASELINES);
    kept
}

/// What an apply counts if it makes every change.
pub fn planned_counts(plan: &Plan) -> ApplyCounts {
    counts(plan, |_| true)
}

fn counts(plan: &Plan, is_counted: impl Fn(usize) -> bool) -> ApplyCounts {
    let mut counts = ApplyCounts::default();
    for (position, change) in plan.changes.iter().enumerate() {
        if is_counted(position) {
            let action = change.action;
            counts.added += usize::from(action == Action::Create || action.is_replace());
            counts.changed += usize::from(action == Action::Update);
            counts.destroyed += usize::from(action.destroys() && !change.stays_deposed);
            counts.imported += usize::from(change.import.is_some());
            counts.moved += usize::from(change.previous_address.is_some());
            counts.forgotten += usize::from(action == Action::Forget);
        }
    }
    counts
}
