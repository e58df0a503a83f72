//! What is known to exist: the snapshot model, Terraform's format 4, and the write-ahead journal.
//!
//! `backend` decides where a snapshot and its journal live.

mod checks;
mod doubt_rules;
mod doubts;
mod edit;
mod format;
pub mod journal;
mod model;
mod object;
pub mod record;
mod recorder;

pub use checks::{CheckKind, CheckResult, CheckStatus, CheckedObject};
pub use doubts::{Doubt, Doubts, Evidence, Operation, UnfinishedApply};
pub use edit::StateEdit;
pub use format::{TERRAFORM_VERSION, decode, encode, encode_compact};
pub use model::{Instance, Output, ResourceState, State};
pub(crate) use object::UnknownFields;
pub use object::{Attributes, Json, Object, Status};
pub use record::{ApplyCounts, ApplyEnd, ApplyRecord, PastApply};
pub use recorder::{Discard, ExpectedCalls, Recorder};
