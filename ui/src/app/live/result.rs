//! The result screen: how every planned change ended, or why there is no plan.

use std::time::Duration;

use ratatui::text::{Line, Span};

use super::applying::loose_errors;
use super::roots;
use super::row_key::{Group, RowKey};
use crate::address::Address;
use crate::app::labels::{self, Label, styled_line};
use crate::app::panels::Panel;
use crate::app::tree::Nodes;
use crate::app::tree_with_detail::Row;
use crate::app::{Action, Header, ScreenContext, Theme, themed};
use crate::document::Severity;
use crate::effect::Effect;
use crate::progress::{
    ApplyProgress, ApplyResult, ApplySummary, ChangeId, ChangeOutcome, RunProgress, Verb, duration,
    short_duration,
};
use crate::render;
use crate::review::Counts;
use crate::role::Role;
use crate::text::{escape, plural};

/// What needs somebody comes first. `height` is the most rows that the tree can show.
pub(super) fn nodes(run: &RunProgress, height: usize) -> Nodes<RowKey> {
    let mut nodes = match &run.finished {
        Some((_, summary)) if run.is_estate() => {
            roots::outcome_nodes(run, &summary.outcomes, height)
        }
        _ => failures(run),
    };
    let warnings = (0..run.diagnostics.len())
        .filter(|index| run.diagnostics[*index].severity == Severity::Warning)
        .map(RowKey::Diagnostic);
    let Some((result, summary)) = &run.finished else {
        nodes.push_group(RowKey::Group(Group::Warnings), false, warnings);
        return nodes;
    };
    let push_changes = |nodes: &mut Nodes<RowKey>, group| {
        // An estate's changes are under their roots.
        if !run.is_estate() {
            let changes = members(summary, group).iter().copied();
            nodes.push_group(RowKey::Group(group), true, changes.map(RowKey::Change));
        }
    };
    push_changes(&mut nodes, Group::Blocked);
    push_changes(&mut nodes, Group::Skipped);
    // A long group starts closed, or it would push what was done out of sight.
    let fits = |nodes: &Nodes<RowKey>, rows: usize| {
        rows <= height / 4 || nodes.all().len() + rows + summary.done.len() + 2 <= height
    };
    let left_out = (0..run.left_out.len()).map(RowKey::LeftOut);
    let is_open = fits(&nodes, left_out.len());
    nodes.push_group(RowKey::Group(Group::LeftOut), is_open, left_out);
    let is_open = fits(&nodes, run.warnings().count());
    nodes.push_group(RowKey::Group(Group::Warnings), is_open, warnings);
    let outputs = (0..result.outputs.len()).map(RowKey::Output);
    let is_open = result.succeeded && fits(&nodes, outputs.len());
    nodes.push_group(RowKey::Group(Group::Outputs), is_open, outputs);
    push_changes(&mut nodes, Group::Done);
    nodes
}

fn failures(run: &RunProgress) -> Nodes<RowKey> {
    let mut nodes = Nodes::default();
    if let Some((_, summary)) = &run.finished {
        for (id, _) in &summary.failures {
            nodes.push(RowKey::Change(*id), 0);
            for blocked in summary.blocked.get(id).into_iter().flatten() {
                nodes.push(RowKey::Change(*blocked), 1);
            }
        }
    }
    for error in loose_errors(run) {
        nodes.push(RowKey::Diagnostic(error), 0);
    }
    nodes
}

/// The changes that a heading stands for. One that has none of its own stands for those done.
pub(super) fn members(summary: &ApplySummary, group: Group) -> &[ChangeId] {
    match group {
        Group::Blocked => &summary.blocked_by_error,
        Group::Skipped => &summary.skipped,
        _ => &summary.done,
    }
}

