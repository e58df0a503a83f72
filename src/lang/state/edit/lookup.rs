//! Finding what an address names in a state.

use crate::addr::{ResourceInstance, Target};
use crate::diag::{Diagnostic, did_you_mean};
use crate::state::State;

impl State {
    pub fn instances_in(&self, target: &Target) -> Vec<ResourceInstance> {
        match target {
            Target::Instance(address) if self.instance(address).is_some() => vec![address.clone()],
            Target::Instance(_) => Vec::new(),
            Target::Resource(resource) => {
                let Some(stored) = self.resources.get(resource) else {
                    return Vec::new();
                };
                stored
                    .instances
                    .keys()
                    .map(|key| resource.instance(key.clone()))
                    .collect()
            }
            Target::Module(_) => self
                .instances()
                .map(|(address, _)| address)
                .filter(|address| target.contains(address))
                .collect(),
        }
    }

    /// The error for an address that names nothing here.
    pub fn not_found(&self, target: &Target) -> Diagnostic {
        let sibling = target.resource().and_then(|resource| {
            let key = self.resources.get(resource)?.instances.keys().next()?;
            Some(resource.instance(key.clone()))
        });
        let help = match sibling {
            Some(sibling) => format!("That resource has other instances, such as {sibling}."),
            None => did_you_mean(
                &target.to_string(),
                self.resources.keys().map(ToString::to_string),
            )
            .unwrap_or_else(|| "`planwalk state list` shows what is there.".into()),
        };
        Diagnostic::error(format!("The state has no {target}")).help(help)
    }
}
