//! The table of roots.

use super::{Finding, HomeRoot, LastApply, Lock, Pending};
use crate::app::layout::shorten_left;
use crate::history::Outcome;
use crate::render::history::table;
use crate::review::Styled;
use crate::role::Role;
use crate::text::{self, escape};

const HEADINGS: [&str; 6] = [
    "ROOT",
    "WORKSPACE",
    "LAST APPLY",
    "LOCK",
    "PENDING",
    "DRIFT",
];
/// Columns have room for their usual answers from the start, so that they do not jump as those come.
const USUAL_WIDTHS: [usize; 6] = [0, 0, 10, 7, 14, 0];
const GAP: usize = 2;
const NARROWEST_PATH: usize = 10;

/// The line of headings, and then a line for each root.
pub(super) fn lines(roots: &[HomeRoot], width: usize) -> Vec<Styled> {
    let mut rows = vec![std::array::from_fn(|column| {
        Styled::new(
            Role::Dim,
            format!("{:1$}", HEADINGS[column], USUAL_WIDTHS[column]),
        )
    })];
    rows.extend(roots.iter().map(cells));
    let room_for_path = |rows: &[[Styled; 6]]| {
        let widest = |column: usize| rows.iter().map(|row| row[column].width()).max();
        let others: usize = (1..HEADINGS.len())
            .filter_map(widest)
            .map(|it| it + GAP)
            .sum();
        width.saturating_sub(others)
    };
    let widest_path = rows.iter().map(|row| row[0].width()).max().unwrap_or(0);
    // The name tells the rows apart, so in a narrow terminal it takes in the workspace's column.
    let joins_workspace = room_for_path(&rows) < widest_path;
    if joins_workspace {
        for row in &mut rows {
            row[1] = Styled::default();
        }
    }
    let room = room_for_path(&rows).max(NARROWEST_PATH);
    for (row, root) in rows[1..].iter_mut().zip(roots) {
        let name = if joins_workspace {
            &root.name
        } else {
            &root.path
        };
        row[0] = Styled::plain(shorten_left(&escape(name), room));
    }
    table(&rows)
}

/// What the filter searches: the row's words, and words for what it shows as numbers.
pub(super) fn search_text(root: &HomeRoot) -> String {
    let mut words = vec![root.name.clone()];
    words.extend(cells(root)[1..].iter().map(Styled::to_string));
    if let Some(pending) = root.pending.known() {
        words.extend(pending.has_changes.then(|| "pending".to_owned()));
        words.extend((pending.drift_count > 0).then(|| "drift".to_owned()));
    }
    words.join(" ")
}

fn cells(root: &HomeRoot) -> [Styled; 6] {
    let pending = match &root.pending {
        Finding::Failed(_) => Styled::new(Role::Error, "NOT PLANNED"),
        finding => cell(finding, changes),
    };
    [
        Styled::plain(&root.path),
        Styled::plain(text::shorten(&root.workspace, 20)),
        cell(&root.last_apply, last_apply),
        cell(&root.lock, lock),
        pending,
        cell(&root.pending, drift),
    ]
}

fn cell<T>(finding: &Finding<T>, describe: fn(&T) -> Styled) -> Styled {
    match finding {
        Finding::Awaited => Styled::new(Role::Dim, "…"),
        Finding::Failed(_) => Styled::new(Role::Warning, "?"),
        Finding::Known(found) => describe(found),
    }
}

fn last_apply(last: &LastApply) -> Styled {
    match last {
        LastApply::NoState => Styled::new(Role::Dim, "no state"),
        LastApply::Unrecorded => Styled::new(Role::Dim, "unrecorded"),
        LastApply::Recorded(apply) if apply.outcome == Outcome::Complete => {
            Styled::plain(apply.age())
        }
        LastApply::Recorded(apply) => {
            let (role, outcome) = apply.outcome.label();
            Styled::new(role, outcome)
        }
    }
}

fn lock(lock: &Lock) -> Styled {
    match lock {
        Lock::Free => Styled::new(Role::Dim, "free"),
        Lock::Held(_) => Styled::new(Role::Warning, "LOCKED"),
        Lock::Absent => Styled::new(Role::Dim, "no lock"),
    }
}

fn changes(pending: &Pending) -> Styled {
    let counts = pending.counts.compact();
    match (counts.is_empty(), pending.is_partial) {
        (false, false) => counts,
        (false, true) => counts.and(Role::Unknown, " +more"),
        (true, true) => Styled::new(Role::Unknown, "deferred"),
        (true, false) if pending.has_changes => Styled::new(Role::Update, "outputs"),
        (true, false) => Styled::new(Role::Success, "no changes"),
    }
}

fn drift(pending: &Pending) -> Styled {
    match pending.drift_count {
        0 if pending.is_partial => Styled::new(Role::Dim, "?"),
        0 => Styled::new(Role::Dim, "none"),
        count => Styled::new(Role::Drift, format!("! {count}")),
    }
}
