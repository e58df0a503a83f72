//! Marks, which follow a value through every operation.

use std::ops::{BitOr, BitOrAssign};

use super::{Path, Value};

/// A set of marks. Combine them with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Marks(u8);

impl Marks {
    pub const NONE: Marks = Marks(0);
    /// Never shown.
    pub const SENSITIVE: Marks = Marks(1);
    /// Never shown and never stored.
    pub const EPHEMERAL: Marks = Marks(2);

    pub(crate) fn is_empty(self) -> bool {
        self == Marks::NONE
    }

    pub(crate) fn contains(self, other: Marks) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn without(self, other: Marks) -> Marks {
        Marks(self.0 & !other.0)
    }

    pub fn is_sensitive(self) -> bool {
        self.contains(Marks::SENSITIVE)
    }

    pub fn is_ephemeral(self) -> bool {
        self.contains(Marks::EPHEMERAL)
    }
}

impl BitOr for Marks {
    type Output = Marks;

    fn bitor(self, other: Marks) -> Marks {
        Marks(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Marks) {
        self.0 |= other.0;
    }
}

impl Value {
    /// The marks on the value itself.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// The marks on the value and on everything in it. Takes constant time.
    pub fn marks_deep(&self) -> Marks {
        self.marks | self.summary().marks
    }

    pub fn is_marked(&self) -> bool {
        !self.marks.is_empty()
    }

    pub fn has_marks_deep(&self) -> bool {
        !self.marks_deep().is_empty()
    }

    /// Whether the value itself is marked sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.marks.is_sensitive()
    }

    /// Adds marks to those that it has.
    pub fn with_marks(mut self, marks: Marks) -> Value {
        self.marks |= marks;
        self
    }

    /// Takes the marks off the value itself, leaving those inside it.
    pub(crate) fn unmark(&self) -> (Value, Marks) {
        (Value::new(self.repr.clone()), self.marks)
    }

    /// Takes off all marks, at any depth.
    pub fn unmark_deep(&self) -> (Value, Marks) {
        let marks = self.marks_deep();
        (self.without_marks_deep(marks), marks)
    }

    /// Takes off the given marks, at any depth.
    pub(crate) fn without_marks_deep(&self, marks: Marks) -> Value {
        let inner = self.summary().marks;
        let mut value = if inner.without(marks) == inner {
            self.clone()
        } else {
            self.map_children(|child| child.without_marks_deep(marks))
        };
        value.marks = value.marks.without(marks);
        value
    }

    /// Takes off all marks, and says where they were so that [`Value::mark_paths`] can restore them.
    pub fn unmark_deep_with_paths(&self) -> (Value, Vec<(Path, Marks)>) {
        (self.unmark_deep().0, self.marked_paths())
    }

    /// Each marked place, outermost first.
    pub fn marked_paths(&self) -> Vec<(Path, Marks)> {
        let mut found = Vec::new();
        self.walk(&mut |path, value| {
            if value.is_marked() {
                found.push((path.clone(), value.marks));
            }
            !value.summary().marks.is_empty()
        });
        found
    }

    /// Each place that carries `mark`, outermost first.
    pub fn paths_with(&self, mark: Marks) -> Vec<Path> {
        let marked = self.marked_paths().into_iter();
        marked
            .filter(|(_, marks)| marks.contains(mark))
            .map(|(path, _)| path)
            .collect()
    }

    /// Adds marks at each path. A path that leads nowhere is ignored.
    pub fn mark_paths(&self, paths: &[(Path, Marks)]) -> Value {
        let pending: Vec<_> = paths
            .iter()
            .map(|(path, marks)| (path.steps(), *marks))
            .collect();
        self.mark_steps(&pending)
    }

    /// Adds the same marks at each path.
    pub fn mark_each<'a>(&self, paths: impl IntoIterator<Item = &'a Path>, marks: Marks) -> Value {
        let pending: Vec<_> = paths
            .into_iter()
            .map(|path| (path.steps(), marks))
            .collect();
        self.mark_steps(&pending)
    }

    fn mark_steps(&self, pending: &[(&[super::Step], Marks)]) -> Value {
        let mut marks = Marks::NONE;
        let mut by_child = rustc_hash::FxHashMap::<_, Vec<_>>::default();
        for (steps, step_marks) in pending {
            match steps.split_first() {
                None => marks |= *step_marks,
                Some((first, rest)) => {
                    by_child
                        .entry(first.key())
                        .or_default()
                        .push((rest, *step_marks));
                }
            }
        }
        if by_child.is_empty() {
            return self.clone().with_marks(marks);
        }
        let mut keys = self.pairs().map(|(key, _)| key);
        let marked =
            self.map_children(
                |child| match keys.next().and_then(|key| by_child.get(&key)) {
                    Some(inner) => child.mark_steps(inner),
                    None => child.clone(),
                },
            );
        marked.with_marks(marks)
    }
}
