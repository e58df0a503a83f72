//! Keeping a change that was made outside, by editing the value that the plan would put back or by
//! ignoring the argument.
//!
//! `parts` finds what drifted, `follow` guesses at edits, and `search` plans them.

mod effects;
mod follow;
mod notes;
mod parts;
mod remedy;
mod sameness;
mod search;

use self::follow::{Follower, Found, in_json};
use self::parts::Part;
use self::remedy::{Edit, Remedy};
use self::search::{Budget, Wish};
use super::secret_texts::SecretTexts;
use super::{Fix, Planned};
use crate::plan::{Action, Change, Plan};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::patch::check_native;
use planwalk_lang::schema;
use planwalk_lang::syntax::is_identifier;
use planwalk_lang::value::{Step, Value};

#[derive(Clone, Copy, PartialEq)]
enum Means {
    ValueOrIgnore,
    Ignore,
}

/// Whether a change puts back something that was changed outside.
pub(super) fn is_reverted(plan: &Plan, change: &Change) -> bool {
    parts::drifted(plan, change)
        .iter()
        .any(Part::is_reverted_drift)
}

pub(super) fn keep(planned: Planned, instances: &[ResourceInstance]) -> Result<Fix, Diagnostics> {
    propose(
        planned,
        instances,
        Means::ValueOrIgnore,
        &mut Budget::of(usize::MAX),
    )
}

/// Keeps all drift, if that takes no more than `plans`. With the fix comes whether the search was
/// cut short, so that a longer one may find a fix that changes less.
pub(super) fn keep_within(planned: Planned, plans: usize) -> Result<(Fix, bool), Diagnostics> {
    let mut budget = Budget::of(plans);
    let fix = propose(planned, &[], Means::ValueOrIgnore, &mut budget)?;
    Ok((fix, budget.is_exceeded))
}

pub(super) fn ignore(planned: Planned, instances: &[ResourceInstance]) -> Result<Fix, Diagnostics> {
    propose(
        planned,
        instances,
        Means::Ignore,
        &mut Budget::of(usize::MAX),
    )
}

fn propose(
    planned: Planned,
    instances: &[ResourceInstance],
    means: Means,
    budget: &mut Budget,
) -> Result<Fix, Diagnostics> {
    let mut changes = Vec::new();
    for instance in instances {
        // An object that is only deposed or read has no change of its own.
        changes.extend(planned.change(instance).ok());
    }
    if instances.is_empty() {
        let drifted = planned.plan.drift.iter();
        let planned = drifted.filter_map(|drift| planned.plan.change(&drift.address));
        changes.extend(planned.map(AsRef::as_ref));
    }
    changes.sort_by_key(|change| &change.address);
    changes.dedup_by_key(|change| &change.address);

    let mut fix = Fix::default();
    let mut follower = Follower::new(planned);
    let secrets = SecretTexts::of(planned, None);
    let mut wishes = Vec::new();
    for change in changes {
        wishes.extend(wishes_of(planned, change, means, &mut follower, &secrets));
        let object = &change.address;
        let drift = planned.plan.drift_of(object).map(|it| it.action);
        if drift == Some(Action::Delete) && change.action == Action::Create {
            fix.notes.push(format!(
                "{object} was deleted outside, so there is no value to keep. To leave it deleted, \
                 take it out of the configuration."
            ));
        }
    }
    if planned.options.skip_refresh {
        let note = "Without a refresh, no change that was made outside is seen.";
        fix.notes.push(note.to_owned());
    }

    let trial = search::search(planned, &mut wishes, budget)?;
    fix.notes.splice(0..0, notes::of_wishes(planned, &wishes));
    if let Some(trial) = trial {
        (fix.notes).extend(notes::of_effects(planned, &trial));
        fix.edits = trial.edits;
        fix.plan = Some(trial.plan);
    } else if !instances.is_empty() && !wishes.is_empty() {
        let detail = secrets.hidden_in(&fix.notes.join(" "));
        return Err(Diagnostic::error("The change cannot be kept")
            .detail(detail)
            .into());
    }
    Ok(fix)
}

