//! Where moved instances are stored, for those who judge a plan.

use std::collections::BTreeMap;

use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::State;

use super::routing;

/// The stored address of each instance that `config` moves, by its new address. The changes of a
/// destroy plan do not have it, as in Terraform.
pub fn previous_addresses(
    config: &Config,
    stored: &State,
) -> BTreeMap<ResourceInstance, ResourceInstance> {
    // Planning makes the same moves, and reports what is wrong with them.
    let moves = routing::apply(config, &mut stored.clone(), &mut Diagnostics::new());
    moves
        .into_iter()
        .map(|(address, origin)| (address, origin.address))
        .collect()
}
