//! `fix` and its kinds.

use clap::ArgAction;
use planwalk_engine::fix::Request;
use planwalk_engine::plan::Plan;
use planwalk_lang::addr::{ResourceInstance, Target};
use planwalk_lang::diag::{self, Diagnostic, Diagnostics};
use planwalk_lang::syntax::address::{parse_resource_instance, parse_target};

use crate::cli::flags::{EngineFlags, ModeFlags, OutputFlags, RunFlags};
use crate::cli::project::Project;
use crate::cli::run::{FixCommand, Gates, Goal, Job, Operation};
use crate::cli::shared::loading;
use crate::cli::term::{CommandResult, Terminal};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write moved blocks for destroys and creates that are one object
    Moves(Flags),
    /// Undo index shifts and swaps, which no moved block can say, in the state
    StateMoves(Flags),
    /// Keep what was changed outside, by editing the value that the plan would go back to
    Drift(Drift),
    /// Write an import block for an object that exists, in place of creating it
    #[command(alias = "import")]
    Adopt(Adopt),
    /// Write a resource block for each import block that has none
    Config(Flags),
    /// Write a removed block, so that an object is left standing and not destroyed
    Forget(Forget),
    /// Set prevent_destroy on an object's block
    Protect(One),
    /// Keep an object that the plan replaces only because it is tainted
    Untaint(One),
}

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Make the fix. Without this it is only printed, and the exit status is 2 if there is one
    #[arg(long)]
    write: bool,
    /// Keep to this resource or module and what it needs; repeatable
    #[arg(long, value_name = "ADDRESS")]
    target: Vec<String>,
    /// Leave out this resource or module and what needs it; repeatable
    #[arg(long, value_name = "ADDRESS")]
    exclude: Vec<String>,
    /// With =false, trust the state and do not read the real objects first
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    refresh: bool,
    /// Fix the part of the plan that is not deferred
    #[arg(long)]
    allow_deferral: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(clap::Args)]
pub(crate) struct Drift {
    /// Only in these modules, resources or instances
    addresses: Vec<String>,
    /// Write ignore_changes, and leave the values as they are
    #[arg(long)]
    ignore: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
pub(crate) struct Adopt {
    /// The resource instance
    address: String,
    /// The object's id, as its provider spells it. Without one, it is looked for by its name
    id: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
pub(crate) struct Forget {
    /// The module, resource or instance
    address: String,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
pub(crate) struct One {
    /// The resource instance
    address: String,
    #[command(flatten)]
    flags: Flags,
}

pub(crate) fn run(command: Command, terminal: &Terminal, project: &Project) -> CommandResult {
    let fix = |flags, request: &dyn Fn(&Plan) -> Result<Request, Diagnostic>| {
        run_with(terminal, project, flags, |command| command.run(request))
    };
    // The plan destroys an object that has moved or is tainted, and fails if its block forbids that.
    let fix_despite_prevent_destroy = |flags, request| {
        run_with(terminal, project, flags, |mut command| {
            command.options.overlook_prevent_destroy = true;
            command.run(|_| Ok(request))
        })
    };
    match command {
        Command::Moves(flags) => {
            let (chosen, new) = (Vec::new(), Vec::new());
            fix_despite_prevent_destroy(flags, Request::Moves { chosen, new })
        }
        Command::StateMoves(flags) => fix_despite_prevent_destroy(flags, Request::StateMoves),
        Command::Drift(drift) => {
            if !drift.flags.refresh {
                let error = Diagnostic::error("Flags that do not go together");
                let detail = "With -refresh=false, nothing that was changed outside is found.";
                return Err(error.detail(detail).into());
            }
            let targets = drift.addresses.iter().map(|text| parse_target(text));
            let targets = targets.collect::<Result<Vec<_>, _>>()?;
            fix(drift.flags, &|plan| {
                drift_request(plan, &targets, drift.ignore)
            })
        }
        Command::Adopt(Adopt { address, id, flags }) => {
            let instance = parse_resource_instance(&address)?;
            let id = id.unwrap_or_default();
            let request = Request::Adopt { instance, id };
            fix(flags, &|_| Ok(request.clone()))
        }
        Command::Config(flags) => run_with(terminal, project, flags, |it| it.run_config()),
        Command::Forget(Forget { address, flags }) => {
            let request = Request::ForgetAll(parse_target(&address)?);
            fix(flags, &|_| Ok(request.clone()))
        }
        Command::Protect(One { address, flags }) => {
            let named = parse_resource_instance(&address)?;
            fix(flags, &|plan| {
                Ok(Request::Protect(instance_of_block(plan, &named)))
            })
        }
        Command::Untaint(One { address, flags }) => {
            let request = Request::Untaint(parse_resource_instance(&address)?);
            fix_despite_prevent_destroy(flags, request)
        }
    }
}

fn run_with(
    terminal: &Terminal,
    project: &Project,
    flags: Flags,
    run: impl FnOnce(FixCommand) -> CommandResult,
) -> CommandResult {
    let goal = Goal::Plan {
        detailed_exitcode: true,
    };
    let run_flags = RunFlags {
        target: flags.target,
        exclude: flags.exclude,
        target_file: Vec::new(),
        exclude_file: Vec::new(),
        refresh: flags.refresh,
        deny_destroy: false,
        allow_deferral: flags.allow_deferral.then_some(true),
        engine: flags.engine,
        output: OutputFlags::default(),
    };
    let mut job = Job::new(goal, ModeFlags::default(), run_flags);
    Operation::run(terminal, project, &OutputFlags::default(), |operation| {
        operation.outputs.send(|outputs| outputs.keep_off_stdout());
        let options = job.plan_options(project)?;
        let gates = Gates::load(project, &job)?;
        let mut diagnostics = Diagnostics::new();
        let engine = &mut job.flags.engine;
        let Ok(loaded) = loading::for_walk(terminal, project, engine, &mut diagnostics) else {
            return Err(diagnostics.into());
        };
        operation.outputs.report(diagnostics);
        let command = FixCommand {
            operation,
            job: &job,
            gates,
            options,
            loaded,
            writes: flags.write,
        };
        run(command)
    })
}

fn drift_request(plan: &Plan, targets: &[Target], ignores: bool) -> Result<Request, Diagnostic> {
    let planned = || plan.changes.iter().map(|change| &change.address.instance);
    for target in targets {
        if !planned().any(|instance| target.contains(instance)) {
            let addresses: Vec<_> = planned().map(ToString::to_string).collect();
            let similar = diag::suggest(&target.to_string(), addresses.iter().map(String::as_str));
            return Err(Diagnostic::error("No such object in the plan")
                .detail(format!("The plan does not mention {target}."))
                .maybe_help(similar.map(|similar| format!("Did you mean {similar}?"))));
        }
    }
    let mut instances = Vec::new();
    if !targets.is_empty() {
        instances.extend(planned().cloned());
        instances.retain(|instance| targets.iter().any(|target| target.contains(instance)));
    }
    Ok(if ignores {
        Request::IgnoreDrift(instances)
    } else {
        Request::KeepDrift(instances)
    })
}

/// For a fix of a whole block, a resource that has `count` or `for_each` may be named without a key.
fn instance_of_block(plan: &Plan, named: &ResourceInstance) -> ResourceInstance {
    let instances = plan.changes.iter().map(|change| &change.address.instance);
    let mut siblings = instances.filter(|instance| instance.resource == named.resource);
    match siblings.next() {
        Some(first) if named.key.is_none() => first.clone(),
        _ => named.clone(),
    }
}
