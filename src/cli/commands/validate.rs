//! `validate`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use planwalk_engine as engine;
use planwalk_engine::testing::Suite;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported};
use planwalk_lang::system::parallel;
use planwalk_ui::document;
use planwalk_ui::text::{escape, plural};
use serde::Serialize;

use crate::cli::estate::{Estate, root_diagnostics};
use crate::cli::flags::{EstateFlags, VariableFlags};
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
    #[command(flatten)]
    estate: EstateFlags,
}

#[derive(Serialize)]
struct ValidationResult {
    format_version: &'static str,
    valid: bool,
    error_count: usize,
    warning_count: usize,
    diagnostics: Vec<document::Diagnostic>,
}

/// What `validate -all -json` prints.
#[derive(Serialize)]
struct EstateResult<'a> {
    /// The verdict on all the roots, with the diagnostics that are about none of them.
    #[serde(flatten)]
    whole: ValidationResult,
    roots: BTreeMap<&'a str, ValidationResult>,
}

impl ValidationResult {
    fn of(diagnostics: &Diagnostics) -> Self {
        let error_count = diagnostics.iter().filter(|it| it.is_error()).count();
        Self {
            format_version: "1.0",
            valid: error_count == 0,
            error_count,
            warning_count: diagnostics.len() - error_count,
            diagnostics: report::diagnostic::documents(diagnostics),
        }
    }
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    if arguments.estate.is_given() {
        return run_all(&arguments, terminal, project);
    }
    let diagnostics = diagnose(&arguments, &arguments.variables, terminal, project);
    let valid = !diagnostics.has_errors();
    if arguments.json {
        print_json(&ValidationResult::of(&diagnostics));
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

fn run_all(arguments: &Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    if arguments.dir != "." {
        return Err(Diagnostic::error("-all takes no directory")
            .help("Use -chdir=DIR for another estate, or -root=PATTERN for some of this one.")
            .into());
    }
    let (roots, of_estate) = match Estate::load(project, &arguments.estate, &arguments.variables) {
        Ok(estate) => (estate.selected().cloned().collect(), estate.warnings),
        Err(errors) => (Vec::new(), errors),
    };
    // Many roots at once cannot each be asked whether to run `init`.
    let unattended = terminal.without_person();
    let results = parallel::map_on_cores(&roots, |root| {
        (
            root.name.clone(),
            diagnose(arguments, &root.variables, &unattended, &root.project),
        )
    });
    let invalid = results.iter().filter(|(_, it)| it.has_errors()).count();
    let valid = invalid == 0 && !of_estate.has_errors();
    if arguments.json {
        let mut document = EstateResult {
            whole: ValidationResult {
                valid,
                ..ValidationResult::of(&of_estate)
            },
            roots: BTreeMap::new(),
        };
        for (name, diagnostics) in &results {
            let result = ValidationResult::of(diagnostics);
            document.whole.error_count += result.error_count;
            document.whole.warning_count += result.warning_count;
            document.roots.insert(name, result);
        }
        print_json(&document);
    } else {
        terminal.report(&of_estate);
        terminal.report(&root_diagnostics::named(&results));
        if !of_estate.has_errors() {
            print_verdicts(&results, invalid);
        }
    }
    if !valid {
        return Err(Failure::already_shown());
    }
    Ok(Exit::Success)
}

fn print_verdicts(results: &[(String, Diagnostics)], invalid: usize) {
    for (name, diagnostics) in results {
        let verdict = if diagnostics.has_errors() {
            "INVALID"
        } else if diagnostics.is_empty() {
            "valid"
        } else {
            "valid, with warnings"
        };
        println(format_args!("{}: {verdict}", escape(name)));
    }
    let roots = plural(results.len(), "root");
    println(match (results.len(), invalid) {
        (0, _) => root_diagnostics::NONE_SELECTED.to_owned(),
        (_, 0) => format!("\nSuccess! The configuration is valid in {roots}."),
        _ => format!("\nThe configuration has errors in {invalid} of {roots}."),
    });
}

fn diagnose(
    arguments: &Arguments,
    variables: &VariableFlags,
    terminal: &Terminal,
    project: &Project,
) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    _ = check(arguments, variables, terminal, project, &mut diagnostics);
    diagnostics.sorted()
}

fn check(
    arguments: &Arguments,
    variables: &VariableFlags,
    terminal: &Terminal,
    project: &Project,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let project = &project.with_root_dir(&arguments.dir);
    let inputs = project.collect_inputs(variables, diagnostics);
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
