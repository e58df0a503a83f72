//! The `-target` or `-exclude` flags that make the same plan as a set of choices.

use std::sync::Arc;

use super::addresses;
use super::difference::are_equal;
use crate::plan::{Change, Plan};
use crate::{Choices, Context, Hooks, PlanOptions};
use planwalk_lang::addr::{ResourceInstance, Target};
use planwalk_lang::state::State;

/// At most one of the lists has anything in it, as a command line takes only one kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SelectionFlags {
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
}

/// Flags that give `plan`, which was made with `options`, in place of both the options' own flags
/// and their choices. Unless they are the very same selection, they are planned to make sure, with
/// the options' refresh cache and without events. `None` if no such flags were found.
pub fn equivalent_flags(
    context: &Context,
    state: &State,
    options: &PlanOptions,
    plan: &Plan,
) -> Option<SelectionFlags> {
    let context = Context {
        hooks: Hooks::default(),
        ..context.clone()
    };
    let gives_the_plan = |flags: &SelectionFlags| {
        let options = PlanOptions {
            targets: flags.targets.clone(),
            excludes: flags.excludes.clone(),
            choices: Choices::default(),
            move_search: crate::MoveSearch::Off,
            ..options.clone()
        };
        let outcome = crate::plan(&context, state, &options);
        !outcome.diagnostics.has_errors()
            && outcome.plan.is_some_and(|other| are_equal(plan, &other))
    };
    if options.targets.is_empty() && options.choices.kept.is_empty() {
        let excludes = [&options.excludes[..], &options.choices.skipped[..]].concat();
        let flags = SelectionFlags {
            excludes: as_parsed(&excludes),
            ..SelectionFlags::default()
        };
        if flags.excludes == excludes || gives_the_plan(&flags) {
            return Some(flags);
        }
        return None;
    }
    // `-target` takes the blocks that it needs whole, unless their instances are named too.
    let changing = plan.changes.iter().filter(|change| change.is_visible());
    let mut candidates = vec![
        targets_for(changing, plan, options),
        targets_for(plan.changes.iter(), plan, options),
    ];
    candidates.dedup();
    (candidates.into_iter()).find(|flags| !flags.targets.is_empty() && gives_the_plan(flags))
}

fn targets_for<'a>(
    changes: impl Iterator<Item = &'a Arc<Change>>,
    plan: &Plan,
    options: &PlanOptions,
) -> SelectionFlags {
    let mut instances: Vec<&ResourceInstance> = Vec::new();
    let mut moved_from = Vec::new();
    for change in changes {
        instances.push(&change.address.instance);
        moved_from.extend(change.previous_address.clone().map(Target::Instance));
    }
    let mut targets = addresses::name(&instances, plan, options);
    targets.extend(moved_from);
    let mut targets = as_parsed(&targets);
    targets.sort();
    targets.dedup();
    SelectionFlags {
        targets,
        ..SelectionFlags::default()
    }
}

/// An instance without a key is written like its resource, and is read back as all of it.
fn as_parsed(targets: &[Target]) -> Vec<Target> {
    let parsed = targets.iter().map(|target| match target {
        Target::Instance(it) => Target::from_parts(it.resource.clone(), it.key.clone()),
        other => other.clone(),
    });
    parsed.collect()
}
