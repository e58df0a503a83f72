//! The result screen: how every planned change ended, or why there is no plan.

use ratatui::text::Line;
use rustc_hash::FxHashMap;

use super::applying::loose_errors;
use super::row_key::{Group, RowKey};
use crate::app::labels::{self, Label, styled_line};
use crate::app::panels::Panel;
use crate::app::tree::Nodes;
use crate::app::tree_with_detail::Row;
use crate::app::{Action, Header, ScreenContext, Theme, themed};
use crate::document::{Action as Planned, Severity};
use crate::effect::Effect;
use crate::progress::{ApplyResult, ApplySummary, Change, ChangeId, RunProgress, duration};
use crate::render::{self, live::summary};
use crate::review::Counts;
use crate::role::Role;
use crate::text::{escape, plural};

/// How many differences from what was left are named.
const DIFFERENCES_LISTED: usize = 10;

pub(super) fn nodes(run: &RunProgress) -> Nodes<RowKey> {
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
    if let Some((result, summary)) = &run.finished {
        let groups = [
            (Group::Blocked, true, &summary.blocked_by_error),
            (Group::Skipped, true, &summary.skipped),
            (Group::Done, false, &summary.done),
        ];
        for (group, starts_open, changes) in groups {
            nodes.push_group(
                RowKey::Group(group),
                starts_open,
                changes.iter().copied().map(RowKey::Change),
            );
        }
        let outputs = (0..result.outputs.len()).map(RowKey::Output);
        nodes.push_group(RowKey::Group(Group::Outputs), result.succeeded, outputs);
        let slowest = summary.slowest.iter().copied().map(RowKey::Slow);
        nodes.push_group(RowKey::Group(Group::Slowest), result.succeeded, slowest);
    }
    let warnings = (0..run.diagnostics.len())
        .filter(|index| run.diagnostics[*index].severity == Severity::Warning)
        .map(RowKey::Diagnostic);
    nodes.push_group(RowKey::Group(Group::Warnings), false, warnings);
    nodes
}

pub(super) fn header(run: &RunProgress, context: &ScreenContext) -> Header {
    let theme = context.theme;
    let Some((result, summary)) = &run.finished else {
        let right = styled_line(Role::Error, plural(run.errors().count(), "error"), theme);
        let middle = styled_line(Role::Dim, "no plan was made, and nothing changed", theme);
        return Header {
            badge: "FAILED".into(),
            role: Role::Error,
            middle,
            right,
        };
    };
    let (badge, role) = match (result.succeeded, run.errors().next(), run.stop) {
        (true, ..) => ("DONE", Role::Success),
        (_, None, Some(_)) => ("STOPPED", Role::Warning),
        _ => ("FAILED", Role::Error),
    };
    let mut middle = duration(run.elapsed());
    if context.is_wide()
        && let Some(state) = &result.state
    {
        middle = format!("{middle}  {state}");
    }
    let middle = styled_line(Role::Dim, middle, theme);
    let right = styled_line(role, summary.counts(), theme);
    Header {
        badge: badge.into(),
        role,
        middle,
        right,
    }
}

pub(super) fn label(run: &RunProgress, row: Row<RowKey>, theme: &Theme) -> Label {
    let heading = |role, text: String| Label::text(role, text, theme);
    let (Some(apply), Some((result, summary))) = (&run.apply, &run.finished) else {
        return heading(Role::Warning, plural(row.descendants, "warning"));
    };
    let counted = |role, words: &str, members: &[ChangeId]| {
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
            let mut start = vec![labels::sign(change.effect(), change.action, theme)];
            if outcome.is_failure() {
                start.insert(0, theme.span(Role::Error, "✗ "));
            }
            Label::of(start, &change.address, Role::Text).right(labels::outcome(outcome, theme))
        }
        RowKey::Slow(step) => {
            let Some((change, verb)) = apply.steps[step].work else {
                return Label::default();
            };
            let timing = labels::timing(apply.steps[step].took, apply.steps[step].usual, theme);
            let address = &apply.changes[change].address;
            Label::of(vec![labels::verb(verb, theme)], address, Role::Text).right(timing)
        }
        RowKey::Output(index) => {
            let text = output(result, index).unwrap_or_default();
            let words: Vec<_> = text.lines().map(str::trim).take(40).collect();
            heading(Role::Text, words.join(" "))
        }
        RowKey::Group(Group::Done) => counted(Role::Success, "completed", &summary.done),
        RowKey::Group(Group::Blocked) => {
            counted(Role::Warning, "blocked", &summary.blocked_by_error)
        }
        RowKey::Group(Group::Skipped) => counted(Role::Warning, "skipped", &summary.skipped),
        RowKey::Group(Group::Outputs) => heading(Role::Strong, plural(row.descendants, "output")),
        RowKey::Group(Group::Slowest) => heading(Role::Strong, "Slowest steps".to_owned()),
        _ => heading(Role::Warning, plural(row.descendants, "warning")),
    }
}

