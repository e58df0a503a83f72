//! The applies that were made here, merged with those that the state remembers.

use chrono::DateTime;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{self, ApplyEnd};
use planwalk_remote::backend::StateSession;
use planwalk_ui::history::{Archive, Outcome, PastApply};
use planwalk_ui::progress::{RunProgress, StoredResult};
use planwalk_ui::review::Review;
use serde::de::DeserializeOwned;

use super::entry::{self, Entry, Summary};
use super::folder::Folder;
use crate::cli::project::Project;
use crate::cli::term::Terminal;
use crate::cli::user_files::digest;

pub(crate) struct History {
    /// Newest first.
    pub applies: Vec<PastApply>,
    /// For each of the applies, its files if it was made here.
    entries: Vec<Option<Entry>>,
    /// A sentence that names each entry that cannot be read.
    pub unreadable: Vec<String>,
}

/// Why a review or a result cannot be shown, in a sentence.
pub(crate) enum Lack {
    NotKept(&'static str),
    Unreadable(String),
}

impl History {
    /// Without a state to go by, every apply that was made here is listed.
    pub(crate) fn read(
        terminal: &Terminal,
        project: &Project,
        session: Option<&StateSession>,
    ) -> Result<Self, Diagnostic> {
        let mut unreadable = Vec::new();
        let mut entries = Vec::new();
        if let Some(folder) = Folder::of(terminal, project)? {
            match folder.entries() {
                Ok(found) => entries = found,
                Err(error) => unreadable.push(format!("{}: {error}.", folder.0.display())),
            }
        }
        let record = session.and_then(|session| session.state().record.clone());
        let in_state = record.map_or(Vec::new(), |record| record.applies.clone());
        let mut local = Vec::new();
        for entry in entries.into_iter().filter(|entry| !entry.is_empty()) {
            match entry.read_summary() {
                Ok(summary) => local.push((summary, entry)),
                Err(problem) => unreadable.push(problem),
            }
        }
        local.retain(|(summary, _)| {
            in_state.iter().any(|apply| apply.plan == summary.plan)
                || session.is_none_or(|session| is_of_state(summary, session))
        });
        let (applies, entries) = merge(local, in_state).into_iter().unzip();
        Ok(Self {
            applies,
            entries,
            unreadable,
        })
    }

    pub(crate) fn review_of(&self, place: usize) -> Result<Review, Lack> {
        let why = "Its review was not kept: the plan was too large, or the run ended too soon.";
        Ok(Review::of_redacted(self.part(place, entry::PLAN, why)?))
    }

    pub(crate) fn result_of(&self, place: usize) -> Result<RunProgress, Lack> {
        let why = match self.applies[place].outcome {
            Outcome::Running => "It has no result yet.",
            Outcome::Unfinished => "It left no result. A new plan shows what is still to do.",
            _ => "Its result was not kept.",
        };
        let result: StoredResult = self.part(place, entry::RESULT, why)?;
        let damaged = || self.damaged(place, entry::RESULT, "its steps do not fit its changes");
        result.into_run().ok_or_else(damaged)
    }

    fn part<T: DeserializeOwned>(
        &self,
        place: usize,
        name: &str,
        why_absent: &'static str,
    ) -> Result<T, Lack> {
        let Some(entry) = &self.entries[place] else {
            return Err(Lack::NotKept(
                "Its review and result are not on this machine, or not for this directory.",
            ));
        };
        match entry.read_part(name) {
            Ok(part) => part.ok_or(Lack::NotKept(why_absent)),
            Err(error) => Err(self.damaged(place, name, &error.to_string())),
        }
    }

    fn damaged(&self, place: usize, name: &str, cause: &str) -> Lack {
        let path = self.entries[place].as_ref().map(|it| it.0.join(name));
        let path = path.unwrap_or_default();
        Lack::Unreadable(format!("{} cannot be read: {cause}.", path.display()))
    }
}

impl Lack {
    fn into_sentence(self) -> String {
        match self {
            Self::NotKept(sentence) => sentence.to_owned(),
            Self::Unreadable(sentence) => sentence,
        }
    }
}

impl Archive for History {
    fn review(&self, apply: usize) -> Result<Review, String> {
        self.review_of(apply).map_err(Lack::into_sentence)
    }

    fn result(&self, apply: usize) -> Result<RunProgress, String> {
        self.result_of(apply).map_err(Lack::into_sentence)
    }
}

/// `local` and the result have the newest first, and `in_state` the oldest.
fn merge(
    mut local: Vec<(Summary, Entry)>,
    in_state: Vec<state::PastApply>,
) -> Vec<(PastApply, Option<Entry>)> {
    let mut remembered = Vec::new();
    for apply in in_state.into_iter().rev() {
        let same = local.iter().position(|(it, _)| it.plan == apply.plan);
        remembered.push(match same.map(|at| local.remove(at)) {
            Some((summary, entry)) => (made_here(summary, Some(apply)), Some(entry)),
            None => (from_state(apply), None),
        });
    }
    // The state knows the order of its own applies better than the machines' clocks do.
    let time = |apply: &PastApply| DateTime::parse_from_rfc3339(&apply.time).ok();
    let mut remembered = remembered.into_iter().peekable();
    let mut rows = Vec::new();
    for (summary, entry) in local {
        let apply = made_here(summary, None);
        while let Some(newer) = remembered.next_if(|(other, _)| time(other) > time(&apply)) {
            rows.push(newer);
        }
        rows.push((apply, Some(entry)));
    }
    rows.extend(remembered);
    rows
}

/// One directory can serve several states, by `-backend-config`. One that has moved keeps its lineage.
fn is_of_state(summary: &Summary, session: &StateSession) -> bool {
    summary.location == digest(session.location().as_bytes())
        || summary.lineage == Some(digest(session.state().lineage.as_bytes()))
}

fn made_here(summary: Summary, in_state: Option<state::PastApply>) -> PastApply {
    // It may have been killed after it saved the state, which then knows how it ended.
    if let Some(apply) = in_state.map(from_state)
        && summary.outcome == Outcome::Unfinished
    {
        return PastApply {
            local: true,
            ..apply
        };
    }
    PastApply {
        id: summary.plan,
        time: summary.time,
        who: summary.who,
        commit: summary.commit,
        counts: summary.counts,
        outcome: summary.outcome,
        local: true,
    }
}

fn from_state(apply: state::PastApply) -> PastApply {
    PastApply {
        id: apply.plan,
        time: apply.time,
        who: apply.who,
        commit: apply.commit,
        counts: entry::counts(apply.counts),
        outcome: match apply.outcome {
            ApplyEnd::Complete => Outcome::Complete,
            ApplyEnd::Partial => Outcome::Partial,
            ApplyEnd::Failed => Outcome::Failed,
            ApplyEnd::Unfinished => Outcome::Unfinished,
        },
        local: false,
    }
}
