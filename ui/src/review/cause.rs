//! What a review records about why each change happens. [`super::causes`] works it out.

use rustc_hash::FxHashMap;

use super::EntryId;

/// An attribute of one change follows from another change.
#[derive(Clone, Debug)]
pub struct Link {
    pub attribute: String,
    pub source: EntryId,
    /// The attribute of the source that is read.
    pub read: Option<String>,
    /// The hop that names the source. Without one, the link is a guess from matching values.
    pub(super) hop: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Cause {
    /// The change that this one is listed under.
    pub parent: Option<EntryId>,
    /// The cause at the top of its chain of parents.
    pub root: Root,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    /// A variable or local that was probably edited, by the index of one of its hops.
    Value(usize),
    Edited,
    Added,
    Removed,
    Destroying,
    Requested,
    Unfinished,
    StateOnly,
    Drift,
    #[default]
    Untraced,
}

#[derive(Default)]
pub(super) struct Provenance {
    /// For each resource, the first hop of each of its attributes.
    pub(super) traces: FxHashMap<String, Vec<(String, usize)>>,
    /// For each value that may have been edited, by its canonical hop, how much of the plan it explains.
    pub(super) scores: FxHashMap<usize, u32>,
    /// For each hop, the first that names the same declaration in any module instance.
    pub(super) canonical: Vec<usize>,
    /// For each entry, the entries that follow from it.
    pub(super) followers: Vec<Vec<EntryId>>,
}
