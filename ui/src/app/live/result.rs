//! The result screen: how every planned change ended, or why there is no plan.

use std::collections::HashMap;

use ratatui::text::Line;

use super::applying::loose_errors;
use crate::app::labels::{self, Label, Panel, say};
use crate::app::listing::rows::{Group, Key, Row, Rows};
use crate::app::{Action, Header, Role, ScreenContext, Theme};
use crate::document::{Action as Planned, Severity};
use crate::progress::{
    ApplyProgress, ApplyResult, ApplySummary, Change, ChangeId, ChangeOutcome, RunProgress,
    duration,
};
use crate::render::{self, live::summary};
use crate::text::{escape, plural};

/// How many differences from what was left are named.
const DIFFERENCES_LISTED: usize = 10;

pub(super) fn rows(run: &RunProgress, rows: &mut Rows) {
    let change = |id: &ChangeId| Key::Change(*id);
    if let Some((_, summary)) = &run.finished {
        for (id, _) in &summary.failures {
            match summary.blocked.get(id) {
                Some(blocked) if rows.fold(change(id), 0, blocked.len(), true) => {
                    blocked.iter().for_each(|id| _ = rows.push(change(id), 1));
                }
                Some(_) => {}
                None => _ = rows.push(change(id), 0),
            }
        }
    }
    loose_errors(run).for_each(|error| _ = rows.push(Key::Diagnostic(error), 0));
    if let Some((result, summary)) = &run.finished {
        let groups = [
            (Group::Blocked, &summary.blocked_by_error, true),
            (Group::Skipped, &summary.skipped, true),
            (Group::Done, &summary.done, false),
        ];
        for (group, members, open) in groups {
            rows.group(group, members.len(), open, members.iter().map(change));
        }
        let outputs = result.outputs.len();
        rows.group(
            Group::Outputs,
            outputs,
            result.succeeded,
            (0..outputs).map(Key::Output),
        );
        let slowest = summary.slowest.iter().map(|step| Key::Slow(*step));
        rows.group(
            Group::Slowest,
            summary.slowest.len(),
            result.succeeded,
            slowest,
        );
    }
    let warnings = || {
        (0..run.diagnostics.len())
            .filter(|index| run.diagnostics[*index].severity == Severity::Warning)
    };
    rows.group(
        Group::Warnings,
        warnings().count(),
        false,
        warnings().map(Key::Diagnostic),
    );
}

