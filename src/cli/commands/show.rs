//! `show`.

use std::path::PathBuf;

use planwalk_ui::{document, render};

use super::ReportArgs;
use super::file::{self, Contents, PlanSource};
use crate::cli::state::{Access, StateArgs, open};
use crate::cli::{Exit, Invocation, Outcome, print, print_json, setup};
use crate::report;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::State;

#[derive(clap::Args)]
pub struct Args {
    /// A saved plan or a state file; by default, the current state
    file: Option<PathBuf>,
    /// Print the plan or state as a JSON document, secrets included
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args, invocation: &Invocation) -> Outcome {
    let state = match args.file.as_deref().map(file::read).transpose()? {
        Some(Contents::Plan(plan)) => return show_plan(plan, &args, invocation),
        _ if args.report.markdown.is_some() => {
            let name = args
                .file
                .as_deref()
                .map_or("the backend".to_owned(), file::name);
            return Err(file::not_a_plan(&name).into());
        }
        Some(Contents::StateDocument(document)) => *document,
        Some(Contents::State(state)) => describe(invocation, &state)?,
        None => {
            let session = open(invocation, &StateArgs::default(), Access::Read)?;
            invocation.report(&session.warnings());
            describe(invocation, &session.state())?
        }
    };
    match args.json {
        true => print_json(&state),
        false => print(render::state::text(&state, invocation.stdout_colour())),
    }
    Ok(Exit::SUCCESS)
}

/// Prints a state as text, with its secrets hidden.
pub fn print_state(invocation: &Invocation, state: &State) -> Outcome {
    print(render::state::text(
        &describe(invocation, state)?,
        invocation.stdout_colour(),
    ));
    Ok(Exit::SUCCESS)
}

fn describe(invocation: &Invocation, state: &State) -> Result<document::State, Diagnostics> {
    let providers = setup::providers_for(invocation, Default::default(), Some(state))?;
    Ok(report::state::document(state, &providers)?)
}

fn show_plan(source: PlanSource, args: &Args, invocation: &Invocation) -> Outcome {
    match &source {
        _ if !args.json => {}
        PlanSource::Saved(plan, config) => {
            let providers = setup::providers(invocation, config, Some(&plan.prior_state))?;
            print_json(&report::plan::document(plan, config, &providers)?);
        }
        PlanSource::Document(_) => {
            let error = planwalk_lang::diag::Diagnostic::error("Already JSON");
            return Err(error
                .detail("The file is the output of `show -json`, not a saved plan.")
                .into());
        }
    }
    if !args.json || args.report.markdown.is_some() {
        let review = source.into_review();
        args.report.write_markdown(&review)?;
        if !args.json {
            args.report.print(&review, invocation);
        }
    }
    Ok(Exit::SUCCESS)
}
