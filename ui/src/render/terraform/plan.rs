//! A review as Terraform lays out a plan. The lines are Terraform's, and the prose is ours.

use super::phrases;
use super::state::block_opening;
use super::values::{self, Members, Place};
use crate::document::{Action, ResourceChange};
use crate::effect::Effect;
use crate::parallel::in_parallel;
use crate::render::page::Page;
use crate::render::{TextOptions, estate, left_out};
use crate::review::typed::{Member, Node};
use crate::review::{EntryId, NoticeKind, Review, Styled};
use crate::role::Role;

/// The column at which `resource`, or the name of an output, starts.
const COLUMN: usize = 4;

pub(crate) fn text(review: &Review, options: TextOptions) -> String {
    let mut page = Page::new(options.colour);
    if review.is_estate() {
        page.blank();
        estate::write_roots(&mut page, review);
        page.text.pop();
    }
    // A plan that only refreshes lists its moves with the drift.
    let is_change = |_: &EntryId| !review.is_refresh_only();
    let changes: Vec<_> = review.planned().filter(is_change).collect();
    let outputs = review.typed_outputs();
    let has_outputs = outputs.iter().any(|(_, output)| output.changes());
    let has_changes = !changes.is_empty() || has_outputs;
    let mut drift = Vec::new();
    if has_changes || review.is_refresh_only() {
        drift = review.typed_drift();
    }
    if !drift.is_empty() {
        write_drift(&mut page, review, &drift, options);
    }
    if !drift.is_empty() && has_changes {
        page.blank();
        page.say(0, Role::Dim, "─".repeat(phrases::RULE_WIDTH));
    }
    if !changes.is_empty() {
        write_changes(&mut page, review, &changes, options);
    }
    if has_outputs {
        write_outputs(&mut page, &outputs, options);
    }
    if changes.is_empty() {
        write_verdict(&mut page, review, has_changes || !drift.is_empty());
    }
    write_deferred(&mut page, review, options);
    write_caveats(&mut page, review, options);
    page.text
}

fn paragraph(page: &mut Page, text: &str) {
    page.blank();
    for line in text.lines() {
        page.say(0, Role::Text, line);
    }
}

fn write_drift(
    page: &mut Page,
    review: &Review,
    drift: &[(&ResourceChange, Node)],
    options: TextOptions,
) {
    page.blank();
    page.say(0, Role::Drift, phrases::DRIFT_NOTE);
    paragraph(
        page,
        "Refreshing found that these objects are no longer as the last apply left\n\
         them, in ways that may bear on this plan:",
    );
    for (resource, diff) in drift {
        page.blank();
        page.line(2, &drift_header(resource));
        write_object(page, resource, diff, options.verbose);
    }
    page.blank();
    let advice = if review.is_refresh_only() {
        "This is a refresh-only plan, so applying it records what was found in the\n\
         state, and changes no object."
    } else {
        // Comment bots take the opening words of this paragraph for the end of the drift.
        "Unless you have made equivalent changes to your configuration, the plan\n\
         below may undo these changes, or act on them."
    };
    paragraph(page, advice);
}

fn drift_header(resource: &ResourceChange) -> Styled {
    let address = match &resource.deposed {
        Some(key) => format!("{} (deposed object {key})", resource.address),
        None => resource.address.clone(),
    };
    let (subject, words) = match (resource.change.action, &resource.previous_address) {
        (Action::NoOp, Some(previous)) => (previous, format!(" has moved to {address}")),
        (Action::Delete, _) => (&address, " has been deleted".to_owned()),
        _ => (&address, " has changed".to_owned()),
    };
    Styled::new(Role::Strong, format!("# {subject}")).and(Role::Text, words)
}

