//! What functions may know about the run that calls them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Validate,
    Plan,
    Apply,
    Console,
}

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// The directory that relative paths start from.
    pub base_dir: PathBuf,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    pub phase: Phase,
    /// The result of `plantimestamp()`, in RFC 3339 form; unknown while absent.
    pub plan_timestamp: Option<String>,
    pub results: Arc<ResultRecord>,
}

/// Digests of what calls that read the outside world returned. A plan stores them, and its apply
/// starts from them, so that a file edited in between is an error and not an unreviewed change.
#[derive(Debug, Default)]
pub struct ResultRecord {
    digests: Mutex<BTreeMap<String, String>>,
}

impl ResultRecord {
    pub fn from_digests(digests: BTreeMap<String, String>) -> ResultRecord {
        ResultRecord {
            digests: Mutex::new(digests),
        }
    }

    /// Digest of a call → digest of its result.
    pub fn digests(&self) -> BTreeMap<String, String> {
        self.digests.lock().clone()
    }
}
