//! The applying screen: failed and running steps on top, each with what it holds up.

use std::sync::Arc;

use ratatui::text::{Line, Span};
use rustc_hash::FxHashSet;

use super::planning::on;
use super::result::partial_mark;
use super::row_key::{Group, RowKey};
use crate::app::labels::{self, Label, styled_line};
use crate::app::panels::Panel;
use crate::app::tree::Nodes;
use crate::app::tree_with_detail::Row;
use crate::app::{Header, ScreenContext, Theme};
use crate::document::Severity;
use crate::estate::Standing;
use crate::progress::{
    ApplyProgress, RunProgress, SetAside, StepId, StepResult, StepStatus, Stop, Verb, between,
    duration, rough_duration, short_duration,
};
use crate::role::Role;
use crate::text::{escape, plural};

/// How many neighbours of a step the detail lists.
const NEIGHBOURS: usize = 50;
pub(super) const GROUP_HEADINGS: usize = 3;

/// Every step, under the one that ends its longest chain of dependencies.
pub(super) fn step_nodes(apply: &ApplyProgress) -> Nodes<RowKey> {
    let mut steps: Vec<_> = (0..apply.steps.len())
        .filter(|step| apply.verb(*step).is_some())
        .collect();
    steps.sort_by_key(|step| apply.steps[*step].work);
    Nodes::from_parents(&apply.parents(), steps.into_iter(), |nodes, step, depth| {
        nodes.push(RowKey::Step(step), depth);
    })
}

/// Errors that belong to no failed step, such as an output's or a provider's.
pub(super) fn loose_errors(run: &RunProgress) -> impl Iterator<Item = usize> {
    let failed = run.apply.iter().flat_map(|apply| {
        apply
            .failed
            .iter()
            .filter_map(|step| apply.change_of(*step))
    });
    let failed: FxHashSet<_> = failed.map(|change| change.address.as_str()).collect();
    (0..run.diagnostics.len()).filter(move |index| {
        let error = &run.diagnostics[*index];
        error.severity == Severity::Error
            && error
                .address
                .as_deref()
                .is_none_or(|address| !failed.contains(address))
    })
}

/// Failed and running steps, each with what it holds up, and then the other steps by status.
pub(super) fn running_nodes(
    run: &RunProgress,
    apply: &ApplyProgress,
    height: usize,
) -> Nodes<RowKey> {
    let mut nodes = Nodes::default();
    for error in loose_errors(run) {
        nodes.push(RowKey::Diagnostic(error), 0).is_pinned = true;
    }
    let heads = apply.failed.len() + apply.running.len();
    // The failed and running steps share the spare rows equally, so that all of them stay in view.
    let share = height.saturating_sub(heads + GROUP_HEADINGS) / heads.max(1);
    let mut shown = FxHashSet::default();
    for head in apply.failed.iter().chain(&apply.running) {
        nodes.push(RowKey::Step(*head), 0).is_pinned = true;
        push_held_up(apply, *head, share, &mut shown, &mut nodes);
    }
    let with_status = |wanted: fn(StepStatus) -> bool| {
        let steps = (0..apply.steps.len()).filter(move |step| wanted(apply.steps[*step].status));
        steps
            .filter(|step| apply.verb(*step).is_some() && !shown.contains(step))
            .map(RowKey::Step)
    };
    let blocked = with_status(|status| matches!(status, StepStatus::Blocked(_)));
    nodes.push_group(RowKey::Group(Group::Blocked), true, blocked);
    let waiting = with_status(|status| status == StepStatus::Waiting);
    nodes.push_group(RowKey::Group(Group::Waiting), true, waiting);
    let done = apply.done.iter().rev().map(|step| RowKey::Step(*step));
    nodes.push_group(RowKey::Group(Group::Done), true, done);
    nodes
}

