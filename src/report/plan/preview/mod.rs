//! A choice on its way from the screen to the engine, and its preview on the way back.

#[cfg(test)]
mod tests;

use planwalk_ui::address;
use planwalk_ui::document;
use planwalk_ui::effect::Effect;
use planwalk_ui::review::{self, PlanDifference, PreviewRow, Styled};
use planwalk_ui::role::Role;
use rustc_hash::FxHashSet;

use super::changes;
use planwalk_engine::Choices;
use planwalk_engine::choice::{Choice, OutputDifference, Preview, Why};
use planwalk_engine::plan::{Action, Change, LeftOutReason};
use planwalk_lang::addr::Resource;
use planwalk_lang::diag::Diagnostics;

/// A review numbers its entries as the plan does its changes, and spells the `earlier` choices as
/// they are displayed.
pub(crate) fn engine_choice(choice: review::Choice, earlier: &Choices) -> Choice {
    match choice {
        review::Choice::Skip(entries) => Choice::Skip(entries),
        review::Choice::Keep(entries) => Choice::Keep(entries),
        review::Choice::Undo(addresses) => {
            let addresses: FxHashSet<_> = addresses.into_iter().collect();
            let earlier = earlier.skipped.iter().chain(&earlier.kept);
            let undone = earlier.filter(|target| addresses.contains(&target.to_string()));
            Choice::Undo(undone.cloned().collect())
        }
    }
}

/// What the dialog shows for the engine's answer.
pub(crate) fn preview(answer: &Result<Preview, Diagnostics>) -> review::Preview {
    match answer {
        Ok(preview) => review::Preview::Planned(difference(preview)),
        Err(diagnostics) => review::Preview::Refused(refusal(diagnostics)),
    }
}

/// The errors, each as a summary and its detail.
pub(crate) fn refusal(diagnostics: &Diagnostics) -> Vec<(String, String)> {
    let mut errors = Vec::new();
    for error in diagnostics.iter().filter(|it| it.is_error()) {
        let summary = match error.span {
            Some(span) => format!("{} ({span})", error.summary),
            None => error.summary.clone(),
        };
        let mut detail = error.detail.clone();
        if let Some(help) = &error.help {
            detail += &format!("\n{help}");
        }
        errors.push((summary, detail));
    }
    errors
}

fn difference(preview: &Preview) -> PlanDifference {
    let difference = &preview.difference;
    let mut shown = PlanDifference {
        is_partial: preview.plan.is_partial(),
        ..PlanDifference::default()
    };
    // The operator knows what was chosen, so its consequences come first.
    let mut leaving: Vec<_> = difference.leaving.iter().collect();
    leaving.sort_by_key(|(_, why)| matches!(why, Why::Skipped));
    for (change, why) in leaving {
        shown.leaving.push(row(change, reason(change, why)));
    }
    for (change, why) in &difference.staying {
        shown.staying.push(row(change, reason(change, why)));
    }
    for [current, new] in &difference.differing {
        let reason = if current.action == new.action {
            "with other values".to_owned()
        } else {
            format!("instead of {}", row(current, Styled::default()).symbol())
        };
        shown
            .differing
            .push(row(new, Styled::new(Role::Warning, reason)));
    }
    for change in &difference.appearing {
        shown.appearing.push(row(change, Styled::default()));
    }
    for OutputDifference { name, current, new } in &difference.outputs {
        match (*current, *new) {
            (Some(action), None) => shown.leaving.push(output_row(name, action)),
            (None, Some(action)) => shown.appearing.push(output_row(name, action)),
            (Some(_), Some(action)) => shown.differing.push(output_row(name, action)),
            (None, None) => {}
        }
    }
    shown
}

fn row(change: &Change, reason: Styled) -> PreviewRow {
    let mut heading = changes::heading(change);
    heading.change.action = changes::action(change.action);
    if change.import.is_some() {
        heading.change.importing = Some(Box::default());
    }
    PreviewRow {
        effect: Effect::of(&heading),
        besides: Effect::besides(&heading),
        action: heading.change.action,
        address: heading.address,
        is_output: false,
        deposed: heading.deposed,
        reason,
    }
}

fn output_row(name: &str, action: Action) -> PreviewRow {
    let action = changes::action(action);
    PreviewRow {
        address: format!("output.{name}"),
        is_output: true,
        besides: None,
        deposed: None,
        action,
        effect: match action {
            document::Action::Create => Effect::Create,
            document::Action::Delete => Effect::Destroy,
            _ => Effect::Update,
        },
        reason: Styled::default(),
    }
}

fn reason(change: &Change, why: &Why) -> Styled {
    let short = |it: &dyn ToString| address::short(&it.to_string());
    // The state's dependencies name no module instances, so a link between two is only possible.
    let module = &change.address.instance.resource.module;
    let is_unsure = |other: &Resource| module.is_in_sibling_of(&other.module);
    let words = match why {
        Why::Skipped => "skipped".to_owned(),
        Why::SameInstance => "goes with the other objects of its instance".to_owned(),
        Why::LeftOut(LeftOutReason::NeededBy(user)) if is_unsure(&user.instance.resource) => {
            format!("held back: {} may depend on it", short(user))
        }
        Why::LeftOut(LeftOutReason::NeededBy(user)) => {
            format!("held back: {} still depends on it", short(user))
        }
        Why::LeftOut(LeftOutReason::DependsOnExcluded(it)) => {
            format!("depends on {}", short(&it.resource))
        }
        Why::LeftOut(_) => "left out".to_owned(),
        Why::NotKept => "not kept".to_owned(),
        Why::Unchanged => "no longer changes".to_owned(),
        Why::NeededBy(kept) => format!("needed by {}", short(kept)),
        Why::DependsOnDestroyed(it) if is_unsure(it) => {
            format!("may depend on {}, which is destroyed", short(it))
        }
        Why::DependsOnDestroyed(it) => format!("depends on {}, which is destroyed", short(it)),
        Why::Unknown => String::new(),
    };
    Styled::new(Role::Dim, words)
}
