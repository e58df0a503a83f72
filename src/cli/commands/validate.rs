//! `validate`

use std::path::PathBuf;
use std::sync::Arc;

use planwalk_engine as engine;
use planwalk_engine::testing::Suite;
use planwalk_lang::diag::{Code, Diagnostics, Reported};
use planwalk_ui::document;
use serde::Serialize;

use crate::cli::flags::VariableFlags;
use crate::cli::project::{Project, backend_settings};
use crate::cli::project_file::ProjectFile;
use crate::cli::shared::loading;
use crate::cli::term::{CommandResult, Exit, Failure, Terminal, print_json, println};
use crate::report;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Check the module in this directory, with what is installed in the working directory
    #[arg(default_value = ".")]
    dir: String,
    /// Print the verdict and the diagnostics as JSON
    #[arg(long)]
    json: bool,
    /// Leave the test files unchecked
    #[arg(long)]
    no_tests: bool,
    /// Where the test files are
    #[arg(long, value_name = "DIR", default_value = Suite::DEFAULT_DIRECTORY)]
    test_directory: PathBuf,
    #[command(flatten)]
    variables: VariableFlags,
}

#[derive(Serialize)]
struct ValidationResult {
    format_version: &'static str,
    valid: bool,
    error_count: usize,
    warning_count: usize,
    diagnostics: Vec<document::Diagnostic>,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let mut diagnostics = Diagnostics::new();
    let valid = check(&arguments, terminal, project, &mut diagnostics).is_ok();
    let diagnostics = diagnostics.sorted();
    if arguments.json {
        let error_count = diagnostics.iter().filter(|it| it.is_error()).count();
        print_json(&ValidationResult {
            format_version: "1.0",
            valid,
            error_count,
            warning_count: diagnostics.len() - error_count,
            diagnostics: report::diagnostic::documents(&diagnostics),
        });
    } else {
        terminal.report(&diagnostics);
        if valid && diagnostics.is_empty() {
            println("Success! The configuration is valid.");
        } else if valid {
            println(
                "Success! The configuration is valid, but there were some validation warnings.",
            );
        }
    }
    if !valid {
        return Err(Failure::already_shown());
    }
    Ok(Exit::Success)
}

fn check(
    arguments: &Arguments,
    terminal: &Terminal,
    project: &Project,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let project = &project.with_root_dir(&arguments.dir);
    let inputs = project.collect_inputs(&arguments.variables, diagnostics);
    let config = loading::config(terminal, project, &inputs, diagnostics)?;
    config.check_as_root(diagnostics);
    // Errors in the backend block, the project file or the tests do not prevent the walk.
    let can_walk = !diagnostics.has_errors();
    diagnostics.extend(backend_settings::check_type(config.root()).err());
    if let Err(errors) = ProjectFile::load(project.environment.dir()) {
        diagnostics.extend(errors);
    }
    if !arguments.no_tests {
        loading::tests(
            terminal,
            project,
            &inputs,
            &arguments.test_directory,
            diagnostics,
        );
    }
    if can_walk {
        let providers = loading::providers(terminal, project, &config.requirements(), None);
        let providers = diagnostics.record(providers.map_err(with_summaries_of_validate))?;
        diagnostics.extend(engine::validate(
            &project.engine_context(config, Arc::new(providers)),
        ));
    }
    diagnostics.check()
}

/// Terraform's `validate` has summaries of its own for these, by which hooks know to run `init`.
fn with_summaries_of_validate(errors: Diagnostics) -> Diagnostics {
    let mut reworded = Diagnostics::new();
    for mut error in errors {
        match error.code {
            Code::ProviderNotLocked => error.summary = "Missing required provider".into(),
            Code::ProviderNotInstalled | Code::ProviderAltered => {
                error.summary = "missing or corrupted provider plugins".into();
            }
            _ => {}
        }
        reworded.push(error);
    }
    reworded
}
