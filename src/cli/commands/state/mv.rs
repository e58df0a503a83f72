//! `state mv`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::edit::{begin, commit};
use super::flags::StateArgs;
use super::inspect::{instances_in, not_in_state};
use super::open::{Access, local_file, open_store};
use super::printable;
use crate::cli::{Exit, Invocation, Outcome, println};
use planwalk_lang::addr::{ConfigResource, InstanceKey, ModuleInstance, ResourceInstance, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::syntax::address;

#[derive(clap::Args)]
#[command(mut_arg("state_out", |arg| arg.help("Move it out of the state and into this state file")))]
pub struct Args {
    source: String,
    destination: String,
    /// Only say what would be moved
    #[arg(long)]
    dry_run: bool,
    /// Keep the previous content of the -state-out file here
    #[arg(long, value_name = "PATH")]
    backup_out: Option<PathBuf>,
    #[command(flatten)]
    state: StateArgs,
}

type Moves = Vec<(ResourceInstance, ResourceInstance)>;

pub fn run(mut args: Args, invocation: &Invocation) -> Outcome {
    let (from, to) = (
        address::parse_target(&args.source)?,
        address::parse_target(&args.destination)?,
    );
    let other_file = args.state.state_out.take();
    let (session, mut source) = begin(invocation, &args.state, "state-mv")?;
    let canonical = |path: &std::path::Path| path.canonicalize().ok();
    let other_file = other_file.filter(|path| {
        canonical(path).is_none_or(|path| Some(path) != canonical(session.location().as_ref()))
    });
    let other = other_file
        .map(|path| {
            let access = Access::Edit("state-mv");
            let file = local_file(
                invocation,
                &path,
                &StateArgs {
                    backup: args.backup_out,
                    ..StateArgs::default()
                },
                access,
            );
            open_store(
                invocation,
                Box::new(file),
                session.workspace(),
                access,
                args.state.locking,
            )
        })
        .transpose()?;

    let moves = pair_up(&source, &from, &to)?;
    check_vacant(
        &other.as_ref().unwrap_or(&session).state(),
        &from,
        &to,
        &moves,
    )?;
    if args.dry_run {
        for (old, new) in &moves {
            println(printable(&format!("Would move {old} to {new}")));
        }
        session.close()?;
        return Ok(Exit::SUCCESS);
    }

    let before = session.state();
    for (old, _) in &moves {
        source.remove_instance(old);
    }
    match other {
        // The destination goes first: a crash between the two leaves a duplicate and not a loss.
        Some(other) => {
            let mut destination = State::clone(&other.state());
            arrive(&mut destination, &before, &moves);
            commit(&other, &destination)?;
        }
        None => arrive(&mut source, &before, &moves),
    }
    commit(&session, &source)?;
    println(printable(&format!("Moved {from} to {to}.")));
    println(format!(
        "Successfully moved {} resource instance(s).",
        moves.len()
    ));
    Ok(Exit::SUCCESS)
}

fn pair_up(state: &State, from: &Target, to: &Target) -> Result<Moves, Diagnostic> {
    let found = instances_in(state, from);
    if found.is_empty() {
        return Err(not_in_state(state, from));
    }
    let invalid =
        |reason: &str| Diagnostic::error(format!("Cannot move {from} to {to}")).detail(reason);
    if let (Some(old), Some(new)) = (from.resource(), to.resource())
        && (old.local.mode, &old.local.type_name) != (new.local.mode, &new.local.type_name)
    {
        return Err(invalid("An object keeps its resource type and mode."));
    }
    let new_address = |old: &ResourceInstance| match (from, to) {
        (Target::Module(from), Target::Module(to)) => {
            let module = rebase(old.module(), from, to)
                .ok_or_else(|| invalid("That module call has several instances: name one."))?;
            Ok(old
                .resource
                .local
                .in_instance(&module)
                .instance(old.key.clone()))
        }
        (Target::Module(_), _) | (_, Target::Module(_)) => Err(invalid(
            "A module moves to a module, and a resource to a resource.",
        )),
        (Target::Resource(_), Target::Resource(new)) => Ok(new.instance(old.key.clone())),
        (Target::Resource(_), Target::Instance(_)) if !old.key.is_none() => {
            Err(invalid("That resource has keyed instances: name one."))
        }
        (_, Target::Instance(new)) => Ok(new.clone()),
        (Target::Instance(_), Target::Resource(new)) => Ok(new.instance(InstanceKey::None)),
    };
    found
        .into_iter()
        .map(|old| new_address(&old).map(|new| (old, new)))
        .collect()
}

/// `module`, which lies in `from`, at the same place in `to`. A whole call keeps its keys.
fn rebase(
    module: &ModuleInstance,
    from: &ModuleInstance,
    to: &ModuleInstance,
) -> Option<ModuleInstance> {
    let (own, inner) = module.steps().split_at(from.steps().len());
    let mut steps = to.steps().to_vec();
    if own != from.steps() {
        let last = steps.last_mut().filter(|last| last.key.is_none())?;
        last.key = own.last()?.key.clone();
    }
    Some(steps.into_iter().chain(inner.iter().cloned()).collect())
}

fn check_vacant(
    destination: &State,
    from: &Target,
    to: &Target,
    moves: &Moves,
) -> Result<(), Diagnostic> {
    let merges = match (from, to) {
        (Target::Resource(_), Target::Resource(new)) => destination.resources.contains_key(new),
        (_, Target::Module(new)) => destination
            .resources
            .keys()
            .any(|resource| resource.module == *new),
        _ => false,
    };
    if merges
        || moves
            .iter()
            .any(|(_, new)| destination.instance(new).is_some())
    {
        return Err(Diagnostic::error(format!("Cannot move {from} to {to}"))
            .detail("The state already has something at that address."));
    }
    Ok(())
}

fn arrive(destination: &mut State, before: &State, moves: &Moves) {
    for (old, new) in moves {
        let resource = &before.resources[&old.resource];
        let arrived = destination
            .resources
            .entry(new.resource.clone())
            .or_insert_with(|| planwalk_lang::state::ResourceState {
                provider: resource.provider.clone(),
                instances: Default::default(),
                unknown: resource.unknown.clone(),
            });
        arrived
            .instances
            .insert(new.key.clone(), resource.instances[&old.key].clone());
    }
    // As in Terraform, a list that names a moved resource is dropped whole; the next apply rebuilds it.
    let moved: BTreeSet<ConfigResource> =
        moves.iter().map(|(old, _)| old.resource.config()).collect();
    let instances = destination
        .resources
        .values_mut()
        .flat_map(|resource| resource.instances.values_mut());
    for object in instances.filter_map(|instance| instance.current.as_mut()) {
        if object
            .dependencies
            .iter()
            .any(|dependency| moved.contains(dependency))
        {
            Arc::make_mut(object).dependencies = Arc::new([]);
        }
    }
}
