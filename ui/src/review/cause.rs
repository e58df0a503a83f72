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
    pub(super) evidence: Evidence,
}

/// How a link is known.
#[derive(Clone, Debug)]
pub(super) enum Evidence {
    /// The engine followed the value through these hops, nearest to the source first.
    Followed(Vec<usize>),
    /// The attribute refers to the source's block at this hop.
    Reference(usize),
    /// In another tool's plan, the attribute held the source's old id.
    SameValue,
}

#[derive(Clone, Debug, Default)]
pub struct Cause {
    /// The change that this one is listed under.
    pub parent: Option<EntryId>,
    /// The change that makes this one necessary.
    pub follows: Option<EntryId>,
    /// The cause that it is listed under.
    pub root: Root,
    pub others: Vec<Root>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    /// An index into the document's causes.
    Difference(usize),
    /// All that is known is what it reads. It is an index into [`Provenance::reads`].
    Reads(usize),
    Added,
    Removed,
    Imported,
    Destroying,
    Requested,
    Unfinished,
    StateOnly,
    Drift,
    /// The refresh found other values, and nothing says who changed them.
    Refreshed,
    /// The object was deleted outside.
    Deleted,
    #[default]
    Untraced,
}

impl Cause {
    /// Whether one sentence is true of both.
    pub(crate) fn reads_like(&self, other: &Cause) -> bool {
        (self.follows, self.root, &self.others) == (other.follows, other.root, &other.others)
    }
}

impl Root {
    pub(super) fn is_known(self) -> bool {
        !matches!(self, Self::Reads(_) | Self::Untraced)
    }
}

#[derive(Default)]
pub(super) struct Provenance {
    /// For each resource, the first hop of each of its attributes.
    pub(super) traces: FxHashMap<String, Vec<(String, usize)>>,
    /// The lists of variables, files and data sources that changes read.
    pub(super) reads: Vec<Vec<String>>,
    /// For each entry, the entries that follow from it.
    pub(super) followers: Vec<Vec<EntryId>>,
}
