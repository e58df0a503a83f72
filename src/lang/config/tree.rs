//! The tree of modules that a root module calls.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Constraint, Module, ModuleCall, Origin, ProviderBlock, Resource, Snapshot};
use crate::addr::{self, ConfigResource, LocalProviderConfig, ModulePath, ProviderConfig};

#[derive(Clone, Debug)]
pub struct Config {
    /// Always holds the root. A module sorts before those it calls.
    pub modules: BTreeMap<ModulePath, Arc<ModuleNode>>,
    /// Every provider configuration that is declared or used, and where it is declared. One with
    /// no block is an implied empty configuration in the root.
    pub provider_configs: BTreeMap<ProviderConfig, Option<Arc<ProviderBlock>>>,
    /// All that is needed to load this configuration again, for a saved plan.
    pub snapshot: Arc<Snapshot>,
}

/// A module in its place in the tree. Dereferences to its declarations.
#[derive(Clone, Debug)]
pub struct ModuleNode {
    pub path: ModulePath,
    /// `path.module`: relative to the working directory, and `.` for that itself.
    pub dir: PathBuf,
    pub module: Arc<Module>,
    /// The block in the parent that calls it; `None` for the root, like `origin`.
    pub call: Option<Arc<ModuleCall>>,
    pub origin: Option<Origin>,
    /// The installed version of a registry module.
    pub version: Option<String>,
    /// What each configuration that the module mentions means, after inheritance and passing.
    pub providers: BTreeMap<LocalProviderConfig, ProviderConfig>,
}

impl std::ops::Deref for ModuleNode {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl ModuleNode {
    /// The configuration that one of this module's own resources uses.
    pub fn provider_config(&self, resource: &Resource) -> &ProviderConfig {
        &self.providers[&resource.provider]
    }

    /// The providers that this module needs, implied ones too, with its constraints on each.
    pub fn requirements(&self) -> BTreeMap<addr::Provider, Vec<Constraint>> {
        let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, provider) in &self.provider_names {
            let required = self.required_providers.get(name);
            let blocks = self.provider_blocks.values();
            let in_blocks = blocks
                .filter(|block| block.addr.name == *name)
                .filter_map(|block| block.version.clone());
            let in_required = required.and_then(|required| required.version.clone());
            all.entry(provider.clone())
                .or_default()
                .extend(in_required.into_iter().chain(in_blocks));
        }
        all
    }
}

impl Config {
    pub fn root(&self) -> &Arc<ModuleNode> {
        &self.modules[&ModulePath::root()]
    }

    pub fn module(&self, path: &ModulePath) -> Option<&Arc<ModuleNode>> {
        self.modules.get(path)
    }

    pub fn resource(&self, addr: &ConfigResource) -> Option<&Arc<Resource>> {
        self.module(&addr.module)?.resources.get(&addr.local)
    }

    /// [`ModuleNode::requirements`] of the whole tree. The built-in provider is listed if it is used.
    pub fn requirements(&self) -> BTreeMap<addr::Provider, Vec<Constraint>> {
        let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (provider, constraints) in self.modules.values().flat_map(|node| node.requirements()) {
            all.entry(provider).or_default().extend(constraints);
        }
        all
    }
}
