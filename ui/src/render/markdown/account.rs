//! What became of an apply's changes.

use super::quoting::{code, escape};
use super::{estate, plan};
use crate::estate::Standing;
use crate::progress::{ChangeId, RunProgress};
use crate::render::live::roots;
use crate::render::live::summary::{outcomes_line, status_line};
use crate::review::failing_checks;
use crate::text::plural;

/// Room for the line that says what was left out.
const OMISSION_ROOM: usize = 50;

pub struct Account {
    pub succeeded: bool,
    /// The line that says how the whole apply went.
    pub status: String,
    /// The first is 1.
    pub(super) round: usize,
    /// Whether the run has, or needs, more than one.
    pub(super) is_of_rounds: bool,
    /// What all rounds so far have done, as the status line ends.
    pub(super) resources: String,
    /// A paragraph on how far a failed apply got, and what was saved.
    pub(super) overview: String,
    /// A list item for each change that was not made, those that need somebody to act first.
    items: Vec<String>,
    /// Each root of an estate with where it stands, those that are not through first.
    roots: Vec<(String, String)>,
    /// A section on the `check` blocks that fail now, which the plan may not have foreseen.
    pub(super) checks: String,
}

impl Account {
    /// `None` until an apply has ended.
    pub fn of(run: &RunProgress) -> Option<Self> {
        let apply = run.apply.as_ref()?;
        let (result, summary) = run.finished.as_ref()?;
        let mut account = Self {
            succeeded: result.succeeded,
            status: status_line(run, result),
            round: run.rounds_before() + 1,
            is_of_rounds: run.rounds_before() > 0 || run.needs_further_round(),
            resources: run.whole_tally().applied(),
            overview: String::new(),
            items: Vec::new(),
            roots: Vec::new(),
            checks: plan::failing_checks(
                "Checks that fail after the apply",
                &failing_checks(&result.checks),
            ),
        };
        account.add_roots(run);
        if result.succeeded {
            return Some(account);
        }
        if apply.changes.is_empty() && run.is_estate() && account.round > 1 {
            return Some(account);
        }
        account.overview += &format!("\n{}", outcomes_line(run, summary));
        if let Some(state) = &result.state {
            account.overview += &format!(" Now: {}.", escape(state));
        }
        account.overview.push('\n');

        let name = |id: &ChangeId| code(apply.changes[*id].address.as_str());
        for (id, outcome) in &summary.failures {
            let explanation = escape(&apply.explain(*id, *outcome));
            let item = format!("- **{}** {}: {explanation}\n", outcome.label(), name(id));
            account.items.push(item);
        }
        let blocked = summary.blocked.values().flatten();
        for id in blocked.chain(&summary.blocked_by_error) {
            account.items.push(format!("- blocked {}\n", name(id)));
        }
        for id in &summary.skipped {
            account.items.push(format!("- skipped {}\n", name(id)));
        }
        Some(account)
    }

    fn add_roots(&mut self, run: &RunProgress) {
        if !run.is_estate() {
            return;
        }
        self.overview = format!("\n{}", roots::overview(run));
        if let Some(advice) = roots::how_to_finish(run) {
            self.overview += &format!(" {}", escape(&advice));
        }
        self.overview.push('\n');
        let mut all: Vec<_> = run.roots().iter().collect();
        all.sort_by_key(|it| {
            (
                !it.standing.is_own_trouble(),
                it.standing == Standing::Applied,
            )
        });
        for root in all {
            let account = escape(&roots::account_of(run, root).to_string());
            self.roots.push((root.name.full.clone(), account));
        }
    }

    /// As much of the table of roots as fits in `room` bytes.
    pub(super) fn table(&self, room: usize) -> String {
        let rows = self
            .roots
            .iter()
            .map(|(name, account)| (name.as_str(), account.clone()));
        estate::table("Result", rows, room)
    }

    /// As much of the list as fits in `room` bytes.
    pub(super) fn list(&self, room: usize) -> String {
        if self.items.is_empty() || room < OMISSION_ROOM {
            return String::new();
        }
        let mut text = String::from("\n");
        for (listed, item) in self.items.iter().enumerate() {
            if text.len() + item.len() + OMISSION_ROOM > room {
                let rest = plural(self.items.len() - listed, "more change");
                return text + &format!("- {rest} left out to fit\n");
            }
            text += item;
        }
        text
    }
}
