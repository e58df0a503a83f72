//! `state rm`, `state replace-provider`, `taint` and `untaint`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::flags::StateArgs;
use super::inspect::{instances_in, not_in_state};
use super::open::{Access, no_state, open_and_warn};
use super::{confirm, printable};
use crate::cli::{Exit, Invocation, Outcome, print, println, setup};
use planwalk_lang::addr::{Mode, Provider, Target};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{State, Status};
use planwalk_lang::syntax::address;
use planwalk_remote::backend::StateSession;

#[derive(clap::Args)]
pub struct RemoveArgs {
    /// Modules, resources or instances
    #[arg(required = true)]
    addresses: Vec<String>,
    /// Only say what would be forgotten
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    state: StateArgs,
}

#[derive(clap::Args)]
pub struct ReplaceProviderArgs {
    /// A provider's source, such as hashicorp/aws
    from: String,
    to: String,
    /// Do not ask first
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    state: StateArgs,
}

#[derive(clap::Args)]
pub struct TaintArgs {
    address: String,
    /// Succeed even if the state has no such instance
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    state: StateArgs,
}

/// Locks a state that must exist, and gives a copy of it to change.
pub fn begin(
    invocation: &Invocation,
    args: &StateArgs,
    operation: &'static str,
) -> Result<(StateSession, State), Diagnostics> {
    let session = open_and_warn(invocation, args, Access::Edit(operation))?;
    if !session.exists() {
        return Err(no_state(&session).into());
    }
    let state = State::clone(&session.state());
    Ok((session, state))
}

pub fn commit(session: &StateSession, state: &State) -> Result<(), Diagnostic> {
    session.persist(state)?;
    session.close()
}

pub fn remove(args: RemoveArgs, invocation: &Invocation) -> Outcome {
    let targets = args
        .addresses
        .iter()
        .map(|text| address::parse_target(text))
        .collect::<Result<Vec<_>, _>>()?;
    let (session, mut state) = begin(invocation, &args.state, "state-rm")?;
    let mut removed = BTreeSet::new();
    let mut unmatched = Diagnostics::new();
    for target in &targets {
        let found = instances_in(&state, target);
        if found.is_empty() {
            unmatched.push(not_in_state(&state, target));
        }
        removed.extend(found);
    }
    if removed.is_empty() && !args.dry_run {
        return Err(unmatched);
    }
    let as_warning = |error: Diagnostic| Diagnostic::warning(error.summary).maybe_help(error.help);
    invocation.report(&unmatched.into_iter().map(as_warning).collect::<Vec<_>>());
    let lines = |verb| {
        removed
            .iter()
            .map(|address| format!("{verb} {}\n", printable(&address.to_string())))
            .collect::<String>()
    };
    if args.dry_run {
        print(lines("Would remove"));
        session.close()?;
        return Ok(Exit::SUCCESS);
    }
    for address in &removed {
        state.remove_instance(address);
    }
    commit(&session, &state)?;
    print(lines("Removed"));
    println(format!(
        "Successfully removed {} resource instance(s).",
        removed.len()
    ));
    Ok(Exit::SUCCESS)
}

pub fn replace_provider(args: ReplaceProviderArgs, invocation: &Invocation) -> Outcome {
    let rule = setup::host_rule(invocation);
    let from = [Provider::TERRAFORM_HOST, Provider::OPENTOFU_HOST]
        .map(|host| parse_provider(&args.from, |_, _| host));
    let from = from.into_iter().collect::<Result<Vec<_>, _>>()?;
    let to = parse_provider(&args.to, |namespace, name| rule.host(namespace, name))?;
    let (session, mut state) = begin(invocation, &args.state, "state-replace-provider")?;
    let mut changed = Vec::new();
    for (address, resource) in &mut state.resources {
        if from.contains(&resource.provider.provider) {
            resource.provider.provider = to.clone();
            changed.push(format!("  {}\n", printable(&address.to_string())));
        }
    }
    if changed.is_empty() {
        println(format!("No resource uses the provider {}.", args.from));
        session.close()?;
        return Ok(Exit::SUCCESS);
    }
    print(format!(
        "These resources pass from {} to {to}:\n{}",
        args.from,
        changed.concat()
    ));
    if !args.auto_approve && confirm("Replace their provider?") != Some(true) {
        return Err(Diagnostic::error("The provider was not replaced")
            .help("Answer yes, or add -auto-approve.")
            .into());
    }
    commit(&session, &state)?;
    println(format!(
        "Successfully replaced the provider of {} resource(s).",
        changed.len()
    ));
    Ok(Exit::SUCCESS)
}

/// Unlike a source in a configuration, this may have the `-` namespace of very old states.
fn parse_provider(
    text: &str,
    host: impl Fn(&str, &str) -> &'static str,
) -> Result<Provider, Diagnostic> {
    let full = match text.split('/').collect::<Vec<_>>()[..] {
        [name] => format!("{}/hashicorp/{name}", host("hashicorp", name)),
        [namespace, name] => format!("{}/{text}", host(namespace, name)),
        _ => text.to_owned(),
    };
    full.parse().map_err(|_| {
        Diagnostic::error(format!("Invalid provider source {text:?}"))
            .help("Write it as NAMESPACE/TYPE or HOST/NAMESPACE/TYPE.")
    })
}

pub fn taint(args: TaintArgs, invocation: &Invocation) -> Outcome {
    set_status(args, invocation, "taint", Status::Tainted)
}

pub fn untaint(args: TaintArgs, invocation: &Invocation) -> Outcome {
    set_status(args, invocation, "untaint", Status::Ready)
}

fn set_status(
    args: TaintArgs,
    invocation: &Invocation,
    operation: &'static str,
    status: Status,
) -> Outcome {
    let address = address::parse_resource_instance(&args.address)?;
    if address.mode() != Mode::Managed {
        return Err(Diagnostic::error(format!("Cannot {operation} {address}"))
            .detail("Only managed resources are ever replaced.")
            .into());
    }
    let session = open_and_warn(invocation, &args.state, Access::Edit(operation))?;
    let mut state = State::clone(&session.state());
    let Some(object) = state.current(&address) else {
        let missing = not_in_state(&state, &Target::Instance(address));
        if !args.allow_missing {
            return Err(missing.into());
        }
        invocation.report(&[Diagnostic::warning(missing.summary)]);
        session.close()?;
        return Ok(Exit::SUCCESS);
    };
    if status == Status::Ready && !object.is_tainted() {
        return Err(Diagnostic::error(format!("{address} is not tainted")).into());
    }
    state.edit_instance(&address, |instance| {
        if let Some(object) = &mut instance.current {
            Arc::make_mut(object).status = status;
        }
    });
    commit(&session, &state)?;
    println(match status {
        Status::Tainted => format!("{address} is marked as tainted: the next apply replaces it."),
        Status::Ready => format!("{address} is no longer tainted."),
    });
    Ok(Exit::SUCCESS)
}
