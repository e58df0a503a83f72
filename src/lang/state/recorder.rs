//! How an apply tells the state what it is doing.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Object, State};
use crate::addr::{self, DeposedKey, ProviderConfig, ResourceInstance};
use crate::diag::Diagnostic;

/// A provider call that changes something outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// Receives every change that an apply makes to the state, from any thread.
///
/// `intent`, `record` and `depose` only append to a buffer. What they appended is
/// durable once a later `sync` has returned.
pub trait Recorder: Send + Sync {
    /// Starts an apply from `state`, which is the stored one after moves and refresh.
    fn begin(&self, state: &State) -> Result<(), Diagnostic>;

    /// Announces a provider call. Until `record` follows for the same object, even after `finish`,
    /// the call is in doubt and later commands say so.
    fn intent(&self, address: &addr::Object, operation: Operation);

    /// Stores an object, or removes it. Call this whenever the provider answered, even with an
    /// error that leaves the object as it was; leave it out only when the outcome is not known.
    fn record(
        &self,
        address: &addr::Object,
        provider: &ProviderConfig,
        object: Option<Arc<Object>>,
    );

    /// See [`State::depose`].
    fn depose(&self, address: &ResourceInstance, key: &DeposedKey);

    /// Waits until all that was appended is on disk; concurrent callers share one write. After an
    /// error, which every later call repeats, start no more provider calls and go on to `finish`.
    fn sync(&self) -> Result<(), Diagnostic>;

    /// Ends the apply and stores `state`, whose lineage and serial are ignored.
    fn finish(&self, state: &State) -> Result<(), Diagnostic>;
}

/// A recorder for applies whose state lives only in memory, as in `planwalk test`.
pub struct Discard;

impl Recorder for Discard {
    fn begin(&self, _: &State) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn intent(&self, _: &addr::Object, _: Operation) {}

    fn record(&self, _: &addr::Object, _: &ProviderConfig, _: Option<Arc<Object>>) {}

    fn depose(&self, _: &ResourceInstance, _: &DeposedKey) {}

    fn sync(&self) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn finish(&self, _: &State) -> Result<(), Diagnostic> {
        Ok(())
    }
}
