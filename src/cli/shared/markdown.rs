//! Starting the Markdown summary that a command line asks for.

use std::fs;
use std::path::Path;

use planwalk_engine::saved_plan;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_ui::render::markdown::{DEFAULT_LIMIT, Task};

use crate::cli::project::Project;
use crate::cli::syntax::go_flags::CommandLine;
use crate::cli::term::MarkdownFile;

/// It reads the words and not the parsed flags, so that a line which is refused for some other
/// flag still replaces the file of an earlier run.
pub(crate) fn start(
    line: &CommandLine,
    original: &Environment,
) -> Result<MarkdownFile, Diagnostic> {
    let task = match line.command.first().map(String::as_str) {
        Some("apply" | "destroy" | "refresh") => Task::Apply,
        Some("show" | "review") => Task::Show,
        // It takes the options of `plan`, and must leave that plan's file alone.
        Some("compare") => return Ok(MarkdownFile::default()),
        _ => Task::Plan,
    };
    let name = line.value("markdown").unwrap_or_default();
    let dir = original.path(line.value("chdir").unwrap_or("."));
    // A directory that is missing has no earlier file in it, and gets an error of its own.
    let has_nowhere_to_go = !dir.is_dir() && Path::new(name).is_relative();
    if name.is_empty() || line.wants_help || has_nowhere_to_go {
        return Ok(MarkdownFile::default());
    }
    let environment = original.in_dir(dir.canonicalize().unwrap_or(dir));
    if is_input(&environment.path(name)) {
        return Err(Diagnostic::error("Cannot write the Markdown summary")
            .detail(format!(
                "{name} is a state, a plan or configuration, and would be lost."
            ))
            .help("-markdown names the file to write, as in -markdown=plan.md."));
    }
    let place = Project::new(environment.clone(), original.dir().to_owned(), None).place();
    let limit = line.value("markdown-limit");
    let limit = limit.and_then(|limit| limit.parse().ok());
    MarkdownFile::start(
        &environment,
        Path::new(name),
        limit.unwrap_or(DEFAULT_LIMIT),
        task,
        place,
    )
}

/// `show -markdown FILE` is an easy slip, because the option looks like a switch.
fn is_input(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let extension = path.extension().and_then(|extension| extension.to_str());
    if matches!(
        extension,
        Some("tf" | "tofu" | "tfvars" | "tfstate" | "hcl" | "toml")
    ) {
        return true;
    }
    let bytes = fs::read(path).unwrap_or_default();
    saved_plan::is_saved_plan(&bytes) || bytes.starts_with(b"{") || bytes.starts_with(b"PK\x03\x04")
}
