//! `test`

mod junit;
mod leftovers;
mod output;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use planwalk_engine::Context;
use planwalk_engine::provider::Providers;
use planwalk_engine::testing::{Runner, Status, Stop, Suite, TestFile};
use planwalk_lang::config::{RawInputs, join_lexically};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, did_you_mean};

use self::output::{Subject, TestOutput};
use crate::cli::flags::VariableFlags;
use crate::cli::project::Project;
use crate::cli::shared::loading;
use crate::cli::term::signals::{self, Phase, Reaction, Stoppable};
use crate::cli::term::{CommandResult, Exit, Failure, Terminal, eprint};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run only this test file; repeatable
    #[arg(long, value_name = "FILE")]
    filter: Vec<String>,
    /// Where test files are, besides the working directory
    #[arg(long, value_name = "DIR", default_value = Suite::DEFAULT_DIRECTORY)]
    test_directory: PathBuf,
    /// Print one JSON message a line
    #[arg(long)]
    json: bool,
    /// Print the plan or the state of each run
    #[arg(long)]
    verbose: bool,
    /// Also write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit_xml: Option<PathBuf>,
    /// How many provider operations may be under way at once
    #[arg(long, value_name = "N", default_value = "10")]
    parallelism: NonZeroUsize,
    #[command(flatten)]
    variables: VariableFlags,
    /// As in Terraform, these have no effect.
    #[arg(hide = true)]
    stray: Vec<String>,
}

struct LoadedTests {
    context: Context,
    inputs: RawInputs,
    /// The inputs for the files in the test directory, which may have variable files of its own.
    test_dir_inputs: RawInputs,
    suite: Suite,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let output = TestOutput {
        terminal,
        json: arguments.json,
        verbose: arguments.verbose,
    };
    output.start();
    let mut diagnostics = Diagnostics::new();
    if let Some(word) = arguments.stray.first() {
        diagnostics.push(
            Diagnostic::warning(format!("The argument {word:?} has no effect"))
                .help("To choose a test file, write -filter=FILE."),
        );
    }
    let loaded = load(&arguments, terminal, project, &mut diagnostics);
    output.diagnostics(&diagnostics, Subject::default());
    let loaded = loaded.map_err(|_| Failure::already_shown())?;
    let providers = &loaded.context.providers;
    let interrupts = Arc::new(Interrupts {
        stop: Stop::default(),
        providers: Arc::downgrade(providers),
    });
    let _signals = signals::register(Phase::Testing, interrupts.clone())?;

    output.list_files(&loaded.suite.files);
    let mut results = Vec::new();
    for file in &loaded.suite.files {
        let is_in_test_dir = Path::new(&file.path).starts_with(&loaded.suite.test_dir);
        let runner = Runner {
            context: &loaded.context,
            inputs: if is_in_test_dir {
                &loaded.test_dir_inputs
            } else {
                &loaded.inputs
            },
            stop: &interrupts.stop,
        };
        output.file_started(&file.path);
        let mut result = runner.run_file(file, &|event| output.event(&file.path, event, providers));
        for leftover in &result.leftovers {
            result
                .diagnostics
                .push(leftovers::save(project, leftover, file));
        }
        output.file_ended(&file.path, &result);
        results.push((file.path.as_str(), result));
    }
    let best = if interrupts.stop.is_requested() {
        Status::Error
    } else {
        Status::Pass
    };
    let status = results
        .iter()
        .map(|(_, result)| result.status)
        .fold(best, Status::max);
    output.summary(&results, status);
    if let Some(path) = &arguments.junit_xml
        && let Err(error) = std::fs::write(project.path(path), junit::report(&results))
    {
        let error = Diagnostic::error("Cannot write the JUnit report")
            .detail(format!("{}: {error}", path.display()));
        output.diagnostics(&[error], Subject::default());
        return Err(Failure::already_shown());
    }
    if status != Status::Pass {
        return Err(Failure::already_shown());
    }
    Ok(Exit::Success)
}

fn load(
    arguments: &Arguments,
    terminal: &Terminal,
    project: &Project,
    diagnostics: &mut Diagnostics,
) -> Result<LoadedTests, Reported> {
    let inputs = project.collect_inputs(&arguments.variables, diagnostics);
    let config = loading::config(terminal, project, &inputs, diagnostics)?;
    let mut suite = loading::tests(
        terminal,
        project,
        &inputs,
        &arguments.test_directory,
        diagnostics,
    );
    let mut test_dir_inputs = inputs.clone();
    test_dir_inputs.add_automatic_files(&project.environment, &suite.test_dir, diagnostics);
    diagnostics.check()?;
    filter(&mut suite, &arguments.filter, diagnostics);
    let needs = suite.requirements(&config);
    let providers = diagnostics.record(loading::providers(terminal, project, &needs, None))?;
    let context = Context {
        parallelism: arguments.parallelism.get(),
        ..project.engine_context(config, Arc::new(providers))
    };
    Ok(LoadedTests {
        context,
        inputs,
        test_dir_inputs,
        suite,
    })
}

fn filter(suite: &mut Suite, wanted: &[String], diagnostics: &mut Diagnostics) {
    let names =
        |name: &str, file: &TestFile| join_lexically(Path::new("."), name) == Path::new(&file.path);
    for name in wanted
        .iter()
        .filter(|name| !suite.files.iter().any(|file| names(name, file)))
    {
        diagnostics.push(
            Diagnostic::warning("Unknown test file")
                .detail(format!(
                    "-filter names {name:?}, which is not among the test files."
                ))
                .maybe_help(did_you_mean(
                    name,
                    suite.files.iter().map(|file| &file.path),
                )),
        );
    }
    suite
        .files
        .retain(|file| wanted.is_empty() || wanted.iter().any(|name| names(name, file)));
}

struct Interrupts {
    stop: Stop,
    providers: Weak<Providers>,
}

impl Stoppable for Interrupts {
    fn react(&self, reaction: Reaction) {
        self.stop.request();
        match reaction {
            Reaction::SkipCleanup => {
                eprint("\nCancelling: the state of whatever is left will be saved.\n")
            }
            Reaction::KillProviders => {
                if let Some(providers) = self.providers.upgrade() {
                    providers.kill_all();
                }
            }
            _ => eprint(
                "\nStopping: what is under way will end, and then the test's objects are destroyed.\nInterrupt again to skip that.\n",
            ),
        }
    }
}
