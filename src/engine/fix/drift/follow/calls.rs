//! Following a goal through the functions that pass an argument on.

use rustc_hash::FxHashSet;

use super::constructors::as_key;
use super::{Follower, Found, Goal, Place, all_of, any_of, computed, elements_given, gives};
use crate::fix::drift::sameness::written_like;
use crate::generate::json_document;
use planwalk_lang::syntax::{Call, Expr};
use planwalk_lang::value::{Step, Value};

impl Follower<'_> {
    pub(super) fn call(&mut self, expr: &Expr, call: &Call, goal: &Goal, place: &Place) -> Found {
        let give_up = || computed(expr.span);
        match (call.core_name(), &call.arguments[..]) {
            _ if call.expand_final => Err(give_up()),
            ("tomap" | "tolist" | "toset" | "tostring" | "tonumber" | "tobool", [inner]) => {
                self.expr(inner, goal, place)
            }
            // These move elements, so a position in the result is none in the argument.
            ("compact" | "distinct" | "sort", [inner]) if goal.path.is_empty() => {
                self.expr(inner, goal, place)
            }
            ("compact" | "distinct" | "sort", [inner])
                if gives(&self.evaluate(inner, place), &self.evaluate(expr, place)) =>
            {
                self.expr(inner, goal, place)
            }
            ("try", choices) => self.first_of(expr, choices, Value::is_known, goal, place),
            ("coalesce" | "coalescelist", choices) => {
                let is_list = call.core_name() == "coalescelist";
                let is_empty = |it: &Value| {
                    it.is_null() || it.as_str() == Some("") || (is_list && it.count() == Some(0))
                };
                self.first_of(expr, choices, |it| !is_empty(it), goal, place)
            }
            ("lookup", [map, key, default @ ..]) => {
                let key = as_key(&self.evaluate(key, place)).ok_or_else(give_up)?;
                let has_key = self.evaluate(map, place).get(&key).is_some();
                let in_map = self.expr(map, &goal.within(&[Step::attr(key)]), place);
                match default {
                    [default] if !has_key => self.or_earlier(default, vec![in_map], goal, place),
                    _ => in_map,
                }
            }
            ("element", [list, index]) => {
                let length = self.evaluate(list, place).count().ok_or_else(give_up)?;
                let index = self.evaluate(index, place).as_i64();
                let position = index.and_then(|it| it.checked_rem_euclid(length as i64));
                let step = Step::index(Value::number(position.ok_or_else(give_up)?));
                self.expr(list, &goal.within(&[step]), place)
            }
            ("one", [list]) => self.expr(list, &goal.within(&[Step::index(0_usize)]), place),
            ("merge", maps) => self.merge(expr, maps, goal, place),
            ("concat", lists) => self.concat(expr, lists, goal, place),
            ("jsonencode", [inner]) => {
                let wanted = goal.whole().and_then(Value::as_str).and_then(json_document);
                let wanted = wanted.ok_or_else(give_up)?;
                // Only a plan tells whether the provider minds how a list of one is written.
                let mut documents =
                    vec![written_like(&wanted, &self.evaluate(inner, place)), wanted];
                documents.dedup();
                let goals = documents.iter().map(|it| Goal::new(&[], Some(it)));
                any_of(goals.map(|goal| self.expr(inner, &goal, place)).collect())
            }
            _ => Err(give_up()),
        }
    }

    fn first_of(
        &mut self,
        expr: &Expr,
        choices: &[Expr],
        is_taken: impl Fn(&Value) -> bool,
        goal: &Goal,
        place: &Place,
    ) -> Found {
        let mut earlier = Vec::new();
        for choice in choices {
            if is_taken(&self.evaluate(choice, place)) {
                return self.or_earlier(choice, earlier, goal, place);
            }
            earlier.push(self.expr(choice, goal, place));
        }
        Err(computed(expr.span))
    }

    /// A fallback was taken. It can be edited, or else what it stands in for can be given a value.
    fn or_earlier(
        &mut self,
        taken: &Expr,
        mut ways: Vec<Found>,
        goal: &Goal,
        place: &Place,
    ) -> Found {
        let in_taken = self.expr(taken, goal, place);
        let value = self.evaluate(taken, place);
        if value.is_null() || value.count() == Some(0) {
            ways.push(in_taken);
        } else if goal.path.is_empty() {
            ways.insert(0, in_taken);
        } else {
            // One part set elsewhere would hide the rest of the fallback.
            return in_taken;
        }
        any_of(ways)
    }

    fn merge(&mut self, expr: &Expr, maps: &[Expr], goal: &Goal, place: &Place) -> Found {
        let Some((step, rest)) = goal.split() else {
            return self.key_by_key(expr, goal, place);
        };
        let has_key = |at: &usize| self.evaluate(&maps[*at], place).get_step(step).is_some();
        let holders: Vec<_> = (0..maps.len()).filter(has_key).collect();
        let mut follow = |positions: &[usize]| -> Vec<Found> {
            let picked = positions.iter().map(|at| &maps[*at]);
            picked.map(|map| self.expr(map, goal, place)).collect()
        };
        if rest.is_removal() {
            return all_of(follow(&holders));
        }
        // Later maps are the more specific ones, and a map that is written here is shared least.
        let mut order: Vec<_> = holders.last().copied().into_iter().collect();
        if rest.path.is_empty() || order.is_empty() {
            let mut later: Vec<_> = (order.first().map_or(0, |at| at + 1)..maps.len()).collect();
            later.reverse();
            later.sort_by_key(|at| maps[*at].as_object().is_none());
            order.extend(later);
        }
        any_of(follow(&order))
    }

    fn concat(&mut self, expr: &Expr, lists: &[Expr], goal: &Goal, place: &Place) -> Found {
        let values: Vec<_> = lists.iter().map(|it| self.evaluate(it, place)).collect();
        if let Some((step, rest)) = goal.split() {
            let mut position = step.position().ok_or_else(|| computed(expr.span))?;
            for (list, value) in lists.iter().zip(&values) {
                let length = value.count().ok_or_else(|| computed(expr.span))?;
                if position < length {
                    return self.expr(list, &rest.within(&[Step::index(position)]), place);
                }
                position -= length;
            }
        }
        let Some(wanted) = goal.whole().filter(|it| it.elements().is_some()) else {
            return Err(computed(expr.span));
        };
        // One list takes the whole difference, so all that the others give must still be wanted.
        let mut ways = Vec::new();
        for (position, list) in lists.iter().enumerate().rev() {
            let others = values.iter().enumerate().filter(|(at, _)| *at != position);
            let given = elements_given(others.flat_map(|(_, it)| it.children()), wanted);
            if let Some(given) = given.collect::<Option<FxHashSet<_>>>() {
                let mut own = wanted.children().cloned().collect::<Vec<_>>();
                own.retain(|it| !given.contains(it));
                let goal = Goal::new(&[], Some(&wanted.with_elements(own)));
                ways.push(self.expr(list, &goal, place));
            }
        }
        ways.push(Err(computed(expr.span)));
        any_of(ways)
    }
}
