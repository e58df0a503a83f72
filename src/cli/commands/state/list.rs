//! `state list`, `state show` and `state pull`.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::flags::StateArgs;
use super::open::{Access, no_state, open, open_and_warn};
use super::printable;
use crate::cli::{Exit, Invocation, Outcome, print};
use planwalk_lang::addr::{ResourceInstance, Target};
use planwalk_lang::diag::{Diagnostic, did_you_mean};
use planwalk_lang::state::{self, State};
use planwalk_lang::syntax::address;

#[derive(clap::Args)]
pub struct ListArgs {
    /// List only what lies in these modules, resources or instances
    addresses: Vec<String>,
    /// List only instances whose `id` attribute is this
    #[arg(long)]
    id: Option<String>,
    /// Read this state file
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    address: String,
    /// Read this state file
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
}

pub fn list(args: ListArgs, invocation: &Invocation) -> Outcome {
    let session = open_and_warn(invocation, &StateArgs::file(args.state), Access::Read)?;
    if !session.exists() {
        return Err(no_state(&session).into());
    }
    let state = session.state();
    let mut listed = Vec::new();
    for text in &args.addresses {
        let target = address::parse_target(text)?;
        let found = instances_in(&state, &target);
        if found.is_empty() {
            return Err(not_in_state(&state, &target).into());
        }
        listed.extend(found);
    }
    if args.addresses.is_empty() {
        listed.extend(state.instances().map(|(address, _)| address));
    }
    listed.retain(|address| {
        args.id.is_none() || state.current(address).and_then(|object| object.id()) == args.id
    });
    print(
        listed
            .iter()
            .map(|address| printable(&address.to_string()) + "\n")
            .collect::<String>(),
    );
    Ok(Exit::SUCCESS)
}

pub fn show(args: ShowArgs, invocation: &Invocation) -> Outcome {
    let address = address::parse_resource_instance(&args.address)?;
    let session = open_and_warn(invocation, &StateArgs::file(args.state), Access::Read)?;
    if !session.exists() {
        return Err(no_state(&session).into());
    }
    let state = session.state();
    let Some(instance) = state.instance(&address) else {
        return Err(not_in_state(&state, &Target::Instance(address)).into());
    };
    let mut alone = State::default();
    alone.set_instance(
        &address,
        &state.resources[&address.resource].provider,
        instance.clone(),
    );
    crate::cli::review::print_state(invocation, &alone)
}

pub fn pull(invocation: &Invocation) -> Outcome {
    let session = open(invocation, &StateArgs::default(), Access::Read)?;
    // With `> file 2>&1`, a warning would spoil the copy. The next command repeats it.
    if io::stderr().is_terminal()
        || identity(io::stdout().as_fd()) != identity(io::stderr().as_fd())
    {
        invocation.report(&session.warnings());
    }
    if session.exists() {
        print(state::encode(&session.state()));
    }
    Ok(Exit::SUCCESS)
}

fn identity(stream: BorrowedFd<'_>) -> Option<(u64, u64)> {
    let file = File::from(stream.try_clone_to_owned().ok()?)
        .metadata()
        .ok()?;
    Some((file.dev(), file.ino()))
}

pub fn instances_in(state: &State, target: &Target) -> Vec<ResourceInstance> {
    match target {
        Target::Instance(address) => state
            .instance(address)
            .map(|_| address.clone())
            .into_iter()
            .collect(),
        Target::Resource(resource) => {
            let keys = state
                .resources
                .get(resource)
                .into_iter()
                .flat_map(|found| found.instances.keys());
            keys.map(|key| resource.instance(key.clone())).collect()
        }
        Target::Module(_) => state
            .instances()
            .map(|(address, _)| address)
            .filter(|address| target.contains(address))
            .collect(),
    }
}

pub fn not_in_state(state: &State, target: &Target) -> Diagnostic {
    let sibling = target.resource().and_then(|resource| {
        Some(
            resource.instance(
                state
                    .resources
                    .get(resource)?
                    .instances
                    .keys()
                    .next()?
                    .clone(),
            ),
        )
    });
    let help = match sibling {
        Some(sibling) => format!("That resource has other instances, such as {sibling}."),
        None => did_you_mean(
            &target.to_string(),
            state.resources.keys().map(ToString::to_string),
        )
        .unwrap_or_else(|| "`planwalk state list` shows what is there.".into()),
    };
    Diagnostic::error(format!("The state has no {target}")).help(help)
}
