//! The summary at the end of a run.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use rustc_hash::FxHashMap;

use super::{PlainOptions, roots};
use crate::diagnostic;
use crate::document::Diagnostic;
use crate::estate::Standing;
use crate::progress::{
    ApplyProgress, ApplyResult, ApplySummary, ChangeId, ChangeOutcome, RunProgress, duration,
};
use crate::render::Layout;
use crate::text::{escape, plural};

/// How many addresses of a long list are printed without `-verbose`.
const LISTED: usize = 10;

/// The line that says how the whole apply went. It counts every round so far.
pub(crate) fn status_line(run: &RunProgress, result: &ApplyResult) -> String {
    let tally = run.whole_tally();
    if !result.succeeded {
        let how = if run.stop.is_some() {
            "was stopped"
        } else {
            "failed"
        };
        let took = duration(run.whole_elapsed());
        return format!("Apply {how} after {took}. {}", tally.applied());
    }
    if !run.needs_further_round() {
        return tally.complete(result);
    }
    let rounds = match run.rounds_before() {
        0 => "Round 1".to_owned(),
        before => format!("Rounds 1 to {}", before + 1),
    };
    let postponed = match run.roots_that(|it| *it == Standing::Postponed).len() {
        0 => String::new(),
        count => format!(", with {} postponed", plural(count, "root")),
    };
    format!("{rounds} applied{postponed}. {}", tally.applied())
}

/// The line between two rounds, once the first of them has ended.
pub fn next_round_line(run: &RunProgress) -> String {
    let ended = run.rounds_before() + 1;
    let has_succeeded = run.finished.as_ref().is_some_and(|it| it.0.succeeded);
    let how = if has_succeeded {
        "is applied"
    } else {
        "has ended, and not every root is applied"
    };
    format!("Round {ended} {how}. This is round {}.", ended + 1)
}

/// `Of 3 planned changes: 2 done, 1 failed.` Unlike the status line, it is about one round.
pub(crate) fn outcomes_line(run: &RunProgress, summary: &ApplySummary) -> String {
    let mut planned = plural(summary.outcomes.len(), "planned change");
    if run.rounds_before() > 0 {
        planned += &format!(" in round {}", run.rounds_before() + 1);
    }
    format!("Of {planned}: {}.", summary.counts())
}

/// The line that keeps a partial apply from passing for a whole one.
pub fn partial_line(run: &RunProgress) -> Option<String> {
    (run.is_partial()).then(|| crate::review::partial_line(&run.left_out))
}

/// The same for one round of several.
pub fn deferred_line(run: &RunProgress) -> Option<String> {
    crate::review::deferred_line(run.deferred_count())
}

/// Everything that the result screen shows, except the errors and the outputs.
pub fn text(run: &RunProgress, options: PlainOptions) -> String {
    let (Some(apply), Some((result, summary))) = (&run.apply, &run.finished) else {
        return String::new();
    };
    let style = |colour: AnsiColor| {
        if options.colour {
            colour.on_default().bold()
        } else {
            Style::new()
        }
    };
    let limit = if options.verbose { usize::MAX } else { LISTED };
    let mut text = String::from("\n");
    if !result.succeeded && !apply.changes.is_empty() {
        _ = writeln!(text, "{}", outcomes_line(run, summary));
    }
    let mut failures = 0;
    for (id, outcome) in &summary.failures {
        // Plain failures already have their errors above, so their list can be cut short. The other
        // outcomes need somebody to act, so all are listed.
        failures += usize::from(*outcome == ChangeOutcome::Failed);
        if *outcome == ChangeOutcome::Failed && failures > limit {
            continue;
        }
        let change = &apply.changes[*id];
        let red = style(AnsiColor::Red);
        _ = writeln!(
            text,
            "  {red}{}{red:#}: {} {}",
            outcome.label(),
            change.symbol(),
            change.address
        );
        _ = writeln!(text, "    {}", apply.explain(*id, *outcome));
        let blocked = summary.blocked.get(id).map_or(&[][..], Vec::as_slice);
        list(&mut text, apply, "    blocked", blocked, limit);
    }
    if failures > limit {
        _ = writeln!(text, "  failed: {} more", failures - limit);
    }
    list(
        &mut text,
        apply,
        "  blocked",
        &summary.blocked_by_error,
        limit,
    );
    list(&mut text, apply, "  skipped", &summary.skipped, limit);
    let slowest = summary.slowest.iter().take(3).filter_map(|step| {
        let change = apply.change_of(*step)?;
        let verb = apply.verb(*step)?;
        Some(format!(
            "{:>5}  {} {}",
            duration(apply.steps[*step].took),
            verb.name(),
            change.address
        ))
    });
    let slowest: Vec<_> = slowest.collect();
    if !slowest.is_empty() && options.layout == Layout::Review {
        _ = writeln!(text, "Slowest:\n  {}", slowest.join("\n  "));
    }
    if !result.succeeded
        && let Some(state) = &result.state
    {
        _ = writeln!(text, "Now: {state}.");
    }
    text += &roots::text(run, options.colour);
    let colour = style(if result.succeeded {
        AnsiColor::Green
    } else {
        AnsiColor::Red
    });
    _ = writeln!(text, "{colour}{}{colour:#}", status_line(run, result));
    text
}

fn list(text: &mut String, apply: &ApplyProgress, label: &str, changes: &[ChangeId], limit: usize) {
    for change in changes.iter().take(limit).map(|id| &apply.changes[*id]) {
        _ = writeln!(text, "{label}: {} {}", change.symbol(), change.address);
    }
    if changes.len() > limit {
        _ = writeln!(
            text,
            "{label}: {} more (-verbose lists them)",
            changes.len() - limit
        );
    }
}

/// Warnings with one summary and place are printed once, with their number.
pub fn warnings(warnings: &[Diagnostic], options: PlainOptions) -> String {
    let folded = (!options.every_warning).then(|| diagnostic::across_roots::fold(warnings));
    let warnings = folded.as_deref().unwrap_or(warnings);
    let mut groups: Vec<(&Diagnostic, usize)> = Vec::new();
    let mut known = FxHashMap::default();
    // They arrive in the order of the walk, and two equal plans must print the same text.
    for (index, warning) in diagnostic::in_order(warnings).into_iter().enumerate() {
        let place = warning
            .range
            .as_ref()
            .map(|range| (&range.filename, range.start.line));
        let key = (
            &warning.summary,
            place.ok_or(&warning.detail),
            // The index makes each warning a group of its own.
            if options.every_warning { index } else { 0 },
        );
        let group = *known.entry(key).or_insert(groups.len());
        if group == groups.len() {
            groups.push((warning, 0));
        } else {
            groups[group].1 += 1;
        }
    }
    let mut text = String::new();
    for (warning, repeats) in groups {
        if options.compact_warnings {
            _ = write!(text, "Warning: {}", escape(&warning.summary));
            if let Some(range) = &warning.range {
                _ = write!(text, " at {}:{}", escape(&range.filename), range.start.line);
            }
            if let Some(root) = &warning.root {
                _ = write!(text, " in root {}", escape(root));
            }
        } else {
            _ = write!(
                text,
                "\n{}",
                diagnostic::render(warning, options.colour).trim_end()
            );
        }
        if repeats > 0 {
            let gap = if options.compact_warnings { ' ' } else { '\n' };
            _ = write!(text, "{gap}(and {repeats} more like it)");
        }
        text.push('\n');
    }
    text
}