pub(super) fn header(run: &RunProgress, context: &ScreenContext) -> Header {
    let theme = context.theme;
    let Some((result, summary)) = &run.finished else {
        let right = styled_line(
            Role::Error,
            plural(super::failure::error_count(run), "error"),
            theme,
        );
        let middle = match run.rounds_before() {
            0 => "no plan was made, and nothing changed".to_owned(),
            last => format!("no plan was made after round {last}, which stays applied"),
        };
        let middle = styled_line(Role::Dim, middle, theme);
        return Header {
            badge: "FAILED".into(),
            role: Role::Error,
            middle,
            right,
        };
    };
    let (badge, role) = match (result.succeeded, run.was_only_stopped()) {
        (true, _) if run.leaves_more() => ("DONE", Role::Warning),
        (true, _) => ("DONE", Role::Success),
        (false, true) => ("STOPPED", Role::Warning),
        (false, false) => ("FAILED", Role::Error),
    };
    let mut middle = Line::from_iter(partial_mark(run, theme));
    middle.push_span(theme.span(Role::Dim, duration(run.whole_elapsed())));
    let right = match run.rounds_before() {
        0 => summary.counts(),
        before => plural(before + 1, "round"),
    };
    Header {
        badge: badge.into(),
        role,
        middle,
        right: styled_line(role, right, theme),
    }
}

/// For the header of an apply that does not cover the whole configuration.
pub(super) fn partial_mark(run: &RunProgress, theme: &Theme) -> Option<Span<'static>> {
    run.is_partial()
        .then(|| theme.span(Role::Warning, "PARTIAL  "))
}

pub(super) fn label(run: &RunProgress, row: Row<RowKey>, theme: &Theme) -> Label {
    let heading = |role, text: String| Label::text(role, text, theme);
    let (Some(apply), Some((result, summary))) = (&run.apply, &run.finished) else {
        return heading(Role::Warning, plural(row.descendants, "warning"));
    };
    let counted = |role, words: &str, group| {
        let members = members(summary, group);
        let counts: Counts = members
            .iter()
            .map(|id| apply.changes[*id].effect())
            .collect();
        let text = format!("{} {words}", plural(members.len(), "change"));
        heading(role, text).right(themed::line(&counts.compact(), theme))
    };
    match row.key {
        RowKey::Change(id) => {
            let change = &apply.changes[id];
            let outcome = summary.outcomes[id];
            let mut start = vec![labels::sign(change.effect(), change.symbol(), theme)];
            if outcome.is_failure() {
                start.insert(0, theme.span(Role::Error, "✗ "));
            }
            let note = match outcome {
                _ if let Some(why) = apply.why_set_aside(id) => {
                    theme.span(labels::outcome_role(outcome), why.label())
                }
                ChangeOutcome::Done => theme.span(Role::Dim, what_was_done(apply, id)),
                outcome => labels::outcome(outcome, theme),
            };
            Label::of(start, &change.address, Role::Text).right(note)
        }
        RowKey::LeftOut(index) => {
            let group = &run.left_out[index];
            Label::of(Vec::new(), &Address::new(&group.name), Role::Text)
                .right(theme.span(Role::Warning, group.label()))
        }
        RowKey::Output(index) => {
            let text = output(result, index).unwrap_or_default();
            let words: Vec<_> = text.lines().map(str::trim).take(40).collect();
            heading(Role::Text, words.join(" "))
        }
        RowKey::Group(Group::Done) => counted(Role::Success, "completed", Group::Done),
        RowKey::Group(Group::Blocked) => counted(Role::Warning, "blocked", Group::Blocked),
        RowKey::Group(Group::Skipped) => counted(Role::Warning, "skipped", Group::Skipped),
        RowKey::Group(Group::LeftOut) => heading(Role::Warning, "Left out of the plan".to_owned()),
        RowKey::Group(Group::Outputs) => heading(Role::Strong, plural(row.descendants, "output")),
        _ => heading(Role::Warning, plural(row.descendants, "warning")),
    }
}

/// `replaced in 1m04s`. The time is that of the calls, without any wait between them.
fn what_was_done(apply: &ApplyProgress, id: ChangeId) -> String {
    let change = &apply.changes[id];
    let done = match (change.effect(), change.importing.is_some()) {
        (Effect::Replace, true) => "imported and replaced",
        (Effect::Update, true) => "imported and updated",
        (Effect::Replace, false) => "replaced",
        (Effect::Update, false) => "updated",
        (Effect::Destroy, _) => "destroyed",
        (Effect::Create, _) => "created",
        (Effect::Forget, _) => "forgotten",
        (Effect::Import, _) => "imported",
        (Effect::Move, _) => "moved",
        (Effect::Read, _) => "read",
        (Effect::Drift | Effect::Unchanged, _) => "done",
    };
    let steps = apply.steps_of(id).into_iter().map(|it| &apply.steps[it]);
    let calls = steps.filter(|step| step.started.is_some());
    match calls.map(|step| step.took).reduce(Duration::saturating_add) {
        Some(took) => format!("{done} in {}", short_duration(took)),
        None => done.to_owned(),
    }
}

