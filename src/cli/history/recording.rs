//! Keeping one apply in the history. Whatever goes wrong here is only a warning.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use chrono::{SecondsFormat, Utc};
use planwalk_engine::plan::Plan;
use planwalk_engine::record;
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostic;
use planwalk_remote::backend::who;
use planwalk_ui::history::Outcome;
use planwalk_ui::progress::{RunProgress, StoredResult};

use super::entry::{self, Entry, Summary};
use super::folder::Folder;
use crate::cli::project::{Project, git};
use crate::cli::term::Terminal;
use crate::cli::user_files::digest;
use crate::report;

/// Making the review of a larger plan would take processor time that the apply needs.
const MAX_REVIEWED_CHANGES: usize = 10_000;
/// Values are compared and written out recursively.
const STACK: usize = 64 << 20;

/// An apply that is under way. If it is never finished, the history says so.
pub(crate) struct Recording {
    folder: Folder,
    entry: Entry,
    summary: Summary,
    _running: File,
    /// The plan is written while the apply goes on.
    plan_writer: Option<io::Result<JoinHandle<io::Result<()>>>>,
}

fn warning(path: &Path, cause: impl Display) -> Diagnostic {
    Diagnostic::warning("This apply is not fully kept in the history")
        .detail(format!("{}: {cause}.", path.display()))
        .help("The apply itself is not affected. XDG_STATE_HOME says where the history is kept.")
}

impl Recording {
    /// Whether the review of this plan would be kept, were it applied.
    pub(crate) fn keeps_review(plan: &Plan) -> bool {
        let changes = plan.changes.iter().filter(|change| change.is_visible());
        plan.has_changes() && changes.count() + plan.drift.len() <= MAX_REVIEWED_CHANGES
    }

    /// `None` if there is nothing to keep, or nowhere to keep it.
    pub(crate) fn begin(
        terminal: &Terminal,
        project: &Project,
        plan: &Arc<Plan>,
        config: &Arc<Config>,
    ) -> Result<Option<Self>, Diagnostic> {
        let dir = project.environment.dir();
        if !plan.has_changes() {
            return Ok(None);
        }
        let folder = Folder::of(terminal, project).map_err(|error| warning(dir, error.summary))?;
        let Some(folder) = folder else {
            return Ok(None);
        };
        let now = Utc::now();
        let lineage = &plan.prior_state.lineage;
        let summary = Summary {
            version: entry::VERSION,
            plan: plan.id.clone(),
            time: now.to_rfc3339_opts(SecondsFormat::Millis, true),
            who: who(),
            commit: git::commit(&project.environment),
            counts: entry::counts(record::planned_counts(plan)),
            outcome: Outcome::Unfinished,
            location: digest(plan.origin.location.as_bytes()),
            lineage: (!lineage.is_empty()).then(|| digest(lineage.as_bytes())),
        };
        let failed = |error| warning(&folder.0, error);
        let entry = folder.add_entry(now, &plan.id).map_err(failed)?;
        entry.write_summary(&summary).map_err(failed)?;
        Ok(Some(Self {
            _running: entry.mark_running().map_err(failed)?,
            plan_writer: Self::keeps_review(plan).then(|| write_plan(&entry, plan, config)),
            folder,
            entry,
            summary,
        }))
    }

    /// Each part is tried whatever became of the others.
    pub(crate) fn finish(mut self, run: &RunProgress) -> Result<(), Diagnostic> {
        let mut written = Vec::new();
        if let (Some(result), Some((outcome, counts))) = (StoredResult::of(run), Outcome::of(run)) {
            written.push(self.entry.write_part(entry::RESULT, &result));
            self.summary.outcome = outcome;
            self.summary.counts = counts;
            written.push(self.entry.write_summary(&self.summary));
        }
        if let Some(writer) = self.plan_writer {
            let crashed = |_| Err(io::Error::other("writing the plan crashed"));
            written.push(writer.and_then(|writer| writer.join().unwrap_or_else(crashed)));
        }
        written.push(self.folder.prune(&self.entry));
        let written: io::Result<()> = written.into_iter().collect();
        written.map_err(|error| warning(&self.entry.0, error))
    }
}

fn write_plan(
    entry: &Entry,
    plan: &Arc<Plan>,
    config: &Arc<Config>,
) -> io::Result<JoinHandle<io::Result<()>>> {
    let (entry, plan, config) = (entry.clone(), plan.clone(), config.clone());
    let thread = thread::Builder::new().name("history".into());
    thread.stack_size(STACK).spawn(move || {
        let document = report::plan::redacted_document(&plan, &config);
        entry.write_part(entry::PLAN, &document)
    })
}
