//! `state mv`

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use planwalk_lang::addr::{ConfigResource, InstanceKey, ModuleInstance, ResourceInstance, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::syntax::address;

use crate::cli::flags::StateFlags;
use crate::cli::project::{Access, Project};
use crate::cli::shared::state_access::{StateEditor, commit, existing_state};
use crate::cli::shared::state_addresses::{instances_in, not_in_state};
use crate::cli::term::{CommandResult, Exit, Terminal, println};

#[derive(clap::Args)]
#[command(mut_arg("state_out", |arg| arg.help("Move it out of the state and into this state file")))]
pub(crate) struct Arguments {
    source: String,
    destination: String,
    /// Only say what would be moved
    #[arg(long)]
    dry_run: bool,
    /// Keep the previous content of the -state-out file here
    #[arg(long, value_name = "PATH")]
    backup_out: Option<PathBuf>,
    #[command(flatten)]
    state: StateFlags,
}

const ACCESS: Access = Access::StateCommand("state-mv");

type Moves = Vec<(ResourceInstance, ResourceInstance)>;

pub(crate) fn run(
    mut arguments: Arguments,
    terminal: &Terminal,
    project: &Project,
) -> CommandResult {
    let editor = StateEditor::new(terminal, project)?;
    let from = address::parse_target(&arguments.source)?;
    let to = address::parse_target(&arguments.destination)?;
    let other_file = arguments.state.state_out.take();
    let session = editor.open(&arguments.state, ACCESS)?;
    let mut source = State::clone(&*existing_state(&session)?);
    let other = match other_file {
        Some(path) if !is_same_file(project, &path, session.location().as_ref()) => {
            let flags = StateFlags {
                backup: arguments.backup_out,
                ..StateFlags::default()
            };
            let store = project.local_store(&path, &flags, ACCESS);
            Some(editor.open_store(store, session.workspace(), ACCESS, arguments.state.locking)?)
        }
        _ => None,
    };

    let moves = pair_up(&source, &from, &to)?;
    check_vacant(
        &other.as_ref().unwrap_or(&session).state(),
        &from,
        &to,
        &moves,
    )?;
    if arguments.dry_run {
        println(format!("Would move {}", quoted(&from, &to)));
        if let Some(other) = other {
            other.close()?;
        }
        session.close()?;
        return Ok(Exit::Success);
    }

    let before = session.state();
    for (old, _) in &moves {
        source.remove_instance(old);
    }
    match other {
        // The destination goes first: a crash between the two leaves a duplicate and not a loss.
        Some(other) => {
            let mut destination = State::clone(&other.state());
            insert_moved(&mut destination, &before, &moves);
            hand_over_doubts(&mut source, &mut destination, &moves);
            commit(&other, &destination)?;
        }
        None => {
            insert_moved(&mut source, &before, &moves);
            source.move_doubts(moves.iter().map(|(old, new)| (old, new)));
        }
    }
    commit(&session, &source)?;
    println(format!("Move {}", quoted(&from, &to)));
    // Terraform counts what was named, however many instances that has.
    println("Successfully moved 1 object(s).");
    Ok(Exit::Success)
}

fn quoted(from: &Target, to: &Target) -> String {
    format!("{:?} to {:?}", from.to_string(), to.to_string())
}

fn hand_over_doubts(source: &mut State, destination: &mut State, moves: &Moves) {
    let new_addresses: BTreeMap<_, _> = moves.iter().map(|(old, new)| (old, new)).collect();
    let doubts = source
        .doubts
        .dismiss(|doubt| new_addresses.contains_key(&doubt.address.instance));
    for mut doubt in doubts {
        doubt.address.instance = new_addresses[&doubt.address.instance].clone();
        destination.doubts.insert(doubt);
    }
}

fn is_same_file(project: &Project, a: &Path, b: &Path) -> bool {
    match (
        project.path(a).canonicalize(),
        project.path(b).canonicalize(),
    ) {
        (Ok(a), Ok(b)) => a == b,
        _ => false,
    }
}

/// Each instance that moves, with its new address.
fn pair_up(state: &State, from: &Target, to: &Target) -> Result<Moves, Diagnostic> {
    let instances = instances_in(state, from);
    if instances.is_empty() {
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
    instances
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

fn insert_moved(destination: &mut State, before: &State, moves: &Moves) {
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
