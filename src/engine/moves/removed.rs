//! What the `removed` blocks say of a resource.

use rustc_hash::FxHashMap;

use planwalk_lang::addr::{ConfigResource, ModulePath, Resource};
use planwalk_lang::config::{Config, Removed, RemovedTarget};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

/// The blocks by the address that they name. An outer module's come first, and those of one
/// module are in the order in which they are written.
#[derive(Default)]
pub(crate) struct Removals<'a> {
    of_resources: FxHashMap<ConfigResource, Vec<Removal<'a>>>,
    of_modules: FxHashMap<ModulePath, Vec<Removal<'a>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Removal<'a> {
    /// The module in which the block is written.
    pub holder: &'a ModulePath,
    pub block: &'a Removed,
}

impl<'a> Removals<'a> {
    pub(crate) fn new(config: &'a Config) -> Self {
        let mut removals = Self::default();
        for module in config.modules.values() {
            let holder = &module.path;
            let absolute = |relative: &ModulePath| -> ModulePath {
                (holder.names().iter().chain(relative.names()).cloned()).collect()
            };
            for block in &module.removed {
                let same_address = match &block.from {
                    RemovedTarget::Module(path) => {
                        removals.of_modules.entry(absolute(path)).or_default()
                    }
                    RemovedTarget::Resource(from) => {
                        let address = from.local.in_module(&absolute(&from.module));
                        removals.of_resources.entry(address).or_default()
                    }
                };
                same_address.push(Removal { holder, block });
            }
        }
        removals
    }

    /// Whether some block is for this resource, or for a module around it.
    pub(crate) fn names(&self, resource: &Resource) -> bool {
        self.covering(resource).next().is_some()
    }

    /// A resource is forgotten if the first block for its own address says so, or the first for
    /// any module around it.
    pub(crate) fn forgets(&self, resource: &Resource) -> bool {
        if self.of_resources.is_empty() && self.of_modules.is_empty() {
            return false;
        }
        (self.covering(resource)).any(|same_address| !same_address[0].block.destroy)
    }

    fn covering(&self, resource: &Resource) -> impl Iterator<Item = &Vec<Removal<'a>>> {
        let resource = resource.config();
        let own = self.of_resources.get(&resource);
        let modules = std::iter::successors(Some(resource.module), ModulePath::parent);
        let around = modules.filter_map(|module| self.of_modules.get(&module));
        own.into_iter().chain(around)
    }

    /// The blocks for exactly this address, which is given from the root.
    pub(crate) fn naming(&self, target: &RemovedTarget) -> &[Removal<'a>] {
        let blocks = match target {
            RemovedTarget::Module(path) => self.of_modules.get(path),
            RemovedTarget::Resource(resource) => self.of_resources.get(resource),
        };
        blocks.map_or(&[], Vec::as_slice)
    }

    /// The block whose provisioners run. As in Terraform, it is the last of the outermost module.
    pub(crate) fn for_provisioners(&self, resource: &ConfigResource) -> Option<Removal<'a>> {
        let same_address = self.of_resources.get(resource)?;
        let outermost = same_address[0].holder;
        (same_address.iter().copied()).rfind(|removal| removal.holder == outermost)
    }

    /// Warns of each block that asks to keep objects, where an earlier one destroys them.
    pub(crate) fn check_agreement(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        for same_address in self.of_resources.values().chain(self.of_modules.values()) {
            let first = same_address[0].block;
            for later in &same_address[1..] {
                if first.destroy && !later.block.destroy {
                    diagnostics.push(
                        Diagnostic::warning("Removed block is overruled")
                            .detail(
                                "This block sets destroy = false, but another one names the same \
                                 address without it, and that one decides.",
                            )
                            .help("To keep the objects, delete the other block.")
                            .at(later.block.span)
                            .label(first.span, "the block that decides"),
                    );
                }
            }
        }
        diagnostics
    }
}
