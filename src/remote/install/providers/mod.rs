//! Provider packages: where they are offered, checking them, and putting them in place.

mod brainpool;
mod directory;
mod installed;
mod installer;
mod network_mirror;
mod other_platforms;
mod package;
mod registry;
mod shared_downloads;
mod signature;
mod sources;

use std::collections::BTreeMap;

pub use super::platform::host_platform;
pub use installed::{InstalledProviders, find};
pub use installer::{Installer, Selection, VersionChoice};
pub use shared_downloads::SharedDownloads;
pub use sources::Sources;

use super::VersionConstraints;
use planwalk_lang::addr::Provider;

/// The providers that a directory needs, without the built-in one.
pub type Requirements = BTreeMap<Provider, VersionConstraints>;

/// The same provider on the other public registry.
pub fn registry_alias(provider: &Provider) -> Option<Provider> {
    let host = match &*provider.host {
        Provider::TERRAFORM_HOST => Provider::OPENTOFU_HOST,
        Provider::OPENTOFU_HOST => Provider::TERRAFORM_HOST,
        _ => return None,
    };
    Some(Provider {
        host: host.into(),
        ..provider.clone()
    })
}

/// One package: a version of a provider, built for a platform.
#[derive(Clone, Copy)]
struct PackageId<'a> {
    provider: &'a Provider,
    version: &'a semver::Version,
    platform: &'a str,
}
