//! The summary of a plan for a pull request.

use std::path::Path;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::files;
use planwalk_ui::render::markdown;
use planwalk_ui::review::Review;

use crate::cli::project::Project;

/// Writes `preface`, which may be empty, and then as much of the plan as fits in `limit` bytes.
pub(crate) fn write_markdown(
    project: &Project,
    path: &Path,
    preface: &str,
    review: &Review,
    limit: usize,
) -> Result<(), Diagnostic> {
    let plan = markdown::plan(review, limit.saturating_sub(preface.len()));
    // The file is written in place, because it may be /dev/stdout or a CI job's summary.
    std::fs::write(project.path(path), [preface, &plan].concat())
        .map_err(files::failed("Cannot write the Markdown summary", path))
}
