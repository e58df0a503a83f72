//! Installs providers and modules into a working directory, laid out as Terraform and OpenTofu lay
//! it out, and finds them there again.

pub mod archive;
mod error;
mod files;
pub mod hash;
mod host_rule;
mod http;
mod lock;
pub mod modules;
mod parallel;
pub mod providers;
pub mod settings;
mod versions;

pub use error::Error;
pub use host_rule::HostRule;
pub use lock::{LockFile, Locked};
pub use settings::Settings;
pub use versions::Wanted;

/// Watches downloads, which run on several threads at once.
pub trait Transfers: Sync {
    /// `total` is known where the server says it.
    fn advanced(&self, name: &str, bytes: u64, total: Option<u64>);
    fn ended(&self, name: &str);
}
