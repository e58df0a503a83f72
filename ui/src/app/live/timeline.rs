//! When each step of an apply ran, as bars on one scale.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime};

use ratatui::text::Line;

use crate::app::Theme;
use crate::app::labels::{self, Label, styled_line};
use crate::app::panels::Panel;
use crate::progress::{
    ApplyProgress, RunProgress, StepId, StepResult, StepStatus, between, short_duration,
};
use crate::role::Role;

#[derive(Clone, Copy)]
struct Bar {
    started: SystemTime,
    took: Duration,
    step: StepId,
}

/// The steps in the order that they started. If there are more than `rows`, only the longest.
pub(super) fn panel(
    run: &RunProgress,
    apply: &ApplyProgress,
    (width, rows): (usize, usize),
    theme: &Theme,
) -> Panel {
    let mut bars = Vec::new();
    for step in (apply.done.iter())
        .chain(&apply.failed)
        .chain(&apply.running)
    {
        let own = &apply.steps[*step];
        let Some(started) = own.started else { continue };
        let took = match own.status {
            StepStatus::Running => between(started, run.now),
            _ => own.took,
        };
        let step = *step;
        bars.push(Bar {
            started,
            took,
            step,
        });
    }
    let mut title = format!("Timeline of {}", short_duration(run.elapsed()));
    if bars.len() > rows {
        title += &format!(" · the {rows} slowest of {} steps", bars.len());
        bars.select_nth_unstable_by_key(rows, |bar| (Reverse(bar.took), bar.step));
        bars.truncate(rows);
    }
    bars.sort_by_key(|bar| (bar.started, bar.step));
    let mut lines = Vec::new();
    for bar in &bars {
        let others = bars.iter().filter_map(|other| apply.change_of(other.step));
        let others = others.map(|change| change.address.as_str());
        let label = label(run, apply, *bar, width, theme);
        lines.push(label.fit_among(others, Line::default(), width, theme));
    }
    if lines.is_empty() {
        lines.push(styled_line(Role::Dim, "No call has been made.", theme));
    }
    Panel::new("Timeline", title, lines)
}

fn label(run: &RunProgress, apply: &ApplyProgress, bar: Bar, width: usize, theme: &Theme) -> Label {
    /// What a row needs for its verb, its address and its time.
    const TEXT: usize = 52;
    let step = &apply.steps[bar.step];
    let Some((change, verb)) = step.work else {
        return Label::default();
    };
    let cells = width.saturating_sub(TEXT).clamp(8, 48);
    let whole = run.elapsed().as_secs_f64().max(0.001);
    let cell = |time: Duration| (time.as_secs_f64() / whole * cells as f64).round() as usize;
    let offset = between(run.began, bar.started);
    let from = cell(offset).min(cells - 1);
    let to = cell(offset + bar.took).clamp(from + 1, cells);
    let role = match step.status {
        StepStatus::Running => Role::Running,
        StepStatus::Ended(StepResult::Done) => Role::Success,
        _ => Role::Error,
    };
    // Colour alone must not be what tells a failure.
    let fill = if role == Role::Error { "✗" } else { "█" };
    let right = vec![
        theme.span(Role::Border, "·".repeat(from)),
        theme.span(role, fill.repeat(to - from)),
        theme.span(Role::Border, "·".repeat(cells - to)),
        theme.span(Role::Dim, format!("{:>6}", short_duration(bar.took))),
    ];
    let address = &apply.changes[change].address;
    Label::of(vec![labels::verb(verb, theme)], address, Role::Text).right(right)
}
