//! Following a goal into the turn of a `for` expression that gives it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::constructors::as_key;
use super::{Follower, Found, Goal, LoopVariable, Place, computed};
use planwalk_lang::addr::Name;
use planwalk_lang::syntax::{Expr, ForExpr};
use planwalk_lang::value::{Kind, Step, Value};

/// By the key or the position that each has in the result.
pub(super) type Turns = FxHashMap<Name, Turn>;

pub(super) struct Turn {
    place: Place,
    /// As that of the element.
    origin: Option<(Expr, Step, Place)>,
}

impl Follower<'_> {
    pub(super) fn for_expression(
        &mut self,
        expr: &Expr,
        each: &ForExpr,
        goal: &Goal,
        place: &Place,
    ) -> Found {
        let Some((step, rest)) = goal.split().filter(|_| !each.grouped) else {
            return Err(computed(expr.span));
        };
        let shared = place.shared(expr);
        let known = shared.as_ref().and_then(|it| self.loops.get(it)).cloned();
        let turns = known.unwrap_or_else(|| Rc::new(self.turns(each, place)));
        self.loops.extend(shared.map(|it| (it, turns.clone())));
        if let Some(turn) = as_key(&step.key()).and_then(|key| turns.get(&key)) {
            if !rest.is_removal() {
                return self.expr(&each.value, &rest, &turn.place);
            }
            if let Some((collection, step, place)) = &turn.origin {
                return self.expr(collection, &rest.within(std::slice::from_ref(step)), place);
            }
        }
        // A loop that only filters a map passes a new key on.
        let is_named = |expr: &Expr, name: &Name| {
            (expr.as_traversal()).is_some_and(|it| it.root == *name && it.steps.is_empty())
        };
        if let (Some(key), Some(key_name)) = (&each.key, &each.key_name)
            && is_named(key, key_name)
            && is_named(&each.value, &each.value_name)
        {
            return self.expr(&each.collection, goal, place);
        }
        Err(computed(expr.span))
    }

    fn turns(&self, each: &ForExpr, place: &Place) -> Turns {
        let mut turns = Turns::default();
        for (key, element) in self.elements(&each.collection, &each.value_name, place) {
            let origin = element.origin.clone();
            let mut place = place.with(element);
            if let Some(name) = &each.key_name {
                place = place.with(LoopVariable {
                    name: name.clone(),
                    value: key,
                    origin: None,
                    is_iterator: false,
                });
            }
            let is_left_out = |it: &Expr| self.evaluate(it, &place).as_bool() != Some(true);
            if each.condition.as_ref().is_some_and(is_left_out) {
                continue;
            }
            let key = match &each.key {
                Some(key) => as_key(&self.evaluate(key, &place)),
                None => Some(turns.len().to_string().into()),
            };
            turns.extend(key.map(|key| (key, Turn { place, origin })));
        }
        turns
    }

    /// Each key of a collection, with its element as a loop variable.
    pub(super) fn elements(
        &self,
        collection: &Expr,
        name: &Name,
        place: &Place,
    ) -> Vec<(Value, LoopVariable)> {
        let value = self.evaluate(collection, place);
        let is_set = matches!(value.kind(), Kind::Set(_));
        let mut elements = Vec::new();
        for (key, element) in value.pairs() {
            let origin = (collection.clone(), Step::Index(key.clone()), place.clone());
            let variable = LoopVariable {
                name: name.clone(),
                value: element.clone(),
                origin: (!is_set).then_some(origin),
                is_iterator: false,
            };
            elements.push((key, variable));
        }
        elements
    }
}
