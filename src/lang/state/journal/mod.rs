//! The write-ahead journal: what an apply has done since the state was last stored.
//!
//! A journal is a text file. Each line is a CRC-32 in eight hexadecimal digits, a space and one
//! JSON document: first a [`Header`], then entries. `docs/state.md` lists them.

mod entry;
mod log;
mod replay;

use serde::{Deserialize, Serialize};

pub use entry::Entries;
pub use log::{Log, is_being_written};
pub use replay::{Doubts, Journal, Replay};

use super::State;

const VERSION: u64 = 1;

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

#[derive(Serialize, Deserialize)]
struct Header {
    planwalk_journal: u64,
    /// `None` if no state was stored yet.
    base: Option<Base>,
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
            checksum: crc32fast::hash(encoded),
            includes,
        }
    }
}