/// Adds up to `room` rows of the steps that wait for `head`, leaving out those already `shown`.
fn push_held_up(
    apply: &ApplyProgress,
    head: StepId,
    room: usize,
    shown: &mut FxHashSet<StepId>,
    nodes: &mut Nodes<RowKey>,
) {
    if room == 0 {
        return;
    }
    // A blocked step is not listed under a running one, where it would seem to be waiting for it.
    let is_running = apply.steps[head].status == StepStatus::Running;
    let belongs = |step: &StepId| match apply.steps[*step].status {
        StepStatus::Waiting => true,
        StepStatus::Blocked(_) => !is_running,
        _ => false,
    };
    let below = |step, depth| {
        apply
            .holds_up(step, room + 1)
            .into_iter()
            .filter(belongs)
            .rev()
            .map(move |next| (next, depth))
    };
    let mut pending: Vec<_> = below(head, 1).collect();
    let mut listed = 0;
    while let Some((step, depth)) = pending.pop() {
        if shown.contains(&step) {
            continue;
        }
        pending.extend(below(step, depth + 1));
        listed += 1;
        if listed == room && pending.iter().any(|(next, _)| !shown.contains(next)) {
            if room > 1 {
                nodes.push(RowKey::More(head), 1);
            }
            return;
        }
        shown.insert(step);
        nodes.push(RowKey::Step(step), depth);
    }
}

pub(super) fn header(run: &RunProgress, apply: &ApplyProgress, context: &ScreenContext) -> Header {
    let theme = context.theme;
    let wide = context.is_wide();
    let mut middle = Line::from_iter(partial_mark(run, theme));
    middle.extend(labels::bar(apply.counts.done, apply.counts.total, context));
    let unit = if wide { " steps" } else { "" };
    middle.push_span(format!(
        " {}/{}{unit}  ",
        apply.counts.done, apply.counts.total
    ));
    let left = match run.stop {
        None => apply.time_left(run.now).map(rough_duration),
        Some(_) => None,
    };
    let time = match (duration(run.elapsed()), left) {
        (elapsed, Some(left)) => format!("{elapsed}, about {left} left"),
        (elapsed, None) => elapsed,
    };
    middle.push_span(theme.span(Role::Dim, time));
    let mut right = Line::default();
    if wide {
        right.push_span(theme.span(Role::Running, format!("{} running  ", apply.running.len())));
        right.push_span(theme.span(Role::Dim, format!("{} waiting  ", apply.waiting())));
    }
    // A root can fail without any of its steps having done so.
    let failed_roots = run.roots_that(|it| *it == Standing::Failed).len();
    right.push_span(match (failed_roots, apply.failed.len()) {
        (0, 0) => theme.span(Role::Dim, "0 failed"),
        (0, steps) => theme.span(Role::Error, format!("{steps} failed")),
        (roots, _) => theme.span(Role::Error, format!("{} failed", plural(roots, "root"))),
    });
    let (badge, role) = match run.stop {
        None => ("APPLYING", Role::Running),
        Some(Stop::Drain) => ("STOPPING", Role::Warning),
        Some(Stop::Interrupt) => ("INTERRUPTED", Role::Error),
    };
    Header {
        badge: badge.into(),
        role,
        middle,
        right,
    }
}

pub(super) fn title(apply: &ApplyProgress) -> String {
    match apply.parallelism {
        Some(slots) => format!(
            "Running {}/{slots}, with what each holds up",
            apply.running.len()
        ),
        None => format!("Running {}", apply.running.len()),
    }
}