fn wishes_of<'a>(
    planned: Planned<'a>,
    change: &'a Change,
    means: Means,
    follower: &mut Follower,
    secrets: &SecretTexts,
) -> Vec<Wish<'a>> {
    let local = &change.address.instance.resource.local;
    let Some(schema) = planned
        .context
        .resource_schema(&change.provider.provider, local)
    else {
        return Vec::new();
    };
    let mut wishes = Vec::new();
    for part in without_copies(parts::drifted(planned.plan, change), &schema.block) {
        let mut wish = Wish {
            change,
            part,
            remedies: Vec::new(),
            why_no_value: None,
            why_no_ignore: None,
        };
        let part = &wish.part;
        let attribute = schema.block.attribute_at(part.path.steps());
        if attribute.is_some_and(|it| it.is_read_only()) {
            wish.why_no_value = Some("only the provider sets it".to_owned());
        } else if part.is_edited {
            let reason = "the plan gives it a new value, and not the one that was stored";
            wish.why_no_value = Some(reason.to_owned());
        } else {
            let holds_secret = |real: &Value| secrets.is_in_value(real);
            let has_secret_key = part
                .path
                .steps()
                .iter()
                .any(|it| is_secret_key(it, secrets));
            let edited = match means {
                Means::Ignore => Ok(Vec::new()),
                _ if part.is_secret
                    || has_secret_key
                    || part.real.as_ref().is_some_and(holds_secret) =>
                {
                    Err("its value is a secret".to_owned())
                }
                Means::ValueOrIgnore => follower.follow(change, &schema.block, part),
            };
            let ignored = ignoring(planned, change, part, follower, secrets);
            wish.why_no_value = edited.as_ref().err().cloned();
            wish.why_no_ignore = ignored.as_ref().err().cloned();
            wish.remedies = [edited, ignored].into_iter().flatten().flatten().collect();
            wish.remedies.retain(|remedy| !remedy.edits.is_empty());
        }
        wishes.push(wish);
    }
    wishes
}

/// Leaves out what a provider works out from an argument that drifted too, as `tags_all` from `tags`.
fn without_copies(mut parts: Vec<Part>, schema: &schema::Block) -> Vec<Part> {
    let attribute = |part: &Part| schema.attribute_at(part.path.steps());
    let is_read_only = |part: &Part| attribute(part).is_some_and(|it| it.is_read_only());
    let is_computed = |part: &Part| attribute(part).is_some_and(|it| it.computed);
    if !parts.iter().all(is_read_only) {
        parts.retain(|part| !is_read_only(part));
    }
    let inside = |part: &Part| {
        (
            part.path.steps().get(1..).map(<[_]>::to_vec),
            part.real.clone(),
        )
    };
    let is_original = |part: &&Part| part.path.len() > 1 && !is_computed(part);
    let originals: Vec<_> = parts.iter().filter(is_original).map(inside).collect();
    parts.retain(|part| !is_computed(part) || !originals.contains(&inside(part)));
    parts
}

fn ignoring(
    planned: Planned,
    change: &Change,
    part: &Part,
    follower: &mut Follower,
    secrets: &SecretTexts,
) -> Found {
    let instance = &change.address.instance;
    let module = instance.module().path();
    if !planned.context.config.is_own_module(&module) {
        return Err("ignore_changes cannot be added to an installed module".to_owned());
    }
    let blocks = follower.blocks_of(instance);
    let block = blocks.first().ok_or("it has no block")?;
    check_native(block.span).map_err(|_| in_json(block.span))?;
    let can_be_written = |step: &&Step| match step {
        Step::Attr(name) => is_identifier(name),
        Step::Index(_) => !is_secret_key(step, secrets),
    };
    let path = part.path.steps().iter().take_while(can_be_written).cloned();
    Ok(vec![Remedy {
        edits: vec![Edit::Ignore(blocks, path.collect())],
        depth: module.names().len(),
    }])
}

fn is_secret_key(step: &Step, secrets: &SecretTexts) -> bool {
    matches!(step, Step::Index(key) if secrets.is_in_value(key))
}
