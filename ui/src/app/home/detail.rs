//! All that is known of the root under the cursor.

use super::{Finding, HomeRoot, LastApply, Lock, Pending};
use crate::review::Styled;
use crate::role::Role;
use crate::text::plural;

const LABEL_WIDTH: usize = 12;

/// What went wrong comes first, because a small terminal shows little more.
pub(super) fn lines(root: &HomeRoot) -> Vec<Styled> {
    let mut lines = Vec::new();
    lines.extend(field("Pending", &root.pending, changes));
    if (root.pending.known()).is_some_and(|pending| pending.follows_other_root) {
        let text = "Opened alone, it sees only what its upstream roots have applied.";
        lines.push(label("").and(Role::Dim, text));
    }
    lines.extend(field("Lock", &root.lock, lock));
    lines.extend(field("Last apply", &root.last_apply, last_apply));
    for (name, roots) in [("Needs", &root.upstream), ("Needed by", &root.downstream)] {
        if !roots.is_empty() {
            lines.push(label(name).and(Role::Text, roots.join(", ")));
        }
    }
    if let Some(pending) = root.pending.known() {
        if pending.drift_count > 0 {
            let text = format!("{} changed outside", plural(pending.drift_count, "object"));
            lines.push(label("Drift").and(Role::Drift, text));
            lines.extend(pending.drift.iter().cloned());
        }
        if !pending.changes.is_empty() {
            lines.push(label("Changes"));
            lines.extend(pending.changes.iter().cloned());
        }
    }
    lines
}

fn label(name: &str) -> Styled {
    Styled::new(Role::Dim, format!("{name:LABEL_WIDTH$}"))
}

fn field<T>(name: &str, finding: &Finding<T>, describe: fn(&T) -> Styled) -> Vec<Styled> {
    match finding {
        Finding::Awaited => vec![label(name).and(Role::Dim, "Not checked yet.")],
        Finding::Known(found) => vec![label(name).then(&describe(found))],
        Finding::Failed(reason) => {
            let names = std::iter::once(name).chain(std::iter::repeat(""));
            let line = |(name, text)| label(name).and(Role::Error, text);
            names.zip(reason.lines()).map(line).collect()
        }
    }
}

fn changes(pending: &Pending) -> Styled {
    let mut text = pending.counts.worded();
    if pending.is_partial {
        let gap = if text.is_empty() { "" } else { "  " };
        text.push(
            Role::Unknown,
            format!("{gap}More can be planned only after an apply."),
        );
    } else if text.is_empty() {
        text = Styled::plain(if pending.has_changes {
            "Only outputs change."
        } else {
            "No changes."
        });
    }
    text
}

fn lock(lock: &Lock) -> Styled {
    match lock {
        Lock::Free => Styled::plain("It was free when it was checked."),
        Lock::Held(Some(holder)) => Styled::new(Role::Warning, format!("Held by {holder}.")),
        Lock::Held(None) => Styled::new(Role::Warning, "Held by a run that has left no record."),
        Lock::Absent => Styled::plain("The backend is configured without one."),
    }
}

fn last_apply(last: &LastApply) -> Styled {
    match last {
        LastApply::NoState => Styled::plain("The workspace has no state."),
        LastApply::Unrecorded => {
            Styled::plain("There is a state, but no apply by planwalk is on record.")
        }
        LastApply::Recorded(apply) => {
            let (role, outcome) = apply.outcome.label();
            Styled::plain(format!("{} by {}  ", apply.local_time(), apply.who))
                .then(&apply.short_counts())
                .and(role, format!("  {outcome}"))
        }
    }
}
