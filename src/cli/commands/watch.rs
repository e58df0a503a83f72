//! `watch`: another run's JSON log, on our views.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use planwalk_ui::app::{Capabilities, Decision, Request};
use planwalk_ui::progress::log::Reader;
use planwalk_ui::progress::{Tally, Timed};

use super::flags::OutputArgs;
use super::view::OutputHandle;
use super::views::Outputs;
use super::{Operation, ScreenArgs, signals};
use crate::cli::{Exit, Invocation, Outcome};
use planwalk_lang::diag::Diagnostic;

#[derive(clap::Args)]
pub struct WatchArgs {
    /// A saved log; without one, or with -, standard input
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// In plain lines, tell of every call
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    screen: ScreenArgs,
}

pub(super) fn run(args: &WatchArgs, invocation: &Invocation) -> Outcome {
    let file = args.file.as_ref().filter(|path| path.as_os_str() != "-");
    let name = file.map_or("standard input".into(), |path| path.display().to_string());
    let unreadable = |why: String| Diagnostic::error(format!("Cannot watch {name}")).detail(why);
    let log: Box<dyn BufRead> = match file {
        Some(path) => Box::new(BufReader::new(
            File::open(path).map_err(|error| unreadable(error.to_string()))?,
        )),
        None if io::stdin().is_terminal() => {
            let help =
                "Name a saved log, or pipe one in: terraform apply -json tfplan | planwalk watch";
            return Err(unreadable("It is a terminal.".into()).help(help).into());
        }
        None => Box::new(io::stdin().lock()),
    };
    let settings = args.screen.settings(invocation)?;
    let output = OutputArgs {
        verbose: args.verbose,
        ..OutputArgs::default()
    };
    Operation::run(invocation, &output, |operation| {
        outlive_one_signal(operation).map_err(|error| unreadable(error.to_string()))?;
        // Leaving the screen must not close the pipe, which could kill the run in mid-apply.
        let (view, stopper) = (operation.view.clone(), operation.stopper.clone());
        let on_request = move |_| {
            view.tell(Outputs::close_app);
            stopper.request(Request::Decision(Decision::Quit));
        };
        let powers = Capabilities {
            stop: false,
            replan: false,
        };
        let opened = settings.is_some_and(|it| {
            operation
                .view
                .open_app(it, name.clone(), powers, on_request)
        });
        operation.has_screen.set(opened);
        let succeeded =
            follow(log, &operation.view).map_err(|error| unreadable(format!("{error}.")))?;
        operation.view.tell(|views| {
            if let Some(planned) = views
                .run
                .planned
                .clone()
                .filter(|it| !it.errored && views.run.apply.is_none())
            {
                views.print(format!("{}\n", Tally::of(&planned.changes).planned()));
            }
        });
        operation.linger(false);
        Ok(Exit::success_if(succeeded))
    })
}

/// Ctrl-C goes to the whole pipeline, and the run has more to say while it stops.
fn outlive_one_signal(operation: &Operation) -> io::Result<()> {
    let (view, stopper, seen) = (
        operation.view.clone(),
        operation.stopper.clone(),
        AtomicBool::new(false),
    );
    signals::listen(move |_| {
        view.tell(Outputs::close_app);
        stopper.request(Request::Decision(Decision::Quit));
        if seen.swap(true, Ordering::SeqCst) {
            planwalk_ui::app::restore_terminal();
            std::process::exit(1);
        }
    })
}

fn follow(log: impl BufRead, view: &OutputHandle) -> Result<bool, Box<dyn std::error::Error>> {
    let mut reader = Reader::default();
    let emit = &mut |event: Timed| view.tell(|views| views.replay(event));
    for line in log.split(b'\n') {
        reader.line(&String::from_utf8_lossy(&line?), emit)?;
    }
    Ok(reader.finish(emit)?)
}
