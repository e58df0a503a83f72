//! Finding the `removed` block for a resource.

use planwalk_lang::addr::{ModulePath, Resource};
use planwalk_lang::config::{Config, Removed, RemovedTarget};

/// The `removed` block that covers a resource, and the module that holds it. The nearest one wins.
pub(crate) fn removal<'a>(
    config: &'a Config,
    resource: &Resource,
) -> Option<(&'a ModulePath, &'a Removed)> {
    let resource = &resource.config();
    let holders = std::iter::successors(Some(resource.module.clone()), ModulePath::parent)
        .filter_map(|path| config.module(&path));
    let covering = holders.flat_map(|holder| {
        let relative = &resource.module.names()[holder.path.names().len()..];
        holder.removed.iter().filter_map(move |removed| {
            let depth = match &removed.from {
                RemovedTarget::Resource(from)
                    if from.local == resource.local && from.module.names() == relative =>
                {
                    usize::MAX
                }
                RemovedTarget::Module(from) if relative.starts_with(from.names()) => {
                    holder.path.names().len() + from.names().len()
                }
                _ => return None,
            };
            Some((depth, &holder.path, &**removed))
        })
    });
    covering
        .max_by_key(|(depth, ..)| *depth)
        .map(|(_, holder, removed)| (holder, removed))
}
