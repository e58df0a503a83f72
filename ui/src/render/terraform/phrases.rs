//! The lines of Terraform's plan that guards and comment bots search for. Both layouts print them.

use crate::address;
use crate::document::{Action, ResourceChange};
use crate::effect::Effect;
use crate::review::{EntryId, Review, Styled};
use crate::role::Role;

pub(crate) const ACTIONS_BANNER: &str = "Terraform will perform the following actions:";
pub(crate) const ERRORED_BANNER: &str =
    "Terraform planned the following actions, but then encountered a problem:";
pub(crate) const PLANNING_FAILED: &str =
    "Planning failed. Terraform encountered an error while generating this plan.";
pub(crate) const DRIFT_NOTE: &str = "Note: Objects have changed outside of Terraform";

/// Programs cut the plan out of a log at a rule of this width.
pub(super) const RULE_WIDTH: usize = 77;

const LEGEND_BANNER: [&str; 2] = [
    "Terraform used the selected providers to generate the following execution",
    "plan. Resource actions are indicated with the following symbols:",
];

const LEGEND: [(Action, &str); 6] = [
    (Action::Create, "create"),
    (Action::Update, "update in-place"),
    (Action::Delete, "destroy"),
    (
        Action::DeleteThenCreate,
        "destroy and then create replacement",
    ),
    (
        Action::CreateThenDelete,
        "create replacement and then destroy",
    ),
    (Action::Read, "read (data resources)"),
];

/// The banner and a line for each action in the plan. Imports and moves alone need neither.
pub(crate) fn legend(review: &Review) -> Vec<Styled> {
    let has = |action| review.planned().any(|id| review.action(id) == action);
    if review.planned().all(|id| review.action(id) == Action::NoOp) {
        return Vec::new();
    }
    let mut lines = Vec::from(LEGEND_BANNER.map(Styled::plain));
    for (action, meaning) in LEGEND {
        if has(action) {
            let effect = Effect::of_action(action);
            let symbol = Styled::new(effect.role(), format!("{:>3}", effect.symbol_for(action)));
            lines.push(symbol.and(Role::Text, format!(" {meaning}")));
        }
    }
    lines
}

/// The `# ADDRESS will be…` line of a planned change and the remarks under it, with their indent.
pub(crate) fn header(review: &Review, id: EntryId) -> Vec<Styled> {
    let resource = review.resource(id);
    let action = resource.change.action;
    let indent = if action == Action::Forget { " " } else { "  " };
    let subject = match (&resource.deposed, &resource.previous_address) {
        (Some(key), _) => format!("{} (deposed object {key})", resource.address),
        (None, Some(previous)) if action == Action::NoOp => previous.clone(),
        (None, _) => resource.address.clone(),
    };
    let effect = review.entries[id].effect;
    let role = if effect.destroys() {
        Role::Destroy
    } else {
        Role::Text
    };
    let first = Styled::new(Role::Strong, format!("{indent}# {subject}"));
    let mut lines = vec![first.and(role, format!(" {}", what_happens(resource)))];
    for remark in remarks(review, id) {
        lines.push(Styled::plain(format!("{indent}# ({remark})")));
    }
    if action.is_replace() && review.is_imported(id) {
        let warning = "  # Warning: this will destroy the imported resource";
        lines.push(Styled::new(Role::Warning, warning));
    }
    lines
}

fn what_happens(resource: &ResourceChange) -> String {
    let words = match resource.change.action {
        Action::NoOp if resource.previous_address.is_some() => {
            return format!("has moved to {}", resource.address);
        }
        Action::NoOp => "will be imported",
        Action::Create => "will be created",
        Action::Read => "will be read during apply",
        Action::Update => "will be updated in-place",
        Action::Delete => "will be destroyed",
        Action::DeleteThenCreate | Action::CreateThenDelete => {
            match resource.action_reason.as_deref() {
                Some("replace_because_tainted") => "is tainted, so must be replaced",
                Some("replace_by_request") => "will be replaced, as requested",
                Some("replace_by_triggers") => {
                    "will be replaced due to changes in replace_triggered_by"
                }
                _ => "must be replaced",
            }
        }
        Action::CreateThenForget => {
            "must be replaced, but the existing object will not be destroyed"
        }
        Action::Forget if resource.deposed.is_some() => {
            "will be removed from Terraform state, but will not be destroyed"
        }
        Action::Forget => "will no longer be managed by Terraform, but will not be destroyed",
    };
    words.to_owned()
}

