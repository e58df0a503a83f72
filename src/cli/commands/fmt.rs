//! `fmt`: rewrites files in the canonical layout.

use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use clap::ArgAction;
use planwalk_ui::text::escape_keeping_lines;
use similar::TextDiff;
use walkdir::WalkDir;

use super::{Exit, Invocation, Outcome, print};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::syntax;

const EXTENSIONS: [&str; 7] = [
    ".tf",
    ".tofu",
    ".tfvars",
    ".tftest.hcl",
    ".tofutest.hcl",
    ".tfmock.hcl",
    ".tfquery.hcl",
];

const FAILED: Exit = Exit(2);
const UNFORMATTED: Exit = Exit(3);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Rewrite configuration files in the canonical layout
    Fmt(Arguments),
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories, or - for standard input
    #[arg(default_value = ".")]
    targets: Vec<PathBuf>,
    /// Change nothing, and exit with 3 if any file is not formatted
    #[arg(long)]
    check: bool,
    /// Show the changes
    #[arg(long)]
    diff: bool,
    /// Go into subdirectories too
    #[arg(long)]
    recursive: bool,
    /// Name each file that is not formatted
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    list: bool,
    /// Overwrite the files
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    write: bool,
}

pub fn run(Command::Fmt(mut arguments): Command, invocation: &Invocation) -> Outcome {
    let reads_stdin = arguments.targets == [Path::new("-")];
    arguments.list &= !reads_stdin;
    arguments.write &= !reads_stdin && !arguments.check;
    let mut diagnostics = Diagnostics::new();
    let mut any_differs = false;
    if reads_stdin {
        any_differs = diagnostics.ok(arguments.format_stdin()).unwrap_or(false);
    } else {
        for file in arguments
            .targets
            .iter()
            .flat_map(|target| files(target, arguments.recursive))
        {
            let differs = file
                .map_err(Diagnostics::from)
                .and_then(|path| arguments.format_file(&path));
            any_differs |= diagnostics.ok(differs).unwrap_or(false);
        }
    }
    invocation.report(&diagnostics);
    Ok(
        match (diagnostics.has_errors(), arguments.check && any_differs) {
            (true, _) => FAILED,
            (false, true) => UNFORMATTED,
            (false, false) => Exit::SUCCESS,
        },
    )
}

impl Arguments {
    fn format_stdin(&self) -> Result<bool, Diagnostics> {
        let name = "<stdin>";
        let mut original = Vec::new();
        io::stdin()
            .read_to_end(&mut original)
            .map_err(|error| failure("read", name, error))?;
        let formatted = syntax::format(name, &original)?;
        self.show(name, &original, &formatted);
        Ok(formatted != original)
    }

    fn format_file(&self, path: &Path) -> Result<bool, Diagnostics> {
        let name = path.strip_prefix(".").unwrap_or(path).to_string_lossy();
        let original = fs::read(path).map_err(|error| failure("read", &name, error))?;
        let formatted = syntax::format(&name, &original)?;
        if self.write && formatted != original {
            replace(path, &formatted).map_err(|error| failure("write", &name, error))?;
        }
        self.show(&name, &original, &formatted);
        Ok(formatted != original)
    }

    fn show(&self, name: &str, original: &[u8], formatted: &[u8]) {
        if !(self.list || self.write || self.diff || self.check) {
            return emit(formatted);
        }
        if formatted != original && self.list {
            emit(format!("{name}\n").as_bytes());
        }
        if formatted != original && self.diff {
            let (old, new) = (
                String::from_utf8_lossy(original),
                String::from_utf8_lossy(formatted),
            );
            let (old_name, new_name) = (format!("old/{name}"), format!("new/{name}"));
            let diff = TextDiff::from_lines(&*old, &*new);
            emit(
                diff.unified_diff()
                    .header(&old_name, &new_name)
                    .to_string()
                    .as_bytes(),
            );
        }
    }
}

/// A pipe gets the exact bytes, and a terminal gets no control characters.
fn emit(text: &[u8]) {
    if io::stdout().is_terminal() {
        print(escape_keeping_lines(&String::from_utf8_lossy(text)).as_bytes());
    } else {
        print(text);
    }
}

fn failure(action: &str, name: &str, cause: impl ToString) -> Diagnostic {
    Diagnostic::error(format!("Cannot {action} {name}")).detail(cause.to_string())
}

fn has_known_extension(path: &Path) -> bool {
    EXTENSIONS
        .iter()
        .any(|extension| path.to_string_lossy().ends_with(extension))
}

/// The files that a target stands for. Hidden entries and links to directories are passed over.
fn files(target: &Path, recursive: bool) -> Vec<Result<PathBuf, Diagnostic>> {
    let name = target.to_string_lossy();
    if target.is_file() && !has_known_extension(target) {
        let cause = format!(
            "Only files that end in {} can be formatted.",
            EXTENSIONS.join(", ")
        );
        return vec![Err(failure("format", &name, cause))];
    }
    let entries = WalkDir::new(target)
        .max_depth(if recursive { usize::MAX } else { 1 })
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
    let paths = entries.map(|entry| {
        entry
            .map(|entry| entry.into_path())
            .map_err(|error| failure("read", &name, error))
    });
    paths
        .filter(|path| {
            path.as_ref()
                .map_or(true, |path| has_known_extension(path) && !path.is_dir())
        })
        .collect()
}

/// Swaps in a complete copy, so that a full disk cannot leave half a file.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = fs::OpenOptions::new()
        .write(true)
        .open(&path)?
        .metadata()?
        .permissions();
    let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    copy.write_all(contents)?;
    copy.as_file().set_permissions(permissions)?;
    copy.persist(&path)?;
    Ok(())
}
