//! Which blocks and module calls `count` makes lists of. It is often only a switch, so a lone `[0]`
//! is no element of a list.

use rustc_hash::FxHashSet;

use crate::moves::parts::{self, Part};
use planwalk_lang::addr::{InstanceKey, ResourceInstance};

pub(super) struct Lists(FxHashSet<Vec<Part>>);

impl Lists {
    pub(super) fn among<'a>(addresses: impl Iterator<Item = &'a ResourceInstance>) -> Self {
        let mut lists = FxHashSet::default();
        for address in addresses.map(parts::of) {
            for (at, part) in address.iter().enumerate() {
                if matches!(part, Part::Key(InstanceKey::Int(1..))) {
                    lists.insert(address[..at].to_vec());
                }
            }
        }
        Self(lists)
    }

    /// Whether the part at a position is an index into a list.
    pub(super) fn has_index_at(&self, address: &[Part], at: usize) -> bool {
        self.0.contains(&address[..at])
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