/// `name = value`, with a secret hidden.
pub(super) fn output(result: &ApplyResult, index: usize) -> Option<String> {
    let (name, output) = result.outputs.iter().nth(index)?;
    Some(render::state::outputs(
        &[(name.clone(), output.clone())].into(),
    ))
}

/// `diffs` are those of the changes that the row stands for.
pub(super) fn panels(
    run: &RunProgress,
    key: Option<RowKey>,
    diffs: Vec<Line<'static>>,
    theme: &Theme,
) -> Vec<Panel> {
    let (Some(apply), Some((result, summary))) = (&run.apply, &run.finished) else {
        return Vec::new();
    };
    let change = match key {
        Some(RowKey::Change(change)) => change,
        Some(RowKey::Output(index)) => {
            let text = output(result, index).unwrap_or_default();
            let lines = text.lines().map(|line| line.to_owned().into()).collect();
            return vec![Panel::new("Output", "Output", lines)];
        }
        Some(RowKey::LeftOut(index)) => return vec![left_out(run, index..index + 1, theme)],
        Some(RowKey::Group(Group::LeftOut)) => {
            return vec![left_out(run, 0..run.left_out.len(), theme)];
        }
        _ if diffs.is_empty() => return Vec::new(),
        Some(RowKey::Group(Group::Blocked | Group::Skipped)) => {
            return vec![Panel::new("Changes", "Changes left undone", diffs)];
        }
        _ => return vec![Panel::new("Changes", "Changes made, as planned", diffs)],
    };
    let address = &apply.changes[change].address;
    let outcome = summary.outcomes[change];
    let mut lines = vec![styled_line(
        labels::outcome_role(outcome),
        apply.explain(change, outcome),
        theme,
    )];
    let steps = apply.steps_of(change);
    let created = (steps.iter()).find(|step| apply.verb(**step) == Some(Verb::Create));
    let step = created.or(steps.last()).map(|step| &apply.steps[*step]);
    if let Some(id) = step.and_then(|step| step.id.as_ref()) {
        let text = format!("{} = {}", escape(&id.key), escape(&id.value));
        lines.push(styled_line(Role::Dim, text, theme));
    }
    lines.extend(
        run.errors_of(address)
            .flat_map(|error| labels::diagnostic_lines(error, theme)),
    );
    if !diffs.is_empty() {
        lines.push(Line::default());
        lines.push(styled_line(Role::Dim, "The plan was:", theme));
        lines.extend(diffs);
    }
    let mut panels = vec![Panel::new("Change", address.as_str(), lines)];
    let log = Panel::log(run.log_of(address), false, theme);
    if !log.lines.is_empty() {
        panels.push(log);
    }
    panels
}

fn left_out(run: &RunProgress, groups: std::ops::Range<usize>, theme: &Theme) -> Panel {
    const LISTED: usize = 100;
    let mut lines = Vec::new();
    for group in run.left_out[groups].iter().take(LISTED) {
        lines.push(styled_line(Role::Text, escape(&group.name), theme));
        let reason = format!("  {}", escape(&group.explanation()));
        lines.push(styled_line(Role::Dim, reason, theme));
    }
    Panel::new("Left out", "Left out, and why", lines)
}

/// What to do about a plan that failed. The overview says what follows an apply.
pub(super) fn next(run: &RunProgress, context: &ScreenContext) -> Option<Panel> {
    if run.finished.is_some() {
        return None;
    }
    let key = |action| context.theme.span(Role::Key, context.keymap.label(action));
    let line = vec![
        key(Action::Edit),
        " opens the source line, and ".into(),
        key(Action::Replan),
        " plans again.".into(),
    ];
    Some(Panel::new("Next", "Next", vec![line.into()]))
}
