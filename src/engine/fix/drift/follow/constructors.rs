//! Following a goal into a list or an object.

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Follower, Found, Goal, Place, all_of, any_of, computed, elements_given, gives};
use crate::fix::drift::remedy::{Edit, Site};
use planwalk_lang::addr::Name;
use planwalk_lang::eval;
use planwalk_lang::syntax::{Expr, ObjectItem};
use planwalk_lang::value::{Kind, Step, Type, Value, convert};

impl Follower<'_> {
    pub(super) fn object(
        &mut self,
        object: &Expr,
        items: &[ObjectItem],
        goal: &Goal,
        place: &Place,
    ) -> Found {
        let Some((step, rest)) = goal.split() else {
            return self.key_by_key(object, goal, place);
        };
        let key = as_key(&step.key()).ok_or_else(|| computed(object.span))?;
        let has_key = |item: &ObjectItem| match item.key.as_literal_string() {
            Some(name) => *name == *key,
            None => as_key(&self.evaluate(&item.key, place)).as_ref() == Some(&key),
        };
        match items.iter().rposition(has_key) {
            Some(position) if rest.is_removal() => self.remove_item(object, position, place),
            Some(position) => self.expr(&items[position].value, &rest, place),
            None if rest.value.is_none() => Err(computed(object.span)),
            None => {
                let site = Site::NewItem(object.clone(), key);
                self.set(site, Value::empty_object(), &rest, place)
            }
        }
    }

    /// Makes a goal for a whole map into one for each key that differs.
    pub(super) fn key_by_key(&mut self, expr: &Expr, goal: &Goal, place: &Place) -> Found {
        let current = self.evaluate(expr, place);
        let Some(wanted) = goal.whole().and_then(Value::entries) else {
            return self.replace_constant(expr, goal, place);
        };
        let mut needs = Vec::new();
        for (key, value) in wanted {
            if !current
                .get(key)
                .map_or(value.is_null(), |it| gives(it, value))
            {
                let goal = Goal::new(&[Step::attr(key.clone())], Some(value));
                needs.push(self.expr(expr, &goal, place));
            }
        }
        for (key, _) in current.entries().into_iter().flatten() {
            if !wanted.contains_key(key) {
                needs.push(self.expr(expr, &Goal::new(&[Step::attr(key.clone())], None), place));
            }
        }
        all_of(needs)
    }

    pub(super) fn tuple(
        &mut self,
        list: &Expr,
        items: &[Expr],
        goal: &Goal,
        place: &Place,
    ) -> Found {
        if let Some((step, rest)) = goal.split() {
            return match step.position().filter(|position| *position < items.len()) {
                Some(position) if rest.is_removal() => self.remove_item(list, position, place),
                Some(position) => self.expr(&items[position], &rest, place),
                None => Err(computed(list.span)),
            };
        }
        let Some(wanted) = goal.whole().filter(|it| it.elements().is_some()) else {
            return self.replace_constant(list, goal, place);
        };
        let current: Vec<_> = items.iter().map(|it| self.evaluate(it, place)).collect();
        if !current.iter().all(Value::is_wholly_known) {
            return Err(computed(list.span));
        }
        let (removed, added) = compare(&current, wanted);
        let mut ways = Vec::new();
        let moves = |position: usize| added.iter().any(|(_, it)| gives(&current[position], it));
        // An element is edited where it stands, unless that would put it in the wrong place, or
        // under the comment of one that is still there.
        let is_in_place = |(position, (before, _)): (&usize, &Addition)| {
            let next = (*position..items.len()).find(|at| removed.binary_search(at).is_err());
            (*before == next && !moves(*position)) || matches!(wanted.kind(), Kind::Set(_))
        };
        if removed.len() == added.len() && removed.iter().zip(&added).all(is_in_place) {
            let mut needs = Vec::new();
            for (position, (_, value)) in removed.iter().zip(&added) {
                needs.push(self.expr(&items[*position], &Goal::new(&[], Some(value)), place));
            }
            ways.push(all_of(needs));
        }
        let mut needs = Vec::new();
        for position in removed {
            // A reference that only moves in the list must not become a copy of its value.
            if eval::constant(&items[position]).is_err() && moves(position) {
                needs.push(Err(computed(items[position].span)));
            }
            needs.push(self.remove_item(list, position, place));
        }
        // Equal edits are made once, so the elements for one place are one edit.
        let spelling = place.spelling(list.span);
        for run in added.chunk_by(|one, next| one.0 == next.0) {
            let texts = run.iter().map(|(_, value)| spelling.value(value)).collect();
            let edit = Edit::AddElements(list.clone(), run[0].0, texts);
            needs.push(self.edit(edit, list.span, place));
        }
        ways.push(all_of(needs));
        any_of(ways)
    }

    fn remove_item(&self, container: &Expr, position: usize, place: &Place) -> Found {
        let edit = Edit::RemoveItem(container.clone(), position);
        self.edit(edit, container.span, place)
    }

    /// For a value of another shape, such as null.
    fn replace_constant(&self, expr: &Expr, goal: &Goal, place: &Place) -> Found {
        match eval::constant(expr) {
            Ok(current) => self.set(Site::Literal(expr.clone()), current, goal, place),
            Err(_) => Err(computed(expr.span)),
        }
    }
}

pub(super) fn as_key(value: &Value) -> Option<Name> {
    convert(value, &Type::String).ok()?.as_name().cloned()
}

/// A value, and the position of the element that it goes before, unless it goes at the end.
type Addition<'v> = (Option<usize>, &'v Value);

/// The positions to take out of `current`, and the values to put in, to get `wanted`.
fn compare<'v>(current: &[Value], wanted: &'v Value) -> (Vec<usize>, Vec<Addition<'v>>) {
    let elements: Vec<_> = wanted.children().collect();
    let given: Vec<_> = elements_given(current.iter(), wanted).collect();
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    if matches!(wanted.kind(), Kind::Set(_)) {
        let kept: FxHashSet<_> = given.iter().flatten().copied().collect();
        removed.extend((0..given.len()).filter(|at| given[*at].is_none()));
        let new = elements.into_iter().filter(|it| !kept.contains(it));
        return (removed, new.map(|it| (None, it)).collect());
    }
    // Equal elements get one number, by which the lists are compared.
    let numbers: FxHashMap<_, usize> = elements.iter().copied().zip(0..).collect();
    let old: Vec<_> = given.iter().map(|it| it.map(|it| numbers[it])).collect();
    let new: Vec<_> = elements.iter().map(|it| Some(numbers[it])).collect();
    let mut waiting = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            added.extend(waiting.drain(..).map(|it| (Some(from.start), it)));
        } else {
            removed.extend(from);
            waiting.extend(&elements[to]);
        }
    }
    added.extend(waiting.into_iter().map(|it| (None, it)));
    (removed, added)
}
