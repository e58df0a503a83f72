//! Short salted digests, each filed under the digest of its name.
//!
//! An entry has 30 bits of name, 2 of shape and 24 of content. That misses one edit in sixteen
//! million, and is too short to single out a secret among the guesses that fit it.

use std::collections::BTreeSet;

use sha2::{Digest as _, Sha256};

/// How many bytes of an entry are used.
const ENTRY_BYTES: usize = 7;

/// It is kept from one apply to the next, so that their digests can be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Salt(pub [u8; 8]);

/// A name, such as that of an argument. It carries the salt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key([u8; 8]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(u32);

/// What the digest of an entry covers. All but a whole have further entries for their parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Whole,
    /// The keys of an object.
    Keys,
    /// The length of a list.
    Length,
    /// An expression without its parts.
    Outline,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Digests(BTreeSet<u64>);

fn hash(prefix: [u8; 8], purpose: u8, content: &[u8]) -> [u8; 8] {
    let mut hasher = Sha256::new();
    hasher.update(prefix);
    hasher.update([purpose]);
    hasher.update(content);
    let mut start = [0; 8];
    start.copy_from_slice(&hasher.finalize()[..8]);
    start
}

impl Salt {
    pub fn random() -> Self {
        Self(rand::random())
    }

    pub fn key(self, name: &str) -> Key {
        Key(self.0).child(name)
    }
}

impl Key {
    pub fn child(self, name: &str) -> Key {
        Key(hash(self.0, 0, name.as_bytes()))
    }

    /// Equal contents have different digests under different keys.
    pub fn digest(self, content: &[u8]) -> Digest {
        Digest((u64::from_be_bytes(hash(self.0, 1, content)) >> 40) as u32)
    }

    fn entry(self, shape: Shape, digest: Digest) -> u64 {
        let name = u64::from_be_bytes(self.0) >> 34;
        name << 26 | (shape as u64) << 24 | u64::from(digest.0)
    }
}

impl Digest {
    pub fn to_bytes(self) -> [u8; 4] {
        self.0.to_be_bytes()
    }
}

impl Digests {
    const LAST: Digest = Digest((1 << 24) - 1);

    pub fn insert(&mut self, key: Key, shape: Shape, digest: Digest) {
        self.0.insert(key.entry(shape, digest));
    }

    /// Adds an entry that says nothing but its name.
    pub fn mark(&mut self, key: Key) {
        self.insert(key, Shape::Whole, Digest(0));
    }

    pub fn remove(&mut self, key: Key, shape: Shape, digest: Digest) {
        self.0.remove(&key.entry(shape, digest));
    }

    pub fn holds(&self, key: Key, shape: Shape, digest: Digest) -> bool {
        self.0.contains(&key.entry(shape, digest))
    }

    pub fn has(&self, key: Key) -> bool {
        let all = key.entry(Shape::Whole, Digest(0))..=key.entry(Shape::Outline, Self::LAST);
        self.0.range(all).next().is_some()
    }

    pub fn has_shape(&self, key: Key, shape: Shape) -> bool {
        let all = key.entry(shape, Digest(0))..=key.entry(shape, Self::LAST);
        self.0.range(all).next().is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entries that only one of the two has. Doing it again with `other` gives these back.
    pub(crate) fn toggled(&self, other: &Digests) -> Digests {
        Digests(&self.0 ^ &other.0)
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.0.len() * ENTRY_BYTES);
        for entry in &self.0 {
            bytes.extend_from_slice(&entry.to_be_bytes()[8 - ENTRY_BYTES..]);
        }
        bytes
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (entries, []) = bytes.as_chunks::<ENTRY_BYTES>() else {
            return None;
        };
        let number = |entry: &[u8; ENTRY_BYTES]| {
            let mut padded = [0; 8];
            padded[8 - ENTRY_BYTES..].copy_from_slice(entry);
            u64::from_be_bytes(padded)
        };
        Some(Self(entries.iter().map(number).collect()))
    }
}
