//! `show`

use std::path::PathBuf;
use std::sync::Arc;

use planwalk_lang::diag::Diagnostic;

use crate::cli::flags::ReportFlags;
use crate::cli::project::Project;
use crate::cli::shared::plan_file::{self, Contents, PlanSource};
use crate::cli::shared::{loading, printing, state_access};
use crate::cli::term::{CommandResult, Exit, Terminal, print_json_line};
use crate::report;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved plan or a state file; by default, the current state
    file: Option<PathBuf>,
    /// Print the plan or state as a JSON document, secrets included
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    report: ReportFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let file = arguments.file.as_deref();
    let state = match file
        .map(|path| plan_file::read(project, path))
        .transpose()?
    {
        Some(Contents::Plan(plan)) => return show_plan(plan, &arguments, terminal, project),
        _ if terminal.markdown.is_wanted() => {
            let name = file.map_or("the backend".to_owned(), plan_file::name);
            return Err(plan_file::not_a_plan(&name).into());
        }
        Some(Contents::StateDocument(document)) => *document,
        Some(Contents::State(state)) => printing::state_document(terminal, project, &state)?,
        None => {
            let session = state_access::read(terminal, project, None)?;
            printing::state_document(terminal, project, &session.state())?
        }
    };
    if arguments.json {
        print_json_line(&state);
    } else {
        printing::print_state(terminal, &state);
    }
    Ok(Exit::Success)
}

fn show_plan(
    source: PlanSource,
    arguments: &Arguments,
    terminal: &Terminal,
    project: &Project,
) -> CommandResult {
    terminal.markdown.set_workspace(source.workspace());
    if arguments.json {
        let PlanSource::Saved(plan, config) = &source else {
            return Err(Diagnostic::error("Already JSON")
                .detail("The file is the output of `show -json`, not a saved plan.")
                .into());
        };
        let providers = loading::providers(
            terminal,
            project,
            &config.requirements(),
            Some(&plan.prior_state),
        )?;
        print_json_line(&report::plan::document(plan, config, &providers)?);
    }
    if !arguments.json || terminal.markdown.is_wanted() {
        let review = Arc::new(source.into_review());
        terminal.markdown.set_plan(review.clone(), &[]);
        if !arguments.json {
            printing::print_plan(terminal, &arguments.report, &review);
        }
    }
    Ok(Exit::Success)
}