fn remarks(review: &Review, id: EntryId) -> Vec<String> {
    let resource = review.resource(id);
    let action = resource.change.action;
    let mut remarks = Vec::new();
    if matches!(action, Action::Delete | Action::Read) {
        remarks.extend(reason(resource));
    }
    if resource.deposed.is_some() {
        remarks.push("left over from a partially-failed replacement of this instance".to_owned());
    }
    if matches!(action, Action::Forget | Action::CreateThenForget) {
        remarks.push("destroy = false is set in the configuration".to_owned());
    }
    if let Some(previous) = &resource.previous_address
        && action != Action::NoOp
    {
        remarks.push(format!("moved from {previous}"));
    }
    if resource.change.generated_config.is_some() {
        remarks.push("config will be generated".to_owned());
    }
    if review.is_imported(id) && action != Action::NoOp {
        remarks.push(match review.public_import_id(id) {
            Some(import_id) => format!("imported from \"{import_id}\""),
            None => "will be imported first".to_owned(),
        });
    }
    remarks
}

/// Why an object is destroyed, or why its read waits for the apply.
fn reason(resource: &ResourceChange) -> Option<String> {
    let key = address::split_key(&resource.address).1;
    let block = format!("{}.{}", resource.type_name, resource.name);
    let because = match resource.action_reason.as_deref()? {
        "read_because_config_unknown" => {
            return Some("config refers to values not yet known".into());
        }
        "read_because_dependency_pending" => {
            return Some("depends on a resource or a module with changes pending".into());
        }
        "read_because_check_nested" => {
            return Some("config will be reloaded to verify a check block".into());
        }
        "delete_because_no_resource_config" => format!("{block} is not in configuration"),
        "delete_because_no_module" => {
            format!("{} is not in configuration", resource.module_address)
        }
        "delete_because_no_move_target" => format!(
            "{} was moved to {}, which is not in configuration",
            resource.previous_address.as_ref()?,
            resource.address
        ),
        "delete_because_count_index" => format!("index {key} is out of range for count"),
        "delete_because_each_key" => format!("key {key} is not in for_each map"),
        "delete_because_wrong_repetition" if key.is_empty() => {
            "resource uses count or for_each".to_owned()
        }
        "delete_because_wrong_repetition" if key.starts_with("[\"") => {
            "resource does not use for_each".to_owned()
        }
        "delete_because_wrong_repetition" => "resource does not use count".to_owned(),
        _ => return None,
    };
    Some(format!("because {because}"))
}

/// The `Plan:` or `No changes.` line. A plan that changes only outputs or the state has none.
pub(crate) fn status(review: &Review) -> Option<String> {
    let counts = &review.counts;
    if counts.planned() > 0 {
        let imported = review.planned().filter(|id| review.is_imported(*id));
        let imports = match imported.count() {
            0 => String::new(),
            count => format!("{count} to import, "),
        };
        return Some(format!(
            "Plan: {imports}{} to add, {} to change, {} to destroy.",
            counts.of(Effect::Create) + counts.of(Effect::Replace),
            counts.of(Effect::Update),
            counts.destroyed(),
        ));
    }
    if review.has_changes() || review.is_errored() {
        return None;
    }
    estate_without_changes(review).or_else(|| Some(no_changes(review).to_owned()))
}

/// What stands in for `No changes.` where roots have no plan, and so nobody knows.
pub(crate) fn estate_without_changes(review: &Review) -> Option<String> {
    if !review.is_estate() || review.has_changes() {
        return None;
    }
    if review.estate_roots().is_empty() {
        return Some("No root is selected, so nothing was planned.".to_owned());
    }
    let line = review.incomplete_line()?;
    if review.unplanned_roots().count() == review.estate_roots().len() {
        return Some(line);
    }
    if !review.deferred().is_empty() {
        return Some(line + " All that may change in the rest is deferred.");
    }
    Some(line + " Nothing changes in the rest.")
}

pub(crate) fn no_changes(review: &Review) -> &'static str {
    if !review.deferred().is_empty() {
        "Nothing can be applied yet: all that may change is deferred."
    } else if review.rounds_before() > 0 {
        "The earlier rounds have left nothing to change."
    } else if review.is_destroy() {
        "No changes. No objects need to be destroyed."
    } else if review.is_refresh_only() {
        "No changes. Your infrastructure still matches the configuration."
    } else {
        "No changes. Your infrastructure matches the configuration."
    }
}
