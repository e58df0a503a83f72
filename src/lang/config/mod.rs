//! Configuration files read into a tree of modules, with every check that needs no schema and no
//! graph. Expressions stay unevaluated, except those that the language requires to be constant.

mod calls;
mod constants;
mod declarations;
pub mod decode;
pub mod files;
mod inputs;
mod installed;
mod load;
mod loader;
mod locator;
mod manifest;
mod module;
pub mod module_source;
mod package;
mod root;
mod shared_modules;
mod snapshot;
mod tree;
mod version;
mod wiring;

pub use declarations::*;
pub use inputs::{
    InputArgument, InputOrigin, InputValue, InputValues, RawInputs, automatic_files, report_missing,
};
pub use installed::{Installed, join_lexically};
pub use load::{
    LoadOptions, load, load_cached, load_for_test, load_module, load_module_from, load_snapshot,
    load_snapshot_with_warnings,
};
pub use locator::{HostRule, Located, Locator, ModuleRequest};
pub use manifest::{Manifest, ManifestRecord};
pub use module::Module;
pub use package::ProviderPackage;
pub use shared_modules::SharedModules;
pub use snapshot::{Snapshot, SnapshotModule};
pub use tree::{Config, ModuleNode};
pub use version::{LANGUAGE_VERSION, Operator, VersionConstraints};

#[cfg(test)]
mod tests;