fn write_changes(page: &mut Page, review: &Review, changes: &[EntryId], options: TextOptions) {
    let legend = phrases::legend(review);
    if !legend.is_empty() {
        page.blank();
    }
    for line in &legend {
        page.line(0, line);
    }
    if review.is_errored() {
        paragraph(page, phrases::ERRORED_BANNER);
    } else {
        paragraph(page, phrases::ACTIONS_BANNER);
    }
    page.text.extend(in_parallel(changes.len(), |at| {
        let id = changes[at];
        let mut page = Page::new(options.colour);
        page.blank();
        for line in phrases::header(review, id) {
            page.line(0, &line);
        }
        let shows_unchanged = options.verbose || review.is_imported(id);
        let diff = review.typed_diff(id);
        write_object(&mut page, review.resource(id), &diff, shows_unchanged);
        page.text
    }));
    if let Some(status) = phrases::status(review) {
        page.blank();
        page.say(0, Role::Strong, status);
    }
}

fn write_object(page: &mut Page, resource: &ResourceChange, diff: &Node, shows_unchanged: bool) {
    let action = resource.change.action;
    let effect = Effect::of_action(action);
    let width = if action == Action::Forget { 2 } else { 3 };
    page.put(
        effect.role(),
        &format!("{:>width$}", effect.symbol_for(action)),
    );
    page.pad(1);
    let opening = block_opening(resource.mode, &resource.type_name, &resource.name);
    page.put(Role::Text, &opening);
    let place = Place {
        column: COLUMN,
        shows_unchanged,
    };
    values::block(page, diff, place);
}

/// It follows the `Plan:` line, so that programs do not take it for a part of this round.
fn write_deferred(page: &mut Page, review: &Review, options: TextOptions) {
    if review.deferred().is_empty() {
        return;
    }
    paragraph(page, crate::render::deferred::HEADING);
    for group in review.deferred() {
        page.blank();
        let subject = Styled::new(Role::Strong, format!("# {}", group.name));
        page.line(2, &subject.and(Role::Warning, " was deferred"));
        page.say(2, Role::Text, format!("# ({})", group.explanation));
        if let Some(resource) = review.deferred_object(group) {
            let diff = review.typed_diff_of(resource);
            write_object(page, resource, &diff, options.verbose);
        }
    }
}

fn write_outputs(page: &mut Page, outputs: &[Member], options: TextOptions) {
    paragraph(page, "Changes to Outputs:");
    let place = Place {
        column: COLUMN,
        shows_unchanged: options.verbose,
    };
    values::members(page, outputs, Members::Outputs, place);
}

/// What stands in for the `Plan:` line when no object changes.
fn write_verdict(page: &mut Page, review: &Review, has_shown_something: bool) {
    if review.is_errored() {
        page.blank();
        page.say(0, Role::Error, phrases::PLANNING_FAILED);
    } else if let Some(line) = phrases::estate_without_changes(review) {
        page.blank();
        page.say(0, Role::Warning, line);
    } else if !has_shown_something {
        page.blank();
        page.say(0, Role::Strong, phrases::no_changes(review));
        let detail = if !review.deferred().is_empty() {
            return;
        } else if review.is_destroy() {
            "The state holds no object that still exists."
        } else {
            "Everything that was planned is already as it should be."
        };
        paragraph(page, detail);
    } else if review.changed_outputs().next().is_some() {
        paragraph(
            page,
            "Applying this plan saves the new outputs in the state, and changes no object.",
        );
    }
}

/// What nobody should approve without having read. It comes last, where Terraform has its
/// warnings, so that it is in no section that programs cut out.
fn write_caveats(page: &mut Page, review: &Review, options: TextOptions) {
    let mut caveats = Page::new(options.colour);
    // As in Terraform, what `-target` does not cover gets a warning and no list.
    let groups = review.left_out();
    let excluded = groups.iter().take_while(|it| !it.is_not_planned()).count();
    left_out::write(&mut caveats, &groups[..excluded], options.verbose);
    for notice in &review.notices {
        if matches!(
            notice.kind,
            NoticeKind::Partial
                | NoticeKind::Deferred
                | NoticeKind::Doubt
                | NoticeKind::Unplanned
                | NoticeKind::StillUsed
                | NoticeKind::UsedUntilLater
        ) {
            caveats.say(0, Role::Warning, &notice.text);
        }
    }
    if !caveats.text.is_empty() {
        page.blank();
        page.text.push_str(caveats.text.trim_end());
        page.blank();
    }
}
