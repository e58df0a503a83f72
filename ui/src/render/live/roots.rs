//! Where each root of an estate stands after an apply, in the words of every view.

use crate::estate::{Standing, list_roots};
use crate::progress::{ChangeOutcome, RootProgress, RunProgress, SetAside, Stop, Tally};
use crate::render::estate::write_table;
use crate::render::page::Page;
use crate::review::Styled;
use crate::role::Role;
use crate::text::plural;

/// `applied: 3 added, 1 changed`, or `FAILED: 1 added, 2 changes not made, state saved`.
pub(crate) fn account_of(run: &RunProgress, root: &RootProgress) -> Styled {
    let mut facts = Vec::new();
    if let (Some(apply), Some((_, summary))) = (&run.apply, &run.finished) {
        let mut tally = root.earlier.tally;
        tally += root.tally(apply);
        let Tally {
            add,
            change,
            remove,
            import,
        } = tally;
        let counts = [
            (import, "imported"),
            (add, "added"),
            (change, "changed"),
            (remove, "destroyed"),
        ];
        for (count, word) in counts.into_iter().filter(|(count, _)| *count > 0) {
            facts.push(format!("{count} {word}"));
        }
        let changes = || root.changes.clone();
        let needless = changes().filter(|id| apply.why_set_aside(*id) == Some(&SetAside::Needless));
        let undone = changes().filter(|id| summary.outcomes[*id] != ChangeOutcome::Done);
        let undone_before = root.earlier.failure.as_ref().map_or(0, |it| it.undone);
        for (count, words) in [
            (needless.count(), "not needed"),
            (undone.count() + undone_before, "not made"),
        ] {
            if count > 0 {
                facts.push(format!("{} {words}", plural(count, "change")));
            }
        }
    }
    if root.deferred > 0 {
        facts.push(format!("{} deferred", root.deferred));
    }
    if root.standing != Standing::Applied {
        facts.extend(root.result.iter().filter_map(|it| it.state.clone()));
    } else if root.changes.is_empty() && root.earlier.tally == Tally::default() {
        facts.push("no object changed".to_owned());
    }
    let standing = Styled::new(root.standing.role(), root.label());
    if facts.is_empty() {
        return standing;
    }
    standing.and(Role::Text, format!(": {}", facts.join(", ")))
}

/// `Of 30 roots: 27 applied, 1 failed, 2 blocked.`
pub(crate) fn overview(run: &RunProgress) -> String {
    let mut parts = Vec::new();
    for name in [
        "applied",
        "failed",
        "locked",
        "blocked",
        "stopped",
        "postponed",
    ] {
        match run.roots_that(|standing| standing.name() == name).len() {
            0 if name != "applied" => {}
            count => parts.push(format!("{count} {name}")),
        }
    }
    let roots = plural(run.roots().len(), "root");
    format!("Of {roots}: {}.", parts.join(", "))
}

/// It names no command, because that must select the same roots as the last one did.
pub(crate) fn how_to_finish(run: &RunProgress) -> Option<String> {
    let (result, _) = run.finished.as_ref()?;
    let unfinished = run.roots_that(|standing| *standing != Standing::Applied);
    if unfinished.is_empty() {
        return None;
    }
    if result.succeeded {
        return Some(format!(
            "Left for the next round: {}.",
            list_roots(&unfinished)
        ));
    }
    let mut steps = String::new();
    // A provider that is asked to stop may answer with any error.
    let about_failures = match run.stop {
        Some(Stop::Interrupt) => "see whether the stop alone caused the errors in",
        _ => "mend what failed in",
    };
    for (standing, words) in [
        (Standing::Failed, about_failures),
        (Standing::Locked, "wait for the lock of"),
    ] {
        let roots = run.roots_that(|own| *own == standing);
        if !roots.is_empty() {
            steps += &format!("{words} {}; ", list_roots(&roots));
        }
    }
    let then = if steps.is_empty() { "" } else { "then " };
    let again = if result.destroy {
        "destroy"
    } else {
        "plan and apply"
    };
    Some(format!(
        "To finish the rest, {steps}{then}{again} the same roots again. What is done is not repeated."
    ))
}

/// The table of roots. Those that are not through come last, where a log is read first.
pub(super) fn text(run: &RunProgress, colour: bool) -> String {
    if !run.is_estate() {
        return String::new();
    }
    let mut roots: Vec<_> = run.roots().iter().collect();
    roots.sort_by_key(|root| {
        let standing = &root.standing;
        (*standing != Standing::Applied, standing.is_own_trouble())
    });
    let rows = roots
        .into_iter()
        .map(|root| (root.name.full.as_str(), account_of(run, root)));
    let mut page = Page::new(colour);
    page.say(0, Role::Strong, overview(run));
    write_table(&mut page, rows.collect());
    if let Some(advice) = how_to_finish(run) {
        page.say(0, Role::Text, advice);
    }
    page.text
}
