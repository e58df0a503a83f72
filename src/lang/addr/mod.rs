//! Addresses. A declaration and an instance of it are different types:
//!
//! | Type | Example |
//! |---|---|
//! | [`ModulePath`] | `module.net` |
//! | [`ModuleInstance`] | `module.net["eu"]` |
//! | [`LocalResource`] | `aws_vpc.main`, inside some module |
//! | [`ConfigResource`] | `module.net.aws_vpc.main` |
//! | [`Resource`] | `module.net["eu"].aws_vpc.main` |
//! | [`ResourceInstance`] | `module.net["eu"].aws_vpc.main[0]` |
//! | [`Object`] | an instance's current object, or one of its deposed ones |
//!
//! All are cheap to clone, sort as Terraform lists them, and print as it prints them. `FromStr`
//! reads that printed form, as states and plans hold it; what people type goes through `syntax`.

mod key;
mod module;
mod parse;
mod provider;
mod reference;
mod resource;
mod target;

pub use key::{DeposedKey, InstanceKey};
pub use module::{ModuleInstance, ModulePath, ModuleStep};
pub use parse::ParseError;
pub use provider::{LocalProviderConfig, Provider, ProviderConfig};
pub use reference::Reference;
pub use resource::{ConfigResource, LocalResource, Mode, Object, Resource, ResourceInstance};
pub use target::Target;

/// An identifier, shared rather than copied.
pub type Name = std::sync::Arc<str>;

#[cfg(test)]
mod tests;
