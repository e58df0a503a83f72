//! Which blocks and module calls `count` makes lists of. It is often only a switch, so a lone `[0]`
//! is no element of a list.

use rustc_hash::FxHashMap;

use crate::moves::parts::{self, Part};
use planwalk_lang::addr::{InstanceKey, ResourceInstance};

/// The address of a block or a module call that has `count`, without an index.
pub(super) type List = Vec<Part>;

pub(super) struct Lists {
    lengths: FxHashMap<List, i64>,
}

impl Lists {
    pub(super) fn among<'a>(addresses: impl Iterator<Item = &'a ResourceInstance>) -> Self {
        let mut lengths = FxHashMap::default();
        for address in addresses.map(parts::of) {
            for (at, part) in address.iter().enumerate() {
                if let Part::Key(InstanceKey::Int(index)) = part {
                    let length = lengths.entry(address[..at].to_vec()).or_insert(0);
                    *length = index.saturating_add(1).max(*length);
                }
            }
        }
        Self { lengths }
    }

    /// The first index that lies past all of the addresses.
    pub(super) fn length(&self, list: &[Part]) -> i64 {
        self.lengths.get(list).copied().unwrap_or(0)
    }

    /// Whether the part at a position is an index into a list.
    pub(super) fn has_index_at(&self, address: &[Part], at: usize) -> bool {
        self.length(&address[..at]) > 1
    }

    /// The indexes and `for_each` keys along an address. Objects with the same ones are taken to
    /// belong together, like a user and its password, whichever modules they are in.
    pub(super) fn keys(&self, address: &ResourceInstance) -> Vec<InstanceKey> {
        let address = parts::of(address);
        let mut keys = Vec::new();
        for (at, part) in address.iter().enumerate() {
            if let Part::Key(key) = part
                && (matches!(key, InstanceKey::Str(_)) || self.has_index_at(&address, at))
            {
                keys.push(key.clone());
            }
        }
        keys
    }
}

pub(super) fn is_index(key: &InstanceKey) -> bool {
    matches!(key, InstanceKey::Int(_))
}

/// Whether `count` gives the instance, or one of the modules around it.
pub(super) fn has_index(address: &ResourceInstance) -> bool {
    let mut steps = address.module().steps().iter();
    is_index(&address.key) || steps.any(|step| is_index(&step.key))
}