pub(super) fn header(run: &RunProgress, context: &ScreenContext) -> Header {
    let theme = context.theme;
    let Some((result, summary)) = &run.finished else {
        let right = say(Role::Error, plural(run.errors().count(), "error"), theme);
        let middle = say(Role::Dim, "no plan was made, and nothing changed", theme);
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
    if let Some(state) = result.state.as_ref().filter(|_| context.is_wide()) {
        middle = format!("{middle}  {state}");
    }
    let (middle, right) = (
        say(Role::Dim, middle, theme),
        say(role, summary.counts(), theme),
    );
    Header {
        badge: badge.into(),
        role,
        middle,
        right,
    }
}

/// Of a change that never started, only the account knows why.
fn outcome_of(run: &RunProgress, apply: &ApplyProgress, change: ChangeId) -> ChangeOutcome {
    match apply.outcome(change) {
        ChangeOutcome::Skipped if run.stop.is_none() => ChangeOutcome::Blocked,
        outcome => outcome,
    }
}

pub(super) fn label(run: &RunProgress, row: &Row, theme: &Theme) -> Label {
    let heading = |role, text: String| Label::text(role, text, theme);
    let (Some(apply), Some((result, summary))) = (&run.apply, &run.finished) else {
        return heading(Role::Warning, plural(row.count, "warning"));
    };
    let counted = |role, words: &str, members: &[ChangeId]| {
        let actions = members.iter().map(|id| apply.changes[*id].action);
        let text = format!("{} {words}", plural(members.len(), "change"));
        heading(role, text).right(labels::counts(actions, false, theme))
    };
    match row.key {
        Key::Change(id) => {
            let (change, outcome) = (&apply.changes[id], outcome_of(run, apply, id));
            let mut start = vec![labels::change_sign(change, theme)];
            if outcome < ChangeOutcome::Blocked {
                start.insert(0, theme.span(Role::Error, "✗ "));
            }
            Label::of(start, &change.address, Role::Text).right(labels::outcome(outcome, theme))
        }
        Key::Slow(step) => {
            let Some((change, verb)) = apply.steps[step].work else {
                return Label::default();
            };
            let timing = labels::timing(apply.steps[step].took, apply.steps[step].usual, theme);
            let address = &apply.changes[change].address;
            Label::of(vec![labels::verb(verb, theme)], address, Role::Text).right(timing)
        }
        Key::Output(index) => {
            let text = output(result, index).unwrap_or_default();
            let words: Vec<_> = text.lines().map(str::trim).take(40).collect();
            heading(Role::Text, words.join(" "))
        }
        Key::Group(Group::Done) => counted(Role::Success, "completed", &summary.done),
        Key::Group(Group::Blocked) => counted(Role::Warning, "blocked", &summary.blocked_by_error),
        Key::Group(Group::Skipped) => counted(Role::Warning, "skipped", &summary.skipped),
        Key::Group(Group::Outputs) => heading(Role::Strong, plural(row.count, "output")),
        Key::Group(Group::Slowest) => heading(Role::Strong, "Slowest steps".to_owned()),
        _ => heading(Role::Warning, plural(row.count, "warning")),
    }
}

/// `name = value`, with a secret hidden.
pub(super) fn output(result: &ApplyResult, index: usize) -> Option<String> {
    let (name, output) = result.outputs.iter().nth(index)?;
    Some(render::state::outputs(
        &[(name.clone(), output.clone())].into(),
    ))
}

pub(super) fn panels(run: &RunProgress, key: Option<Key>, theme: &Theme) -> Vec<Panel> {
    let (Some(apply), Some((result, summary))) = (&run.apply, &run.finished) else {
        return Vec::new();
    };
    let change = match key {
        Some(Key::Change(change)) => Some(change),
        Some(Key::Slow(step)) => apply.steps[step].work.map(|(change, _)| change),
        Some(Key::Output(index)) => {
            let text = output(result, index).unwrap_or_default();
            let lines = text.lines().map(|line| line.to_owned().into()).collect();
            return vec![Panel::new("Output", "Output", lines)];
        }
        _ => None,
    };
    let Some(change) = change else {
        return vec![summary_panel(run, result, summary, theme)];
    };
    let (address, outcome) = (
        &apply.changes[change].address,
        outcome_of(run, apply, change),
    );
    let mut lines = vec![say(
        labels::outcome_role(outcome),
        apply.explain(change, outcome),
        theme,
    )];
    lines.extend(
        run.errors_of(address)
            .flat_map(|error| labels::diagnostic_lines(error, theme)),
    );
    let mut panels = vec![Panel::new("Change", address.as_str(), lines)];
    panels.extend(
        Some(Panel::log(run.log_of(address), false, theme)).filter(|log| !log.lines.is_empty()),
    );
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
    let mut lines = vec![say(role, summary::verdict(run, result, summary), theme)];
    lines.extend(
        result
            .state
            .iter()
            .map(|state| say(Role::Dim, format!("Now: {}.", escape(state)), theme)),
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
pub fn differences(left: &[Change], planned: &[Change], theme: &Theme) -> Vec<Line<'static>> {
    let mut was: HashMap<_, _> = left
        .iter()
        .map(|it| ((&it.address, it.deposed.is_some()), it.action))
        .collect();
    let line = |change: &Change, role, note: String| {
        let address = format!("{}  ", change.address).into();
        Line::from(vec![
            labels::change_sign(change, theme),
            address,
            theme.span(role, note),
        ])
    };
    let same = |a: Planned, b: Planned| a == b || (a.is_replace() && b.is_replace());
    let (mut lines, mut kept) = (Vec::new(), 0);
    for change in planned {
        match was.remove(&(&change.address, change.deposed.is_some())) {
            Some(action) if same(action, change.action) => kept += 1,
            Some(action) => {
                let (now, was) = (
                    labels::action_name(change.action),
                    labels::action_name(action),
                );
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
        lines.push(say(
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
