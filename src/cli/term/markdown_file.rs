//! The file that `-markdown` names. It is started before the command, told what happens, and
//! finished after it, so that it has this run's news however the run ends.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::{Environment, files};
use planwalk_ui::document;
use planwalk_ui::render::markdown::{Account, AppliedRound, Outcome, Place, Report, Task};
use planwalk_ui::review::Review;

use super::exit::{CommandResult, Failure};
use super::streams::write_error;
use crate::report;

const CANNOT_WRITE: &str = "Cannot write the Markdown summary";

/// The default stands for no file, and ignores what it is told. So does one that is finished.
#[derive(Clone, Default)]
pub(crate) struct MarkdownFile(Arc<Mutex<Option<Draft>>>);

struct Draft {
    /// The path as it was given.
    name: PathBuf,
    target: Target,
    limit: usize,
    task: Task,
    place: Place,
    earlier_applies: Vec<String>,
    rounds: Vec<AppliedRound>,
    round: Round,
}

enum Target {
    /// It is rewritten in place, because it may be a CI job's summary.
    File(PathBuf),
    /// A pipe or a device such as /dev/stdout cannot take anything back, so it is written once.
    Stream(File),
}

/// One plan, and what came of it.
#[derive(Default)]
struct Round {
    review: Option<Arc<Review>>,
    denials: Vec<document::Diagnostic>,
    errors: Vec<document::Diagnostic>,
    is_unapproved: bool,
    account: Option<Account>,
}

impl MarkdownFile {
    /// Replaces what an earlier run left with a note that this one has not finished.
    pub(crate) fn start(
        environment: &Environment,
        name: &Path,
        limit: usize,
        task: Task,
        place: Place,
    ) -> Result<Self, Diagnostic> {
        let path = environment.path(name);
        let is_stream = Self::is_stream(&path);
        let target = if is_stream {
            let stream = File::options().append(true).open(path);
            Target::Stream(stream.map_err(files::failed(CANNOT_WRITE, name))?)
        } else {
            Target::File(path)
        };
        let mut draft = Draft {
            name: name.to_owned(),
            target,
            limit,
            task,
            place,
            earlier_applies: Vec::new(),
            rounds: Vec::new(),
            round: Round::default(),
        };
        if !is_stream {
            draft.write(Outcome::Unfinished)?;
        }
        Ok(Self(Arc::new(Mutex::new(Some(draft)))))
    }

