//! `console`: evaluates expressions against the configuration and the state.

mod input;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use planwalk_engine::ask::Entry;
use planwalk_engine::{self as engine, Context, Inspector, PlanOptions};
use planwalk_lang::addr::ModuleInstance;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::eval::Scope;

use crate::cli::flags::VariableFlags;
use crate::cli::project::Project;
use crate::cli::shared::loading::{self, MissingVariables};
use crate::cli::term::{CommandResult, Exit, Terminal};
use crate::report::value_text::{render, render_type};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Make a plan first, and use its values in place of the stored ones
    #[arg(long)]
    plan: bool,
    /// Read this state file in place of the backend's
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
    #[command(flatten)]
    variables: VariableFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let mut diagnostics = Diagnostics::new();
    let Ok(inspector) = inspect(arguments, terminal, project, &mut diagnostics) else {
        return Err(diagnostics.into());
    };
    terminal.report(&diagnostics.sorted());
    let scope = inspector.scope(&ModuleInstance::default());
    let scope = scope.ok_or_else(|| Diagnostic::error("The root module could not be evaluated"))?;
    if std::io::stdin().is_terminal() {
        input::read_interactively(terminal, &|text| answer(text, &*scope))?;
    } else {
        input::read_piped(&|text| answer(text, &*scope))?;
    }
    Ok(Exit::Success)
}

/// Reads the state without locking it, so that an open console holds nobody up.
fn inspect(
    arguments: Arguments,
    terminal: &Terminal,
    project: &Project,
    diagnostics: &mut Diagnostics,
) -> Result<Inspector, Reported> {
    let missing = if arguments.plan {
        MissingVariables::Refuse
    } else {
        MissingVariables::Allow
    };
    let loaded = loading::config_and_inputs(
        terminal,
        project,
        &arguments.variables,
        missing,
        diagnostics,
    )?;
    let session = diagnostics.record(project.read_state(arguments.state))?;
    diagnostics.extend(session.warnings());
    let state = session.state();
    let needs = loaded.config.requirements();
    let providers =
        diagnostics.record(loading::providers(terminal, project, &needs, Some(&state)))?;
    let context = Context {
        workspace: session.workspace().to_owned(),
        ..project.engine_context(loaded.config, Arc::new(providers))
    };
    if !arguments.plan {
        return Inspector::of_state(&context, &state, &loaded.inputs, diagnostics);
    }
    let options = PlanOptions {
        variables: loaded.inputs,
        ..PlanOptions::default()
    };
    let outcome = engine::plan(&context, &state, &options);
    // A plan with errors can still be inspected, as far as it got.
    diagnostics.extend(outcome.diagnostics);
    match outcome.inspector {
        Some(inspector) => Ok(inspector),
        None => {
            diagnostics.check()?;
            Err(diagnostics.report(Diagnostic::internal("Planning gave nothing to inspect.")))
        }
    }
}

fn answer(text: &str, scope: &dyn Scope) -> Result<String, Diagnostics> {
    let entry = Entry::parse("<console>", text)?;
    let value = entry.evaluate(scope)?;
    Ok(if entry.asks_for_type {
        render_type(value.ty())
    } else {
        render(&value)
    })
}