pub(super) fn label(
    run: &RunProgress,
    apply: &ApplyProgress,
    row: Row<RowKey>,
    path: &FxHashSet<StepId>,
    theme: &Theme,
) -> Label {
    let heading =
        |role, words: &str| Label::text(role, format!("{} {words}", row.descendants), theme);
    let step = match row.key {
        RowKey::Step(step) => step,
        RowKey::More(_) => return Label::text(Role::Dim, "…", theme),
        RowKey::Group(Group::Blocked) => return heading(Role::Warning, "blocked"),
        RowKey::Group(Group::Waiting) if row.descendants < apply.waiting() => {
            return heading(Role::Dim, "more waiting");
        }
        RowKey::Group(Group::Waiting) => return heading(Role::Dim, "waiting"),
        _ => return heading(Role::Success, "done"),
    };
    let own = &apply.steps[step];
    let Some((change, verb)) = own.work else {
        return Label::default();
    };
    let mut reason = String::new();
    let (mark, role, note) = match own.status {
        StepStatus::Running => {
            let took = between(own.started.unwrap_or(run.now), run.now);
            (
                labels::spinner(run.now, theme),
                Role::Strong,
                labels::timing(took, own.usual, theme),
            )
        }
        StepStatus::Ended(StepResult::Done) => {
            let took = theme.span(Role::Dim, short_duration(own.took));
            (theme.span(Role::Success, "✓ "), Role::Text, took)
        }
        StepStatus::Ended(result) => (
            theme.span(Role::Error, "✗ "),
            Role::Error,
            failure_note(apply, step, result, theme),
        ),
        StepStatus::Blocked(_) => (
            theme.span(Role::Warning, "· "),
            Role::Text,
            theme.span(
                Role::Warning,
                apply
                    .why_set_aside(change)
                    .map_or("blocked", SetAside::label),
            ),
        ),
        StepStatus::Waiting => {
            reason = match row.parent {
                // Its place in the tree already says what it waits for.
                Some(RowKey::Step(parent))
                    if apply.steps[parent].status != StepStatus::Ended(StepResult::Done) =>
                {
                    String::new()
                }
                _ => waiting_reason(run, apply, step),
            };
            (theme.span(Role::Dim, "○ "), Role::Text, "".into())
        }
    };
    let mut right = Line::from(note);
    if !path.is_empty() {
        right.push_span(theme.span(Role::Accent, if path.contains(&step) { " *" } else { "  " }));
    }
    Label::of(
        vec![mark, labels::verb(verb, theme)],
        &apply.changes[change].address,
        role,
    )
    .aside(reason)
    .right(right)
}

/// How a step failed. The outcome of its whole change comes from the engine when the apply ends.
fn failure_note(
    apply: &ApplyProgress,
    step: StepId,
    result: StepResult,
    theme: &Theme,
) -> Span<'static> {
    match (result, apply.completed_before(step)) {
        (StepResult::InDoubt, _) => theme.span(Role::Danger, " IN DOUBT "),
        (StepResult::Tainted, _) => theme.span(Role::Error, "tainted"),
        // The first step of the replacement is done, and this is the second.
        (StepResult::Failed, Some(_)) => theme.span(Role::Danger, " HALF REPLACED "),
        _ => theme.span(Role::Error, "failed"),
    }
}

fn waiting_reason(run: &RunProgress, apply: &ApplyProgress, step: StepId) -> String {
    if run.stop.is_some() || run.finished.is_some() {
        return "will not start".to_owned();
    }
    let own = apply.change_of(step).map(|change| &change.address);
    let needs = apply.waits_for(step, 2).into_iter();
    let needs = needs.filter_map(|need| Some((apply.change_of(need)?, apply.verb(need)?)));
    match needs.min_by_key(|(need, _)| Some(&need.address) == own) {
        Some((need, verb)) if Some(&need.address) == own => format!("on its {}", verb.name()),
        Some((need, _)) => on(&need.address),
        None => match apply.slots() {
            Some(slots) if apply.running.len() >= slots => "on a free slot".to_owned(),
            Some(_) => "next".to_owned(),
            None => String::new(),
        },
    }
}

/// How far the stored state has kept up with our own apply, while that runs.
pub(super) fn state_panel(
    run: &RunProgress,
    apply: &ApplyProgress,
    theme: &Theme,
) -> Option<Panel> {
    if apply.parallelism.is_none() || run.finished.is_some() {
        return None;
    }
    let age = run.last_snapshot.map(|at| duration(between(at, run.now)));
    let text = match age {
        Some(age) if run.records_since_snapshot == 0 => format!("Saved {age} ago."),
        Some(age) => format!("Saved {age} ago. Later results are recorded."),
        None => "Each result is recorded as it comes.".to_owned(),
    };
    let lines = vec![styled_line(Role::Dim, text, theme)];
    Some(Panel::new("State", "State", lines))
}

