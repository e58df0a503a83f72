//! `test`

#[path = "junit.rs"]
mod junit;
#[path = "output.rs"]
mod view;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::operation::signals::{self, Signal};
use super::{Exit, Invocation, Outcome, VariableFlags, eprint, load_config, load_tests, setup};
use planwalk_engine::Context;
use planwalk_engine::provider::Providers;
use planwalk_engine::testing::{Leftover, Runner, Stop, Suite, TestFile};
use planwalk_lang::config::{RawInputs, join_lexically};
use planwalk_lang::diag::{Diagnostic, Diagnostics, did_you_mean};
use planwalk_lang::system::files;
use planwalk_lang::{addr, state};
use view::View;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the .tftest.hcl files, which create real objects unless they mock them
    Test(Arguments),
}

#[derive(clap::Args)]
pub struct Arguments {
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
}

struct Session {
    context: Context,
    inputs: RawInputs,
    /// For the files in the test directory, which may have variable files of its own.
    test_dir_inputs: RawInputs,
    suite: Suite,
}

pub fn run(Command::Test(arguments): Command, invocation: &Invocation) -> Outcome {
    let view = View::start(invocation, arguments.json, arguments.verbose);
    let mut diagnostics = Diagnostics::new();
    let session = prepare(&arguments, invocation, &mut diagnostics);
    view.diagnostics(&diagnostics, None, None);
    let Some(session) = session else {
        return Ok(Exit::FAILURE);
    };
    let stop = stop_on_signals(&session.context.providers)?;

    view.found(&session.suite.files);
    let mut results = Vec::new();
    for file in &session.suite.files {
        let is_in_test_dir = Path::new(&file.path).starts_with(&session.suite.test_dir);
        let runner = Runner {
            context: &session.context,
            inputs: if is_in_test_dir {
                &session.test_dir_inputs
            } else {
                &session.inputs
            },
            stop: &stop,
        };
        view.file_started(&file.path);
        let mut result = runner.run_file(file, &|event| {
            view.event(&file.path, event, &session.context.providers)
        });
        for leftover in &result.leftovers {
            result.diagnostics.push(keep(leftover, file, invocation));
        }
        view.file_ended(&file.path, &result);
        results.push((file.path.as_str(), result));
    }
    let mut passed = view.summary(
        results.iter().map(|(_, result)| result),
        stop.is_requested(),
    );
    if let Some(path) = &arguments.junit_xml
        && let Err(error) = std::fs::write(path, junit::report(&results))
    {
        let error = Diagnostic::error("Cannot write the JUnit report")
            .detail(format!("{}: {error}", path.display()));
        view.diagnostics(&[error], None, None);
        passed = false;
    }
    Ok(Exit::success_if(passed))
}

fn prepare(
    arguments: &Arguments,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Option<Session> {
    let inputs = arguments.variables.collect(invocation, diagnostics);
    let config = load_config(invocation, &inputs, diagnostics)?;
    let mut suite = load_tests(invocation, &inputs, &arguments.test_directory, diagnostics);
    let mut test_dir_inputs = inputs.clone();
    test_dir_inputs.add_automatic_files(&invocation.environment(), &suite.test_dir, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    filter(&mut suite, &arguments.filter, diagnostics);
    let providers = diagnostics.ok(setup::providers_for(
        invocation,
        suite.requirements(&config),
        None,
    ))?;
    let context = Context {
        original_dir: invocation.original_dir.clone(),
        parallelism: arguments.parallelism.get(),
        ..Context::new(
            config,
            Arc::new(providers),
            Arc::new(crate::cli::adapters::Provisioners(invocation.environment())),
        )
    };
    Some(Session {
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

fn stop_on_signals(providers: &Arc<Providers>) -> Result<Arc<Stop>, Diagnostic> {
    let stop = Arc::<Stop>::default();
    let (handle, providers) = (stop.clone(), Arc::downgrade(providers));
    let on_signal = move |signal| {
        // A terminal that closes may hang up more than once, and nobody is there to mean it.
        if signal == Signal::HangUp && handle.is_requested() {
            return;
        }
        match handle.request() {
            1 => eprint(
                "\nStopping: what is under way will end, and then the test's objects are destroyed.\nInterrupt again to skip that.\n",
            ),
            2 => eprint("\nCancelling: the state of whatever is left will be saved.\n"),
            _ => providers
                .upgrade()
                .iter()
                .for_each(|providers| providers.kill_all()),
        }
    };
    signals::listen(on_signal).map_err(|error| {
        Diagnostic::error("Cannot listen for signals").detail(error.to_string())
    })?;
    Ok(stop)
}

/// Saves a state that could not be destroyed, so that its objects are not lost.
fn keep(leftover: &Leftover, file: &TestFile, invocation: &Invocation) -> Diagnostic {
    let dir = invocation.data_dir.join("test-leftovers");
    let path = dir.join(format!(
        "{}-{}.tfstate",
        leftover.run,
        chrono::Utc::now().format("%Y%m%dT%H%M%S%.3f")
    ));
    let state = state::State {
        lineage: uuid::Uuid::new_v4().to_string(),
        ..state::State::clone(&leftover.state)
    };
    let saved = std::fs::create_dir_all(&dir).and_then(|()| {
        files::write_atomically(&path, &state::encode(&state), files::FileKind::State)
    });
    let help = match saved {
        Ok(()) => format!(
            "Their state is saved. To try again: planwalk destroy -state={}",
            path.display()
        ),
        Err(error) => format!(
            "Destroy them by hand. Their state could not be saved to {}: {error}",
            path.display()
        ),
    };
    Diagnostic::error("A test left objects behind")
        .detail(format!(
            "After the run {:?} of {}, these were not destroyed:\n{}",
            leftover.run,
            file.path,
            left_addresses(leftover).join("\n")
        ))
        .help(help)
}

fn left_addresses(leftover: &Leftover) -> Vec<String> {
    let addresses = leftover.state.instances().map(|(address, _)| address);
    addresses
        .filter(|address| address.mode() == addr::Mode::Managed)
        .map(|address| address.to_string())
        .collect()
}
