//! Which secret maps may have their keys named.

use planwalk_lang::schema::Block;
use planwalk_lang::value::{Path, Value};

/// The maps that are secret only because the schema says so, and whose keys the configuration
/// gives in the open. The keys of one that the provider fills in may come from a secret.
pub(super) fn find(schema: &Block, config: &Value) -> Vec<Path> {
    let mut paths = schema.sensitive_paths(config);
    paths.retain(|path| {
        let mut value = config;
        for step in path.steps() {
            match value.get_step(step) {
                Some(inner) if !inner.is_marked() => value = inner,
                _ => return false,
            }
        }
        value.entries().is_some()
    });
    paths
}
