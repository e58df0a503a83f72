//! What an object loses if it leaves its block before it is destroyed.

use planwalk_lang::addr::ConfigResource;
use planwalk_lang::config::{Config, When};

/// Whether the block is declared, and forbids a destroy or runs a provisioner for it.
pub(crate) fn guards_destroy(config: &Config, block: &ConfigResource) -> bool {
    config.resource(block).is_some_and(|block| {
        block.lifecycle.prevent_destroy
            || block.provisioners.iter().any(|it| it.when == When::Destroy)
    })
}
