//! The fewest arguments for an imported object, before they are written.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Level;
use super::arguments::Arguments;
use super::write::{Substitute, Unset, Writer};
use planwalk_lang::addr::{LocalProviderConfig, ResourceInstance};
use planwalk_lang::schema::ResourceSchema;

pub(crate) struct MinimalBlock {
    pub address: ResourceInstance,
    /// As the `import` block names it.
    pub provider: Option<LocalProviderConfig>,
    pub schema: Arc<ResourceSchema>,
    pub arguments: Arguments,
}

impl MinimalBlock {
    /// A sensitive argument for which `substitute` has nothing is written as null.
    pub(crate) fn block(&self, substitute: &mut Substitute) -> String {
        let provider = self.provider.as_ref();
        let mut writer = Writer::new(&self.address, provider, Unset::LeftOut, substitute);
        writer.body(&self.schema.block, &self.arguments.values, Level::Resource);
        writer.finish(&self.arguments.ignored)
    }

    /// The block, unless the object has a secret that it must take or ignore.
    pub(crate) fn block_without_secrets(&self) -> Option<String> {
        let mut has_secret = !self.arguments.ignored.is_empty();
        let block = self.block(&mut |argument, _| {
            has_secret |= argument.is_sensitive;
            None
        });
        (!has_secret).then_some(block)
    }
}

/// Where a plan leaves the blocks that it works out.
#[derive(Default)]
pub struct MinimalBlocks(Mutex<BTreeMap<ResourceInstance, MinimalBlock>>);

impl MinimalBlocks {
    pub(crate) fn insert(&self, draft: MinimalBlock) {
        self.0.lock().insert(draft.address.clone(), draft);
    }

    /// In address order.
    pub(crate) fn take(&self) -> Vec<MinimalBlock> {
        std::mem::take(&mut *self.0.lock()).into_values().collect()
    }
}
