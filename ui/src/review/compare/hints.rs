//! Signs that two plans which differ were not asked the same question.

use std::collections::BTreeSet;

use super::reads::{found_by_one, prior_objects, stored_differently};
use super::values::are_equal;
use crate::document::{Action, Mode, Plan, Variable};
use crate::text::escape;

pub fn hints(file: &Plan, own: &Plan) -> Vec<String> {
    let mut hints = Vec::new();
    if file.errored {
        hints.push("The file holds a plan that failed, and planwalk's did not.".to_owned());
        return hints;
    }
    let is_other_variable = |(name, theirs): (&String, &Variable)| {
        (own.variables.get(name)).is_none_or(|ours| !are_equal(&theirs.value, &ours.value))
    };
    if file.variables.iter().any(is_other_variable) {
        hints.push(
            "The variables differ. Give the same -var and -var-file options, and the same TF_VAR_ \
             variables."
                .to_owned(),
        );
    }
    let options = [
        ("-destroy", looks_like_destroy as fn(&Plan) -> bool),
        ("-refresh-only", looks_like_refresh_only),
        ("-target", |plan| plan.complete == Some(false)),
        ("-replace", has_requested_replacement),
    ];
    for (option, shows) in options {
        if shows(file) && !shows(own) {
            hints.push(format!(
                "The file looks like a plan made with {option}. If it is, give that here too."
            ));
        }
    }
    if let Some(objects) = first_of(&stored_differently(file, own)) {
        hints.push(format!(
            "The plans start from different states: they differ in {objects}. Check the workspace, \
             and that nothing was applied after the file was made."
        ));
    }
    if let Some(objects) = first_of(&found_by_one(file, own)) {
        hints.push(format!(
            "Only one of the plans found {objects} to exist. Check that both tools reach the same \
             account and region, and that nothing was deleted in between."
        ));
    }
    hints
}

/// `a.b`, or `a.b and 3 more`.
fn first_of(addresses: &BTreeSet<String>) -> Option<String> {
    let first = escape(addresses.first()?);
    Some(match addresses.len() - 1 {
        0 => first.into_owned(),
        more => format!("{first} and {more} more"),
    })
}

/// Any other plan gives a reason for each delete of a current object.
fn looks_like_destroy(plan: &Plan) -> bool {
    plan.resource_changes.iter().any(|resource| {
        resource.change.action == Action::Delete
            && resource.deposed.is_none()
            && resource.action_reason.is_none()
    })
}

/// Any other plan lists the objects that do not change too.
fn looks_like_refresh_only(plan: &Plan) -> bool {
    plan.resource_changes.is_empty() && !prior_objects(plan, Mode::Managed).is_empty()
}

fn has_requested_replacement(plan: &Plan) -> bool {
    let mut changes = plan.resource_changes.iter();
    changes.any(|resource| resource.action_reason.as_deref() == Some("replace_by_request"))
}
