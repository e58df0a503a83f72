//! Past applies, as the list, its JSON and its screen tell of them.

use chrono::{DateTime, Local};
use serde::{Deserialize, Serialize};

use crate::document::Action;
use crate::effect::Effect;
use crate::progress::RunProgress;
use crate::review::{Review, Styled};
use crate::role::Role;
use crate::text::escape;

/// One line of the history. `history -json` prints it as it is.
#[derive(Clone, Debug, Serialize)]
pub struct PastApply {
    /// The id of its plan.
    pub id: String,
    /// When it began, in RFC 3339 form.
    pub time: String,
    pub who: String,
    pub commit: Option<String>,
    /// What was done or, if its end is not known, what was planned.
    pub counts: Counts,
    pub outcome: Outcome,
    /// Whether it was made in this directory, which then has more of it than this line.
    pub local: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    // These are left out at zero, since older releases did not count them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub imported: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub moved: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub forgotten: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Counts {
    /// What was done to the state alone, with its word once it is done. Zeros are left out.
    fn of_state(self) -> impl Iterator<Item = (usize, Effect, &'static str)> {
        let all = [
            (self.imported, Effect::Import, "imported"),
            (self.moved, Effect::Move, "moved"),
            (self.forgotten, Effect::Forget, "forgotten"),
        ];
        all.into_iter().filter(|(count, ..)| *count > 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Complete,
    Partial,
    Stopped,
    Failed,
    Running,
    Unfinished,
}

impl Outcome {
    /// How the run's apply ended, with what it did.
    pub fn of(run: &RunProgress) -> Option<(Self, Counts)> {
        let (result, summary) = run.finished.as_ref()?;
        let outcome = match result.succeeded {
            true if run.leaves_more() => Self::Partial,
            true => Self::Complete,
            false if run.was_only_stopped() => Self::Stopped,
            false => Self::Failed,
        };
        let mut counts = Counts {
            added: summary.tally.add,
            changed: summary.tally.change,
            destroyed: summary.tally.remove,
            imported: summary.tally.import,
            ..Counts::default()
        };
        let changes = run.apply.as_ref().map_or(&[][..], |apply| &apply.changes);
        for change in summary.done.iter().filter_map(|id| changes.get(*id)) {
            let forgets = matches!(change.action, Action::Forget | Action::CreateThenForget);
            counts.moved += usize::from(change.previous.is_some());
            counts.forgotten += usize::from(forgets);
        }
        Some((outcome, counts))
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Running | Self::Unfinished)
    }

    pub(crate) fn label(self) -> (Role, &'static str) {
        match self {
            Self::Complete => (Role::Success, "complete"),
            Self::Partial => (Role::Warning, "PARTIAL"),
            Self::Stopped => (Role::Warning, "STOPPED"),
            Self::Failed => (Role::Error, "FAILED"),
            Self::Running => (Role::Running, "running"),
            Self::Unfinished => (Role::Error, "UNFINISHED"),
        }
    }
}

impl PastApply {
    /// `2026-03-01 14:02`, in the reader's time zone.
    pub(crate) fn local_time(&self) -> String {
        match DateTime::parse_from_rfc3339(&self.time) {
            Ok(time) => (time.with_timezone(&Local).format("%Y-%m-%d %H:%M")).to_string(),
            Err(_) => escape(&self.time).into_owned(),
        }
    }

    /// `5m ago`, `3h ago` or `12d ago`.
    pub(crate) fn age(&self) -> String {
        let Ok(time) = DateTime::parse_from_rfc3339(&self.time) else {
            return self.local_time();
        };
        let age = Local::now().signed_duration_since(time);
        match age.num_minutes() {
            ..1 => "just now".to_owned(),
            minutes @ 1..60 => format!("{minutes}m ago"),
            _ if age.num_hours() < 48 => format!("{}h ago", age.num_hours()),
            _ => format!("{}d ago", age.num_days()),
        }
    }

    /// `+2 ~1 -0`, or `+0 ~0 -0 ->6` with moves, in brackets if that is only what was planned.
    pub(crate) fn short_counts(&self) -> Styled {
        let mut text = Styled::default();
        let (open, close) = if self.outcome.has_ended() {
            ("", "")
        } else {
            ("(", ")")
        };
        for (role, sign, count) in [
            (Role::Create, &*format!("{open}+"), self.counts.added),
            (Role::Update, " ~", self.counts.changed),
            (Role::Destroy, " -", self.counts.destroyed),
        ] {
            let role = if count == 0 { Role::Dim } else { role };
            text.push(role, format!("{sign}{count}"));
        }
        for (count, effect, _) in self.counts.of_state() {
            text.push(Role::Move, format!(" {}{count}", effect.symbol()));
        }
        text.and(Role::Dim, close)
    }

    /// Who began it, when and from what.
    pub(crate) fn origin(&self) -> String {
        let commit = self
            .commit
            .as_ref()
            .map(|it| format!(", with commit {it} checked out"));
        let (time, commit) = (self.local_time(), commit.unwrap_or_default());
        format!("Apply {} began {time}, by {}{commit}.", self.id, self.who)
    }

    /// How it ended, in a sentence or two.
    pub(crate) fn ending(&self) -> Styled {
        let Counts {
            added,
            changed,
            destroyed,
            ..
        } = self.counts;
        let mut done = format!("{added} added, {changed} changed, {destroyed} destroyed");
        let mut planned = String::new();
        for (count, effect, word) in self.counts.of_state() {
            done += &format!(", {count} {word}");
            planned += &format!("{count} to {}, ", effect.verb());
        }
        planned += &format!("{added} to add, {changed} to change and {destroyed} to destroy");
        let text = match self.outcome {
            Outcome::Complete => format!("Complete: {done}."),
            Outcome::Partial => format!("PARTIAL: {done}. Its plan left something out."),
            Outcome::Stopped => format!("STOPPED part way: {done}."),
            Outcome::Failed => format!("FAILED: {done}."),
            Outcome::Running => format!("Still running. Its plan has {planned}."),
            Outcome::Unfinished => {
                let why = if self.local {
                    "it was killed, or its end could not be written down"
                } else {
                    "it was killed, or is still running"
                };
                format!(
                    "UNFINISHED: {why}. Its plan had {planned}, and any of that may have been done."
                )
            }
        };
        Styled::new(self.outcome.label().0, text)
    }
}

/// What is kept of the applies that were made here, by their place in the list. An error is a
/// sentence that says why there is nothing to show.
pub trait Archive {
    fn review(&self, apply: usize) -> Result<Review, String>;
    fn result(&self, apply: usize) -> Result<RunProgress, String>;
}
