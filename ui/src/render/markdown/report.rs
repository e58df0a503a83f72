//! The whole document: a marker, how the run ended and where, its errors, and then the plan.

use std::fmt::Write;

use super::quoting::{code, whole_lines};
use super::{Account, AppliedRound, errors, plan, rounds};
use crate::document::Diagnostic;
use crate::render::plan::status;
use crate::review::Review;

pub const DEFAULT_LIMIT: usize = 65_000;

/// What the command was asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Plan,
    /// Show a plan from a file.
    Show,
    Apply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The command is still running, or was killed.
    Unfinished,
    Succeeded,
    Failed,
    /// A gate refused the plan.
    Denied,
    NotApproved,
}

/// What tells one root module's comment from another's.
#[derive(Clone, Debug)]
pub struct Place {
    pub directory: String,
    pub workspace: String,
}

pub struct Report<'a> {
    pub task: Task,
    pub place: &'a Place,
    pub outcome: Outcome,
    pub errors: Vec<&'a Diagnostic>,
    /// The status lines of the applies that came before the last plan.
    pub earlier_applies: &'a [String],
    /// The rounds that came before the last plan.
    pub rounds: &'a [AppliedRound],
    pub account: Option<&'a Account>,
    pub review: Option<&'a Review>,
}

impl Report<'_> {
    /// The document in at most `limit` bytes. Each part gets what those before it have left.
    pub fn render(&self, limit: usize) -> String {
        let lines = self.review.into_iter().flat_map(Review::closing_lines);
        let closing: String = lines.map(|line| format!("\n**{line}**\n")).collect();
        match limit.checked_sub(closing.len()) {
            Some(room) if room >= self.opening(room).len() => self.fill(room, limit) + &closing,
            _ => self.fill(limit, limit),
        }
    }

    /// All but the closing line, in `limit` bytes of the `stated` ones.
    fn fill(&self, limit: usize, stated: usize) -> String {
        let mut document = self.opening(limit);
        let Some(room) = limit.checked_sub(document.len()) else {
            return whole_lines(&document, limit).to_owned();
        };
        document.extend(self.account.map(|account| account.table(room / 4)));
        let room = limit - document.len();
        // However long the errors are, some room stays for what they have left half done.
        let list = |room| self.account.map_or(String::new(), |it| it.list(room));
        let earlier_errors = self.rounds.iter().flat_map(|round| &round.errors);
        let all_errors: Vec<_> = self.errors.iter().copied().chain(earlier_errors).collect();
        document += &errors::section(&all_errors, room - list(room / 2).len());
        document += &list(limit - document.len());
        if let Some(account) = self.account {
            // Half of what is left stays for the plan.
            document += whole_lines(&account.checks, (limit - document.len()) / 2);
        }
        let is_worth_showing = |review: &&Review| !review.is_errored() || review.has_changes();
        let review = self.review.filter(is_worth_showing);
        if !self.rounds.is_empty() {
            let (is_applied, room) = (self.account.is_some(), limit - document.len());
            return document + &rounds::sections(self.rounds, review, is_applied, (room, stated));
        }
        let Some(review) = review else {
            return document;
        };
        let mut plan = String::new();
        if review.is_errored() {
            plan += "\n### Planned before the failure\n";
        } else if !self.is_headed_by_plan() {
            _ = write!(plan, "\n### The plan\n\n{}\n", status(review));
        }
        plan += &plan::destruction(review, self.is_headed_by_plan());
        let room = limit - document.len();
        plan += &plan::body(review, room.saturating_sub(plan.len()), stated);
        if plan.len() > room {
            return document + whole_lines(&plan, room);
        }
        document + &plan
    }

    /// Only a plan that may be applied has its own status line for a heading.
    fn is_headed_by_plan(&self) -> bool {
        self.task != Task::Apply
            && self.outcome == Outcome::Succeeded
            && self.review.is_some_and(|review| !review.is_errored())
    }

    fn opening(&self, limit: usize) -> String {
        let heading = self.heading();
        let is_partial = self.review.is_some_and(Review::is_partial);
        let lacks_roots = self.review.is_some_and(Review::has_unplanned_roots);
        let flag = if lacks_roots && !heading.starts_with("INCOMPLETE") {
            " (INCOMPLETE)"
        } else if is_partial {
            " (PARTIAL)"
        } else if self.review.is_some_and(|it| it.deferred_line().is_some()) {
            " (more rounds follow)"
        } else {
            ""
        };
        // A later round has only the roots that are not finished.
        let first = self.rounds.first().and_then(|it| it.review.as_deref());
        let first = first.or(self.review);
        let scope = match first.filter(|review| review.is_estate()) {
            Some(review) => crate::render::estate::overview(review),
            None => format!("workspace {}", code(&self.place.workspace)),
        };
        let mut text = format!(
            "{}\n### {heading}{flag}\n\nDirectory {}, {scope}\n",
            self.marker(),
            code(&self.place.directory),
        );
        // Under a tight limit, the errors and the destroys need the room more.
        let destination = first.map(plan::destination);
        text.extend(destination.filter(|it| it.len() <= limit / 20));
        if self.outcome == Outcome::Unfinished {
            text += "\nThe run is still going, or it was killed.";
            if self.task == Task::Apply {
                text += " Some changes may have been made.";
            }
            text.push('\n');
        }
        for status in self.earlier_applies {
            _ = write!(text, "\nEarlier in this run: {status}\n");
        }
        if let Some(account) = self.account {
            if account.status != heading {
                _ = write!(text, "\n{}\n", account.status);
            }
            text += &account.overview;
        }
        text
    }

    fn marker(&self) -> String {
        let kind = match self.task {
            Task::Plan | Task::Show => "plan",
            Task::Apply => "apply",
        };
        let directory = encode(&self.place.directory);
        let workspace = encode(&self.place.workspace);
        format!("<!-- planwalk:{kind}:{directory}:{workspace} -->")
    }

    fn heading(&self) -> String {
        if let Some(account) = self.account {
            if account.succeeded && self.outcome != Outcome::Succeeded {
                let heading = "The run failed after its apply";
                if account.is_of_rounds {
                    return format!("{heading}. {}", account.resources);
                }
                return heading.to_owned();
            }
            return account.status.clone();
        }
        if let Some(AppliedRound { account, .. }) = self.rounds.last() {
            let how = match self.outcome {
                Outcome::Unfinished => "has not finished",
                Outcome::Succeeded => "had nothing left to apply",
                Outcome::Failed => "failed",
                Outcome::Denied => "is denied",
                Outcome::NotApproved => "was not approved",
            };
            let (round, resources) = (account.round + 1, &account.resources);
            return format!("Round {round} {how}, after earlier changes. {resources}");
        }
        if let Some(review) = self.review
            && self.is_headed_by_plan()
        {
            return status(review);
        }
        let heading = match (self.task, self.outcome) {
            (Task::Apply, Outcome::Unfinished) => "Apply has not finished",
            (Task::Apply, Outcome::Succeeded) => "Nothing was left to apply",
            (Task::Apply, Outcome::Failed) => "Apply failed",
            (Task::Apply, Outcome::Denied) => "Not applied: the plan is denied",
            (_, Outcome::NotApproved) => "Not applied: the plan was not approved",
            (_, Outcome::Unfinished) => "Plan has not finished",
            (_, Outcome::Denied) => "Plan denied",
            (Task::Show, Outcome::Failed) => "The plan could not be shown",
            // Showing a saved plan succeeds even if making it failed.
            (_, Outcome::Failed | Outcome::Succeeded) => "Plan failed",
        };
        heading.to_owned()
    }
}

/// Percent-encodes all that could end the comment, pass for a separator, or need quoting in a script.
fn encode(name: &str) -> String {
    let mut encoded = String::new();
    for byte in name.bytes() {
        let is_lone_dash = byte == b'-' && !encoded.ends_with('-');
        if byte.is_ascii_alphanumeric() || b"_./".contains(&byte) || is_lone_dash {
            encoded.push(char::from(byte));
        } else {
            _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}
