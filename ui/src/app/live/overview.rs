//! The lines above an apply's result: how it went, how long it took, and what is still to do.

use ratatui::text::Line;

use super::Capabilities;
use crate::app::labels::styled_line;
use crate::app::{Action, ScreenContext};
use crate::progress::{ChangeOutcome, RunProgress, short_duration};
use crate::render::live::{roots, summary};
use crate::role::Role;
use crate::text::{escape, plural};

/// There are none until the apply has ended.
pub(super) fn lines(
    run: &RunProgress,
    capabilities: Capabilities,
    context: &ScreenContext,
) -> Vec<Line<'static>> {
    let theme = context.theme;
    let Some((result, summary)) = &run.finished else {
        return Vec::new();
    };
    let is_unfinished = run.leaves_more();
    let role = match (result.succeeded, is_unfinished) {
        (false, _) => Role::Error,
        (true, true) => Role::Warning,
        (true, false) => Role::Success,
    };
    let status = summary::status_line(run, result);
    let mut lines = vec![styled_line(role, status, theme)];

    let mut facts = Vec::new();
    if result.succeeded {
        facts.push(format!("took {}", short_duration(run.whole_elapsed())));
    }
    if run.rounds_before() > 0 {
        let rounds = run.rounds_before() + 1;
        facts.push(format!("{rounds} rounds, of which the last is listed"));
    }
    facts.extend(result.state.iter().map(|it| escape(it).into_owned()));
    let outcomes = summary.outcomes.iter();
    let undone = outcomes.filter(|it| **it != ChangeOutcome::Done).count();
    if result.succeeded && !is_unfinished {
        facts.push("all of the plan is done".to_owned());
    }
    if !facts.is_empty() {
        lines.push(styled_line(Role::Text, facts.join(" · "), theme));
    }

    if run.is_estate() {
        let advice = roots::how_to_finish(run).unwrap_or_default();
        let text = format!("{} {}", roots::overview(run), escape(&advice));
        lines.push(styled_line(Role::Text, text, theme));
    } else if undone > 0 {
        let planned = plural(summary.outcomes.len(), "planned change");
        let text = format!("Left undone: {undone} of {planned}.");
        let mut line = styled_line(Role::Warning, text, theme);
        if capabilities.replan {
            let key = context.keymap.label(Action::Replan);
            line.push_span(theme.span(Role::Key, format!(" {key}")));
            line.push_span(" re-plans and shows what differs.");
        }
        lines.push(line);
    }
    let closing = [summary::partial_line(run), summary::deferred_line(run)];
    for line in closing.into_iter().flatten() {
        lines.push(styled_line(Role::Warning, line, theme));
    }
    lines
}
