//! Finding what an address on the command line names in a state.

use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::Diagnostic;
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
        let instances = state.instances_in(&target);
        if instances.is_empty() {
            return Err(state.not_found(&target));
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
