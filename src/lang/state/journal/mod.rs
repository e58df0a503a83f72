//! The write-ahead journal: what an apply has done since the state was last stored.
//!
//! A journal is text. Each line is a CRC-32 in eight hexadecimal digits, a space and one JSON
//! document: first a header, then entries. `docs/state.md` lists them.

mod entry;
mod header;
mod log;
mod read;
mod replay;

use serde::{Deserialize, Serialize};

pub use entry::Entries;
pub use header::Header;
pub use log::{Log, is_being_written};
pub use read::Journal;
pub use replay::Replay;

use super::State;
use super::format::checksum_without_own_keys;

/// Which stored snapshot a journal continues.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Base {
    pub lineage: String,
    pub serial: u64,
}

impl Base {
    pub fn of(state: &State) -> Self {
        Base {
            lineage: state.lineage.clone(),
            serial: state.serial,
        }
    }
}

/// Announces a snapshot before it is written, so that the journal still applies if it lands.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    base: Base,
    /// Tells our snapshot from one that another tool stored under the same serial.
    checksum: u32,
    /// How many entries the snapshot already includes.
    includes: u64,
}

impl Snapshot {
    /// `encoded` is `state` as `encode` gives it.
    pub fn new(state: &State, encoded: &[u8], includes: u64) -> Self {
        Snapshot {
            base: Base::of(state),
            checksum: checksum_without_own_keys(encoded),
            includes,
        }
    }
}
