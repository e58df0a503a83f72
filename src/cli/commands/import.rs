//! `import ADDRESS ID`.

use std::path::{Path, PathBuf};

use planwalk_ui::text::escape;

use super::Operation;
use super::flags::{EngineArgs, OutputArgs};
use crate::cli::state::Access;
use crate::cli::{Exit, Invocation, Outcome};
use planwalk_engine as engine;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::syntax::address::parse_resource_instance;

#[derive(clap::Args)]
pub struct ImportArgs {
    /// The resource instance, whose block must exist
    address: String,
    /// The object's id, as its provider spells it
    id: String,
    #[command(flatten)]
    engine: EngineArgs,
    #[arg(long, hide = true)]
    config: Option<PathBuf>,
}

pub(super) fn run(args: &ImportArgs, invocation: &Invocation) -> Outcome {
    let here = Path::new(".").canonicalize().ok();
    if args
        .config
        .as_ref()
        .is_some_and(|config| config.canonicalize().ok() != here)
    {
        return Err(Diagnostic::error("import -config is not supported")
            .help("Use -chdir to work in another directory, and -state for a state file elsewhere.")
            .into());
    }
    let address = parse_resource_instance(&args.address)?;
    Operation::run(invocation, &OutputArgs::default(), |operation| {
        let mut found = Diagnostics::new();
        let may_ask = invocation.may_ask(args.engine.input);
        let Some(prepared) = operation.prepare(&args.engine, may_ask, &mut found) else {
            return Err(found);
        };
        operation.view.report(found);
        operation.stopper.listen()?;
        let lock = operation.lock(&args.engine, Access::Edit("import"), &prepared)?;
        let context = operation.context(&args.engine, &prepared, &lock);
        let (state, found) = engine::import(
            &context,
            &lock.session.state(),
            &prepared.loaded.inputs,
            &address,
            &args.id,
        );
        operation.stopper.yield_if_given_up();
        operation.view.report(found);
        let Some(state) = state else {
            return Ok(Exit::FAILURE);
        };
        lock.session.persist(&state)?;
        operation.view.print(format!(
            "{address}: Import complete [id={}]\n\nImport successful! Run `planwalk plan` to see how the object differs from its block.\n",
            escape(&args.id)
        ));
        Ok(Exit::success_if(lock.release()))
    })
}
