//! `console`: evaluates expressions against the configuration and the state.

#[path = "input.rs"]
mod input;
#[path = "../../shared/value_text.rs"]
mod render;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) use render::render;

use super::state::{self, Access, StateArgs};
use super::{Exit, Invocation, Missing, Outcome, VariableFlags, load, setup};
use planwalk_engine::{self as engine, Context, Inspector, PlanOptions};
use planwalk_lang::addr::ModuleInstance;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::{self, ExprKind};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Try expressions against the configuration and the state
    Console(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// Make a plan first, and use its values in place of the stored ones
    #[arg(long)]
    plan: bool,
    /// Read this state file in place of the backend's
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
    #[command(flatten)]
    variables: VariableFlags,
}

pub fn run(Command::Console(args): Command, invocation: &Invocation) -> Outcome {
    let mut diagnostics = Diagnostics::new();
    let Some(inspector) = inspect(&args, invocation, &mut diagnostics) else {
        return Err(diagnostics);
    };
    invocation.report(&diagnostics.sorted());
    let scope = inspector.scope(&ModuleInstance::default());
    let scope = scope.ok_or_else(|| Diagnostic::error("The root module could not be evaluated"))?;
    match std::io::stdin().is_terminal() {
        true => input::converse(invocation, &|text| answer(text, &*scope))?,
        false => input::read_piped(&|text| answer(text, &*scope))?,
    }
    Ok(Exit::SUCCESS)
}

/// Reads the state without locking it, so that an open console holds nobody up.
fn inspect(
    args: &Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Option<Inspector> {
    let missing = if args.plan {
        Missing::Refuse
    } else {
        Missing::Allow
    };
    let loaded = load(invocation, &args.variables, missing, diagnostics)?;
    let session = diagnostics.ok(state::open(
        invocation,
        &StateArgs::file(args.state.clone()),
        Access::Read,
    ))?;
    diagnostics.extend(session.warnings());
    let state = session.state();
    let providers = diagnostics.ok(setup::providers(invocation, &loaded.config, Some(&state)))?;
    let context = Context {
        workspace: session.workspace().to_owned(),
        original_dir: invocation.original_dir.clone(),
        ..Context::new(
            loaded.config,
            Arc::new(providers),
            Arc::new(crate::cli::adapters::Provisioners(invocation.environment())),
        )
    };
    if !args.plan {
        return Inspector::of_state(&context, &state, &loaded.inputs, diagnostics).ok();
    }
    let outcome = engine::plan(
        &context,
        &state,
        &PlanOptions {
            variables: loaded.inputs,
            ..PlanOptions::default()
        },
    );
    diagnostics.extend(outcome.diagnostics);
    outcome.inspector
}

/// The text of an expression's value. `type(x)`, which only the console has, gives that of its type.
fn answer(text: &str, scope: &dyn Scope) -> Result<String, Diagnostics> {
    let expr = syntax::parse_expression("<console>", text)?;
    let mut diagnostics = Diagnostics::new();
    eval::check_references(&expr, &mut diagnostics);
    let shown = match expr.kind() {
        ExprKind::Call(call) if &*call.name == "type" && call.arguments.len() == 1 => {
            eval::evaluate(&call.arguments[0], scope, &mut diagnostics)
                .map(|value| render::render_type(value.ty()))
        }
        _ => eval::evaluate(&expr, scope, &mut diagnostics).map(|value| render(&value)),
    };
    diagnostics.sorted().into_result(shown.unwrap_or_default())
}
