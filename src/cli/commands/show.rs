//! `show`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use planwalk_lang::diag::Diagnostic;

use crate::cli::flags::{ReportFlags, VariableFlags};
use crate::cli::project::Project;
use crate::cli::shared::plan_file::{self, Contents, PlanSource};
use crate::cli::shared::{loading, printing, state_access};
use crate::cli::term::{CommandResult, Exit, Terminal, print_json_line};
use crate::report;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved plan or a state file; by default, the current state
    #[arg(group = "subject")]
    file: Option<PathBuf>,
    /// Show the current state, as with no file
    #[arg(long = "state", group = "subject")]
    _state: bool,
    /// Show this saved plan
    #[arg(long, value_name = "FILE", group = "subject")]
    plan: Option<PathBuf>,
    /// Show the configuration; needs -json
    #[arg(
        long,
        group = "subject",
        requires = "json",
        conflicts_with = "markdown"
    )]
    config: bool,
    /// Show what the module in this directory declares, with no init; needs -json
    #[arg(
        long,
        value_name = "DIR",
        group = "subject",
        requires = "json",
        conflicts_with = "markdown"
    )]
    module: Option<String>,
    /// Print the plan or state as a JSON document, secrets included
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    variables: VariableFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    if arguments.config {
        return show_config(&arguments.variables, terminal, project);
    }
    project.check_variable_flags(&arguments.variables)?;
    if let Some(dir) = &arguments.module {
        return show_module(terminal, &project.with_root_dir(dir));
    }
    if let Some(path) = &arguments.plan {
        let plan = plan_file::read_plan(project, path)?;
        return show_plan(plan, &arguments, terminal, project);
    }
    let file = arguments.file.as_deref();
    let mut state = match file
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
        if arguments.report.show_sensitive {
            state.unmark_secrets();
        }
        printing::print_state(terminal, &state);
    }
    Ok(Exit::Success)
}

fn show_config(flags: &VariableFlags, terminal: &Terminal, project: &Project) -> CommandResult {
    let config = terminal
        .reporting(|diagnostics| loading::config_only(terminal, project, flags, diagnostics))?;
    if config.root().file_count == 0 {
        return Err(Diagnostic::error("No configuration files")
            .detail("This directory holds no .tf files.")
            .into());
    }
    let providers = loading::providers(terminal, project, &config.requirements(), None)?;
    print_json_line(&report::configuration::of_tree(&config, &providers)?);
    Ok(Exit::Success)
}

fn show_module(terminal: &Terminal, project: &Project) -> CommandResult {
    let module = terminal.reporting(|diagnostics| {
        Ok(project.load_root_module(&project.lazy_host_rule(), diagnostics))
    })?;
    print_json_line(&report::configuration::of_module(module)?);
    Ok(Exit::Success)
}

fn show_plan(
    source: PlanSource,
    arguments: &Arguments,
    terminal: &Terminal,
    project: &Project,
) -> CommandResult {
    terminal.markdown.set_workspace(source.workspace());
    if let (true, PlanSource::SavedEstate(saved)) = (arguments.json, &source) {
        let roots = saved.documents(project, &arguments.variables)?;
        print_json_line(&BTreeMap::from([("roots", roots)]));
    } else if arguments.json {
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
