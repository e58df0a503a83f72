//! Finding what an address on the command line names in a state.

use planwalk_lang::addr::{ResourceInstance, Target};
use planwalk_lang::diag::{Diagnostic, did_you_mean};
use planwalk_lang::state::State;
use planwalk_lang::syntax::address::parse_target;

use crate::cli::flags::InstanceFilter;

/// The instances that pass a filter. An address that names none is an error.
pub(crate) fn filtered(
    state: &State,
    filter: &InstanceFilter,
) -> Result<Vec<ResourceInstance>, Diagnostic> {
    let mut listed = Vec::new();
    for text in &filter.addresses {
        let target = parse_target(text)?;
        let instances = instances_in(state, &target);
        if instances.is_empty() {
            return Err(not_in_state(state, &target));
        }
        listed.extend(instances);
    }
    if filter.addresses.is_empty() {
        listed.extend(state.instances().map(|(address, _)| address));
    }
    if filter.id.is_some() {
        listed.retain(|address| state.current(address).and_then(|object| object.id()) == filter.id);
    }
    Ok(listed)
}

pub(crate) fn instances_in(state: &State, target: &Target) -> Vec<ResourceInstance> {
    match target {
        Target::Instance(address) if state.instance(address).is_some() => vec![address.clone()],
        Target::Instance(_) => Vec::new(),
        Target::Resource(resource) => {
            let Some(stored) = state.resources.get(resource) else {
                return Vec::new();
            };
            stored
                .instances
                .keys()
                .map(|key| resource.instance(key.clone()))
                .collect()
        }
        Target::Module(_) => state
            .instances()
            .map(|(address, _)| address)
            .filter(|address| target.contains(address))
            .collect(),
    }
}

pub(crate) fn not_in_state(state: &State, target: &Target) -> Diagnostic {
    let sibling = target.resource().and_then(|resource| {
        let key = state.resources.get(resource)?.instances.keys().next()?;
        Some(resource.instance(key.clone()))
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