pub(super) fn whole_log(run: &RunProgress, theme: &Theme) -> Panel {
    let last = run.log.iter().skip(run.log.len().saturating_sub(200));
    Panel {
        title: "Log of every step".into(),
        ..Panel::log(last.map(Arc::as_ref), true, theme)
    }
}

pub(super) fn step_panels(
    run: &RunProgress,
    apply: &ApplyProgress,
    step: StepId,
    width: usize,
    theme: &Theme,
) -> Vec<Panel> {
    let own = &apply.steps[step];
    let Some((change, verb)) = own.work else {
        return Vec::new();
    };
    let address = &apply.changes[change].address;
    let siblings = apply.steps_of(change);
    let place = siblings
        .iter()
        .position(|sibling| *sibling == step)
        .unwrap_or(0);
    let title = match siblings.len() {
        1 => address.short().1.to_owned(),
        count => format!("{}, step {} of {count}", address.short().1, place + 1),
    };
    let mut lines = Vec::new();
    match own.status {
        StepStatus::Running => {
            let id = own
                .id
                .as_ref()
                .map(|id| format!(" {}", escape(&id.value)))
                .unwrap_or_default();
            let next = siblings
                .get(place + 1)
                .and_then(|next| apply.verb(*next))
                .map(Verb::name);
            let next = next
                .map(|next| format!("; {next} follows"))
                .unwrap_or_default();
            lines.push(format!("{}{id}{next}.", verb.doing()).into());
        }
        StepStatus::Waiting if apply.parallelism.is_none() => lines.push("Not started.".into()),
        StepStatus::Waiting => {
            let needs = apply.waits_for(step, NEIGHBOURS);
            lines.push(if needs.is_empty() {
                "All that it needs is done.".into()
            } else {
                "Waits for:".into()
            });
            lines.extend(neighbours(run, apply, &needs, width, theme));
        }
        StepStatus::Ended(StepResult::Done) => {
            lines.push(styled_line(
                Role::Success,
                format!("{} complete after {}.", verb.noun(), duration(own.took)),
                theme,
            ));
        }
        StepStatus::Ended(_) | StepStatus::Blocked(_) => {
            let role = match own.status {
                StepStatus::Blocked(_) => Role::Warning,
                _ => Role::Error,
            };
            lines.push(styled_line(role, apply.explain_step(step), theme));
            lines.extend(
                run.errors_of(address)
                    .flat_map(|error| labels::diagnostic_lines(error, theme)),
            );
        }
    }
    let held = if own.status == StepStatus::Ended(StepResult::Done) {
        0
    } else {
        apply.all_held_up(step).len()
    };
    if held > 0 {
        let word = if matches!(own.status, StepStatus::Ended(_)) {
            "Blocks"
        } else {
            "Holds up"
        };
        lines.push(styled_line(
            Role::Dim,
            format!("{word} {}.", plural(held, "step")),
            theme,
        ));
    }
    vec![
        Panel {
            min_lines: 3,
            ..Panel::new("Step", title, lines)
        },
        Panel::log(run.log_of(address), false, theme),
    ]
}

fn neighbours(
    run: &RunProgress,
    apply: &ApplyProgress,
    steps: &[StepId],
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let line = |step: &StepId| {
        let row = Row {
            key: RowKey::Step(*step),
            parent: None,
            descendants: 0,
            width,
        };
        let others = steps.iter().filter_map(|other| apply.change_of(*other));
        let others = others.map(|change| change.address.as_str());
        let label = label(run, apply, row, &FxHashSet::default(), theme);
        label.fit_among(others, Line::from("  "), width, theme)
    };
    steps.iter().map(line).collect()
}
