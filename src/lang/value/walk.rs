//! Visiting and rebuilding the values inside a value.

use super::{Kind, Path, Step, Value, by_name};
use crate::system::with_stack;

impl Value {
    /// Each child with the step that leads to it.
    pub fn steps(&self) -> impl Iterator<Item = (Step, &Value)> {
        let is_object = matches!(self.kind(), Kind::Object(_));
        self.pairs().map(move |(key, child)| match key.as_name() {
            Some(name) if is_object => (Step::Attr(name.clone()), child),
            _ => (Step::Index(key), child),
        })
    }

    /// Visits the value and, wherever `visit` returns true, its children.
    pub fn walk(&self, visit: &mut impl FnMut(&Path, &Value) -> bool) {
        self.walk_from(&mut Path::new(), visit);
    }

    fn walk_from(&self, path: &mut Path, visit: &mut impl FnMut(&Path, &Value) -> bool) {
        if visit(path, self) {
            for (step, child) in self.steps() {
                path.push(step);
                with_stack(|| child.walk_from(path, visit));
                path.pop();
            }
        }
    }

    /// Rebuilds the value from the inside out: `change` sees each container after its children.
    /// The elements of a collection must still agree in type afterwards.
    pub fn transform(&self, change: &mut impl FnMut(&Path, Value) -> Value) -> Value {
        self.transform_from(&mut Path::new(), change)
    }

    fn transform_from(
        &self,
        path: &mut Path,
        change: &mut impl FnMut(&Path, Value) -> Value,
    ) -> Value {
        let mut steps = self.steps().map(|(step, _)| step);
        let rebuilt = self.map_children(|child| {
            path.0.extend(steps.next());
            let child = child.transform_from(path, change);
            path.pop();
            child
        });
        change(path, rebuilt)
    }

    /// The same container with each child replaced, in order. Other values stay as they are.
    pub fn map_children(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        if let Some(items) = self.elements() {
            with_stack(|| self.with_elements(items.iter().map(change)))
        } else if let Some(entries) = self.entries() {
            let changed = entries
                .iter()
                .map(|(name, item)| (name.clone(), with_stack(|| change(item))));
            self.with_entries(by_name(changed))
        } else {
            self.clone()
        }
    }

    /// The value with a null of the same type in place of each unknown.
    pub fn unknown_as_null(&self) -> Value {
        if self.is_wholly_known() {
            self.clone()
        } else if self.is_unknown() {
            Value::null(self.ty().clone()).with_marks(self.marks)
        } else {
            self.map_children(Value::unknown_as_null)
        }
    }

    /// Whether this value, or one inside it, is a string that passes the test.
    pub fn has_string(&self, test: impl Fn(&str) -> bool) -> bool {
        let mut is_found = false;
        self.walk(&mut |_, part| {
            is_found |= part.as_str().is_some_and(&test);
            !is_found
        });
        is_found
    }

    /// Where the unknowns are.
    pub fn unknown_paths(&self) -> Vec<Path> {
        let mut found = Vec::new();
        self.walk(&mut |path, value| {
            if value.is_unknown() {
                found.push(path.clone());
            }
            !value.is_wholly_known()
        });
        found
    }
}
