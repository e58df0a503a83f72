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

/// The other options that name a file of the run.
const FILE_FLAGS: [&str; 7] = [
    "out",
    "state",
    "state-out",
    "backup",
    "json-into",
    "var-file",
    "generate-config-out",
];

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
    check_name(name, line, &environment)?;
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

/// The option looks like a switch, so the word after it is easily taken for its file.
fn check_name(name: &str, line: &CommandLine, environment: &Environment) -> Result<(), Diagnostic> {
    let path = environment.path(name);
    let names_it_too = |flag: &&str| {
        line.value(flag)
            .is_some_and(|it| environment.path(it) == path)
    };
    let detail = if name.starts_with('-') {
        format!("{name} looks like an option, and not like the name of a file.")
    } else if MarkdownFile::is_stream(&path) {
        return Ok(());
    } else if let Some(flag) = FILE_FLAGS.into_iter().find(names_it_too) {
        format!("-{flag} names {name} too, and that file would be lost.")
    } else if is_input(&path) {
        format!("{name} is the name of a state, a plan or configuration, which would be lost.")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("Cannot write the Markdown summary")
        .detail(detail)
        .help("-markdown names the file to write, as in -markdown=plan.md."))
}

fn is_input(path: &Path) -> bool {
    // A link is judged by its own name and by its target's.
    if has_input_extension(path) || fs::canonicalize(path).is_ok_and(|it| has_input_extension(&it))
    {
        return true;
    }
    let bytes = fs::read(path).unwrap_or_default();
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    saved_plan::is_saved_plan(&bytes)
        || bytes.starts_with(b"PK\x03\x04")
        || text.trim_ascii_start().starts_with(b"{")
}

fn has_input_extension(path: &Path) -> bool {
    matches!(
        path.extension().and_then(|extension| extension.to_str()),
        Some("tf" | "tofu" | "tfvars" | "tfstate" | "hcl" | "toml")
    )
}
