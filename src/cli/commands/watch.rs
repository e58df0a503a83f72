//! `watch`: another run's JSON log, on our own outputs.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use planwalk_lang::diag::Diagnostic;
use planwalk_ui::app::{Capabilities, Decision};
use planwalk_ui::progress::log::Reader;
use planwalk_ui::progress::{Tally, Timed};

use crate::cli::flags::{OutputFlags, ScreenFlags};
use crate::cli::project::Project;
use crate::cli::run::{DecisionSender, Operation, OutputHandle, Outputs};
use crate::cli::term::signals::{Phase, Reaction, Stoppable};
use crate::cli::term::{CommandResult, Exit, Failure, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved log; without one, or with -, standard input
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// In plain lines, tell of every call
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    screen: ScreenFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let file = arguments
        .file
        .as_ref()
        .filter(|path| path.as_os_str() != "-");
    let name = file.map_or("standard input".into(), |path| path.display().to_string());
    let unreadable = |why: String| Diagnostic::error(format!("Cannot watch {name}")).detail(why);
    let log: Box<dyn BufRead> = match file {
        Some(path) => Box::new(BufReader::new(
            File::open(project.path(path)).map_err(|error| unreadable(error.to_string()))?,
        )),
        None if io::stdin().is_terminal() => {
            let help =
                "Name a saved log, or pipe one in: terraform apply -json tfplan | planwalk watch";
            return Err(unreadable("It is a terminal.".into()).help(help).into());
        }
        None => Box::new(io::stdin().lock()),
    };
    let settings = terminal.screen_settings(&arguments.screen)?;
    let flags = OutputFlags {
        verbose: arguments.verbose,
        ..OutputFlags::default()
    };
    Operation::run(terminal, project, &flags, |operation| {
        let way_out = Arc::new(ScreenCloser {
            outputs: operation.outputs.clone(),
            decisions: operation.decision_sender(),
        });
        operation.register_for_signals(Phase::Watching, way_out.clone())?;
        if let Some(settings) = settings {
            let capabilities = Capabilities {
                stop: false,
                replan: false,
            };
            operation.open_screen(
                settings,
                name.clone(),
                capabilities,
                Box::new(move |_| way_out.leave_screen()),
            );
        }
        let succeeded =
            follow(log, &operation.outputs).map_err(|error| unreadable(format!("{error}.")))?;
        operation.outputs.send(print_totals_of_plan);
        operation.wait_until_left();
        if !succeeded {
            return Err(Failure::already_shown());
        }
        Ok(Exit::Success)
    })
}

/// Leaves the screen and keeps reading, because closing the pipe could kill the run in mid-apply.
struct ScreenCloser {
    outputs: OutputHandle,
    decisions: DecisionSender,
}

impl ScreenCloser {
    fn leave_screen(&self) {
        self.outputs.send(Outputs::close_screen);
        self.decisions.send(Decision::Quit);
    }
}

impl Stoppable for ScreenCloser {
    fn react(&self, _: Reaction) {
        self.leave_screen();
    }
}

/// Reads the log to its end, and says whether its run succeeded.
fn follow(log: impl BufRead, outputs: &OutputHandle) -> Result<bool, Box<dyn std::error::Error>> {
    let mut reader = Reader::default();
    let emit = &mut |event: Timed| outputs.send(|outputs| outputs.replay(event));
    for line in log.split(b'\n') {
        reader.line(&String::from_utf8_lossy(&line?), emit)?;
    }
    Ok(reader.finish(emit)?)
}

/// A log that ends with a plan has no summary of an apply to close it.
fn print_totals_of_plan(outputs: &mut Outputs) {
    if let Some(planned) = &outputs.run.planned
        && !planned.errored
        && outputs.run.apply.is_none()
    {
        outputs.print(format!("{}\n", Tally::of(&planned.changes).planned()));
    }
}
