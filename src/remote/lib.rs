//! Everything that planwalk reaches over a network: backends, registries and SSH hosts.
//!
//! All cloud, TLS, SSH and PGP dependencies are here, so that the engine builds without them. This
//! crate is a part of planwalk, and its interface may change in any release.

mod aws;
pub mod backend;
mod causes;
mod http;
pub mod install;
pub mod pinned_tls;
mod project_path;
pub mod provisioner;
mod temporary;
#[cfg(test)]
mod test_support;
pub mod traces;