/// `name = value`, with a secret hidden.
pub(super) fn output(result: &ApplyResult, index: usize) -> Option<String> {
    let (name, output) = result.outputs.iter().nth(index)?;
    Some(render::state::outputs(
        &[(name.clone(), output.clone())].into(),
    ))
}

pub(super) fn panels(run: &RunProgress, key: Option<RowKey>, theme: &Theme) -> Vec<Panel> {
    let (Some(apply), Some((result, summary))) = (&run.apply, &run.finished) else {
        return Vec::new();
    };
    let change = match key {
        Some(RowKey::Change(change)) => Some(change),
        Some(RowKey::Slow(step)) => apply.steps[step].work.map(|(change, _)| change),
        Some(RowKey::Output(index)) => {
            let text = output(result, index).unwrap_or_default();
            let lines = text.lines().map(|line| line.to_owned().into()).collect();
            return vec![Panel::new("Output", "Output", lines)];
        }
        _ => None,
    };
    let Some(change) = change else {
        return vec![summary_panel(run, result, summary, theme)];
    };
    let address = &apply.changes[change].address;
    let outcome = summary.outcomes[change];
    let mut lines = vec![styled_line(
        labels::outcome_role(outcome),
        apply.explain(change, outcome),
        theme,
    )];
    lines.extend(
        run.errors_of(address)
            .flat_map(|error| labels::diagnostic_lines(error, theme)),
    );
    let mut panels = vec![Panel::new("Change", address.as_str(), lines)];
    let log = Panel::log(run.log_of(address), false, theme);
    if !log.lines.is_empty() {
        panels.push(log);
    }
    panels
}

fn summary_panel(
    run: &RunProgress,
    result: &ApplyResult,
    summary: &ApplySummary,
    theme: &Theme,
) -> Panel {
    let role = if result.succeeded {
        Role::Success
    } else {
        Role::Error
    };
    let mut lines = vec![styled_line(
        role,
        summary::status_line(run, result, summary),
        theme,
    )];
    lines.extend(
        result
            .state
            .iter()
            .map(|state| styled_line(Role::Dim, format!("Now: {}.", escape(state)), theme)),
    );
    if result.succeeded && !result.outputs.is_empty() {
        lines.push(Line::default());
        lines.extend(
            render::state::outputs(&result.outputs)
                .lines()
                .map(|line| line.to_owned().into()),
        );
    }
    Panel::new("Summary", "Summary", lines)
}

/// What to do about a run that did not finish.
pub(super) fn next(run: &RunProgress, context: &ScreenContext) -> Option<Panel> {
    let key = |action| context.theme.span(Role::Key, context.keymap.label(action));
    let line = match &run.finished {
        Some((result, _)) if result.succeeded => return None,
        Some(_) => vec![
            key(Action::Replan),
            " re-plans and shows how that differs from what was left.".into(),
        ],
        None => vec![
            key(Action::Edit),
            " opens the source line, and ".into(),
            key(Action::Replan),
            " plans again.".into(),
        ],
    };
    Some(Panel::new("Next", "Next", vec![line.into()]))
}

/// Compares a new plan with what the apply before it left undone.
pub(crate) fn differences(
    left: &[Change],
    planned: &[Change],
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut was: FxHashMap<_, _> = left
        .iter()
        .map(|it| ((&it.address, it.deposed.is_some()), it.action))
        .collect();
    let line = |change: &Change, role, note: String| {
        let address = format!("{}  ", change.address).into();
        Line::from(vec![
            labels::sign(change.effect(), change.action, theme),
            address,
            theme.span(role, note),
        ])
    };
    let same = |a: Planned, b: Planned| a == b || (a.is_replace() && b.is_replace());
    let mut lines = Vec::new();
    let mut kept = 0;
    for change in planned {
        match was.remove(&(&change.address, change.deposed.is_some())) {
            Some(action) if same(action, change.action) => kept += 1,
            Some(action) => {
                let now = change.effect().verb();
                let was = match action {
                    Planned::NoOp => "a move or import",
                    action => Effect::of_action(action).verb(),
                };
                lines.push(line(
                    change,
                    Role::Warning,
                    format!("{now}, where {was} was left"),
                ));
            }
            None => lines.push(line(change, Role::Warning, "new".to_owned())),
        }
    }
    let gone = left
        .iter()
        .filter(|it| was.contains_key(&(&it.address, it.deposed.is_some())));
    lines.extend(gone.map(|change| line(change, Role::Dim, "no longer needed".to_owned())));
    let count = lines.len();
    lines.truncate(DIFFERENCES_LISTED);
    if count > lines.len() {
        lines.push(styled_line(
            Role::Dim,
            format!("    and {} more", count - lines.len()),
            theme,
        ));
    }
    let first = match count {
        0 => format!(
            "This plan is exactly what was left: {}.",
            plural(kept, "change")
        ),
        _ => format!(
            "Of {} left, {kept} planned again as before. What differs:",
            plural(left.len(), "change")
        ),
    };
    lines.insert(0, first.into());
    lines
}