    /// Whether the summary is added to what `path` has, and replaces nothing.
    pub(crate) fn is_stream(path: &Path) -> bool {
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|place| path.starts_with(place))
            || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.0.lock().is_some()
    }

    fn edit(&self, edit: impl FnOnce(&mut Draft)) {
        if let Some(draft) = self.0.lock().as_mut() {
            edit(draft);
        }
    }

    /// For a saved plan, which may be of another workspace than the current one.
    pub(crate) fn set_workspace(&self, workspace: Option<&str>) {
        if let Some(workspace) = workspace {
            self.edit(|draft| draft.place.workspace = workspace.to_owned());
        }
    }

    /// `denials` are the errors of the gates that refuse the plan.
    pub(crate) fn set_plan(&self, review: Arc<Review>, denials: &[Diagnostic]) {
        self.set_review(review, report::diagnostic::documents(denials));
    }

    pub(crate) fn set_review(&self, review: Arc<Review>, denials: Vec<document::Diagnostic>) {
        self.edit(|draft| {
            draft.round.review = Some(review);
            draft.round.errors.retain(|error| !denials.contains(error));
            draft.round.denials = denials;
        });
    }

    /// Warnings are left to the log.
    pub(crate) fn add_diagnostic(&self, diagnostic: &document::Diagnostic) {
        self.edit(|draft| draft.round.add_diagnostic(diagnostic));
    }

    pub(crate) fn mark_unapproved(&self) {
        self.edit(|draft| draft.round.is_unapproved = true);
    }

    pub(crate) fn set_account(&self, account: impl FnOnce() -> Option<Account>) {
        self.edit(|draft| draft.round.account = account());
    }

    /// Keeps the plan that has been applied, because a further round follows it.
    pub(crate) fn keep_round(&self) {
        self.edit(|draft| {
            let round = std::mem::take(&mut draft.round);
            let keep = |account| AppliedRound::new(round.review, account, &round.errors);
            draft.rounds.extend(round.account.map(keep));
        });
    }

    /// Forgets the last plan, because another is being made.
    pub(crate) fn start_over(&self) {
        self.edit(|draft| {
            if let Some(account) = std::mem::take(&mut draft.round).account {
                draft.earlier_applies.push(account.status);
                draft.rounds.clear();
            }
        });
        self.save();
    }

    /// Brings the file up to date before a long wait. [`Self::finish`] reports a lasting failure.
    pub(crate) fn save(&self) {
        self.edit(|draft| {
            if matches!(draft.target, Target::File(_)) {
                _ = draft.write(draft.outcome_so_far());
            }
        });
    }

    /// Writes the file for the last time, while the command goes on.
    pub(crate) fn finish_as_it_stands(&self) -> Result<(), Diagnostic> {
        match self.0.lock().take() {
            Some(mut draft) => draft.write(draft.outcome_so_far()),
            None => Ok(()),
        }
    }

    /// Writes the file for the last time, and fails the command if that cannot be done.
    pub(crate) fn finish(&self, result: CommandResult) -> CommandResult {
        let Some(mut draft) = self.0.lock().take() else {
            return result;
        };
        let lost_output = write_error();
        let mut outcome = Outcome::Succeeded;
        if result.is_err() || lost_output.is_some() {
            outcome = draft.round.failure();
        }
        let unshown = match &result {
            Ok(_) => &[][..],
            Err(failure) => &failure.diagnostics[..],
        };
        for diagnostic in unshown.iter().chain(&lost_output) {
            let diagnostic = report::diagnostic::document(diagnostic);
            draft.round.add_diagnostic(&diagnostic);
        }
        let Err(error) = draft.write(outcome) else {
            return result;
        };
        let mut failure = result.err().unwrap_or_else(Failure::already_shown);
        failure.diagnostics.push(error);
        Err(failure)
    }
}

impl Round {
    fn add_diagnostic(&mut self, diagnostic: &document::Diagnostic) {
        if diagnostic.severity == document::Severity::Error && !self.denials.contains(diagnostic) {
            self.errors.push(diagnostic.clone());
        }
    }

    fn failure(&self) -> Outcome {
        if !self.denials.is_empty() {
            Outcome::Denied
        } else if self.is_unapproved {
            Outcome::NotApproved
        } else {
            Outcome::Failed
        }
    }
}

impl Draft {
    fn outcome_so_far(&self) -> Outcome {
        let round = &self.round;
        match &round.account {
            Some(account) if account.succeeded => Outcome::Succeeded,
            Some(_) => Outcome::Failed,
            None if !round.denials.is_empty() => Outcome::Denied,
            None if self.task != Task::Apply && round.review.is_some() => Outcome::Succeeded,
            None => Outcome::Unfinished,
        }
    }

    fn write(&mut self, outcome: Outcome) -> Result<(), Diagnostic> {
        let round = &self.round;
        let report = Report {
            task: self.task,
            place: &self.place,
            outcome,
            errors: round.denials.iter().chain(&round.errors).collect(),
            earlier_applies: &self.earlier_applies,
            rounds: &self.rounds,
            account: round.account.as_ref(),
            review: round.review.as_deref(),
        };
        let text = report.render(self.limit);
        let written = match &mut self.target {
            Target::File(path) => fs::write(path, text),
            Target::Stream(stream) => stream.write_all(text.as_bytes()),
        };
        written.map_err(files::failed(CANNOT_WRITE, &self.name))
    }
}
