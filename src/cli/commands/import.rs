//! `import`

use std::path::{Path, PathBuf};

use planwalk_engine as engine;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::syntax::address::parse_resource_instance;
use planwalk_ui::render::live::LogScope;
use planwalk_ui::text::escape;

use crate::cli::flags::{EngineFlags, OutputFlags};
use crate::cli::project::{Access, Project};
use crate::cli::run::Operation;
use crate::cli::shared::loading;
use crate::cli::term::{CommandResult, Exit, Terminal, signals};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The resource instance, whose block must exist
    address: String,
    /// The object's id, as its provider spells it
    id: String,
    #[command(flatten)]
    engine: EngineFlags,
    #[arg(long, hide = true)]
    config: Option<PathBuf>,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let canonical = |path: &Path| project.path(path).canonicalize().ok();
    if let Some(config) = &arguments.config
        && canonical(config) != canonical(Path::new("."))
    {
        return Err(Diagnostic::error("import -config is not supported")
            .help("Use -chdir to work in another directory, and -state for a state file elsewhere.")
            .into());
    }
    let address = parse_resource_instance(&arguments.address)?;
    Operation::run(terminal, project, &OutputFlags::default(), |operation| {
        let mut diagnostics = Diagnostics::new();
        let flags = &mut arguments.engine.clone();
        let Ok(loaded) = loading::for_walk(terminal, project, flags, &mut diagnostics) else {
            return Err(diagnostics.into());
        };
        operation.outputs.report(diagnostics);
        operation
            .outputs
            .send(|outputs| outputs.limit(LogScope::Import));
        operation.stop_on_signals()?;
        let lock = operation.lock_state(&flags.state, Access::Edit("import"), &loaded)?;
        let context = operation.engine_context(flags, &loaded, &lock);
        let mut diagnostics = Diagnostics::new();
        let imported = engine::import(
            &context,
            &lock.session.state(),
            &loaded.inputs,
            &address,
            &arguments.id,
            &mut diagnostics,
        );
        signals::wait_if_exiting();
        let Ok(state) = imported else {
            return Err(diagnostics.into());
        };
        operation.outputs.report(diagnostics);
        lock.session.persist(&state)?;
        operation.outputs.print(format!(
            "\nImport successful!\n\nRun `planwalk plan` to see how {} differs from its block.\n",
            escape(&address.to_string())
        ));
        lock.release()?;
        Ok(Exit::Success)
    })
}
