//! The two sides of one place in a value, with all that the walk knows about that place.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::node::Node;
use super::paths::Paths;
use crate::review::data::{Data, Kind, NULL};
use crate::review::diff::Mark;

static UNKNOWN: LazyLock<Data> = LazyLock::new(|| Data::new(Kind::Unknown));

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub data: &'a Data,
    /// The place exists even if its value is null, as an element of a list or a map does.
    pub exists: bool,
    /// As in [`Data`], for the value or anything that holds it.
    pub secret: bool,
    pub marked: bool,
    /// The rest of each path that forces a replacement.
    pub forcing: Option<&'a Paths>,
}

impl<'a> Side<'a> {
    pub(super) fn new(data: &'a Data) -> Self {
        Self {
            data,
            exists: false,
            secret: data.secret,
            marked: data.marked,
            forcing: None,
        }
    }

    fn absent() -> Self {
        Self::new(&NULL)
    }

    fn child(self, data: Option<&'a Data>, forcing: Option<&'a Paths>) -> Self {
        let Some(data) = data else {
            return Self {
                forcing,
                ..Self::absent()
            };
        };
        Self {
            data,
            exists: true,
            secret: self.secret || data.secret,
            marked: self.marked || data.marked,
            forcing,
        }
    }

    fn field(self, key: &str) -> Self {
        let forcing = self.forcing.and_then(|paths| paths.after(key));
        self.child(self.data.get(key), forcing)
    }

    fn item(self, index: Option<usize>) -> Self {
        let Some(index) = index else {
            return Self::absent();
        };
        let forcing = (self.forcing).and_then(|paths| paths.after(&index.to_string()));
        self.child(self.data.items().get(index), forcing)
    }

    pub(super) fn is_empty_string(self) -> bool {
        matches!(&self.data.kind, Kind::Text(text) if text.is_empty())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    /// Whether an empty string is told apart from null.
    pub keeps_empty_strings: bool,
    /// Whether the place is a part of a value whose type is not declared.
    pub is_inside_dynamic: bool,
    /// If set, a change shows only along these paths.
    pub relevant: Option<&'a Paths>,
    /// Whether secrets are compared like other values, for a caller that keeps only the mark.
    pub in_clear: bool,
    /// How many values hold this one, through JSON strings too.
    pub depth: usize,
}

impl<'a> Pair<'a> {
    pub(super) fn new(old: &'a Data, new: &'a Data) -> Self {
        Self {
            old: Side::new(old),
            new: Side::new(new),
            keeps_empty_strings: false,
            is_inside_dynamic: false,
            relevant: None,
            in_clear: false,
            depth: 0,
        }
    }

    pub(super) fn forces_replacement(&self) -> bool {
        let forces = |side: Side| side.forcing.is_some_and(|paths| paths.ends);
        forces(self.old) || forces(self.new)
    }

    pub(super) fn is_secret(&self) -> bool {
        !self.in_clear && (self.old.secret || self.new.secret)
    }

    pub(super) fn is_null(&self) -> bool {
        self.old.data.is_null() && self.new.data.is_null()
    }

    pub(super) fn keys(&self) -> BTreeSet<&'a str> {
        let fields = self.old.data.fields().iter().chain(self.new.data.fields());
        fields.map(|(key, _)| key.as_str()).collect()
    }

    /// The length of the longer side.
    pub(super) fn len(&self) -> usize {
        self.old.data.items().len().max(self.new.data.items().len())
    }

    /// An entry of a map, or of an object whose type is not declared.
    pub(super) fn entry(&self, key: &str) -> Self {
        self.child(self.old.field(key), self.new.field(key))
            .narrowed(key)
    }

    /// A declared attribute, where null means that it is not set.
    pub(super) fn attribute(&self, name: &str) -> Self {
        let mut new = self.new.field(name);
        if self.new.data.is_unknown() {
            new.data = &UNKNOWN;
        }
        let child = self.child(self.old.field(name), new);
        child.narrowed(name).unset_if_null()
    }

    pub(super) fn unset_if_null(mut self) -> Self {
        self.old.exists = self.keeps_empty_strings && self.old.is_empty_string();
        self.new.exists = self.keeps_empty_strings && self.new.is_empty_string();
        self
    }

    /// Two elements, which need not be at the same place. Either all elements are relevant or none.
    pub(super) fn items(&self, old: Option<usize>, new: Option<usize>) -> Self {
        Self {
            keeps_empty_strings: false,
            relevant: None,
            ..self.child(self.old.item(old), self.new.item(new))
        }
    }

    /// The elements at one index, of a list whose elements are told apart by their places.
    pub(super) fn items_at(&self, index: usize) -> Self {
        let pair = Self {
            relevant: self.relevant,
            ..self.items(Some(index), Some(index))
        };
        if pair.relevant.is_none() {
            return pair;
        }
        pair.narrowed(&index.to_string())
    }

    fn child(&self, old: Side<'a>, new: Side<'a>) -> Self {
        Self {
            old,
            new,
            depth: self.depth + 1,
            ..*self
        }
    }

    /// Follows the relevant paths one step. Off them, the old value stands on both sides.
    fn narrowed(mut self, step: &str) -> Self {
        let Some(paths) = self.relevant.filter(|paths| !paths.ends) else {
            self.relevant = None;
            return self;
        };
        self.relevant = paths.after(step);
        if self.relevant.is_none() {
            self.new = self.old;
            self.keeps_empty_strings = false;
        }
        self
    }

    /// The old value going away, with nothing in its place.
    pub(super) fn only_old(mut self) -> Self {
        self.new = Side::absent();
        self.relevant = None;
        self
    }

    pub(super) fn only_new(mut self) -> Self {
        self.old = Side::absent();
        self.relevant = None;
        self
    }

    pub(super) fn without_forcing(mut self) -> Self {
        self.old.forcing = None;
        self.new.forcing = None;
        self
    }

    /// The mark of a value that has parts.
    pub(super) fn mark_with<'n>(&self, parts: impl IntoIterator<Item = &'n Node>) -> Mark {
        match (self.old.data.is_null(), self.new.data.is_null()) {
            (true, false) => Mark::Add,
            (false, true) => Mark::Remove,
            _ if parts.into_iter().any(Node::changes) => Mark::Change,
            _ => Mark::Same,
        }
    }
}
