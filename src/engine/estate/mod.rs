//! The rules that join the plans of many root modules. Each root is planned and applied by itself.

mod recheck;
mod remote_reads;
mod secrets;
mod still_used;
mod walk;

pub use recheck::{Recheck, recheck};
pub use remote_reads::{RemoteRead, planned_outputs};
pub use secrets::UpstreamSecrets;
pub use still_used::{PublishedIds, StillUsed};
pub use walk::walk_roots;
