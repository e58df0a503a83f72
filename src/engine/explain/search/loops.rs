//! Following `for` expressions, and the elements that any loop runs over.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::place::LoopVariable;
use super::{Findings, Focus, Place, Search, Step};
use planwalk_lang::addr::Name;
use planwalk_lang::syntax::{Expr, ExprKind, ForExpr};
use planwalk_lang::value::{Kind, Value};

/// A longer loop is followed once, for an element that stands for them all.
const MAX_TURNS: usize = 64;

#[derive(Clone)]
pub(super) struct Element {
    key: Value,
    value: Value,
    /// The elements of a set have no place in it.
    step: Option<Step>,
}

/// For each key or position of a loop's result, the elements that make it. It is `None` if that
/// cannot be worked out.
pub(super) type Turns = Option<FxHashMap<Step, Vec<Element>>>;

impl Element {
    fn any() -> Self {
        Self {
            key: Value::dynamic(),
            value: Value::dynamic(),
            step: Some(Step::Any),
        }
    }

    fn all(collection: &Value) -> impl Iterator<Item = Self> {
        let is_set = matches!(collection.kind(), Kind::Set(_));
        collection.pairs().map(move |(key, value)| {
            let key = key.with_marks(collection.marks());
            Self {
                step: (!is_set).then(|| Step::of_key(&key)),
                value: value.clone().with_marks(collection.marks()),
                key,
            }
        })
    }

    /// The place inside the loop, on this element's turn.
    pub(super) fn bind(
        &self,
        names: (Option<&Name>, &Name),
        collection: &Expr,
        place: &Place,
    ) -> Place {
        let mut inner = place.clone();
        if let Some(name) = names.0 {
            inner.variables.push(Rc::new(LoopVariable {
                name: name.clone(),
                value: self.key.clone(),
                // The key of a set's element is the element.
                origin: self
                    .origin(collection, place)
                    .filter(|_| self.step.is_none()),
                is_iterator: false,
            }));
        }
        inner.variables.push(Rc::new(LoopVariable {
            name: names.1.clone(),
            value: self.value.clone(),
            origin: self.origin(collection, place),
            is_iterator: false,
        }));
        inner
    }

    /// Like [`Self::bind`], where the element is known not to have changed.
    fn bind_values(&self, names: (Option<&Name>, &Name), place: &Place) -> Place {
        let mut inner = place.clone();
        for name in names.0.into_iter().chain([names.1]) {
            inner.variables.push(Rc::new(LoopVariable {
                name: name.clone(),
                value: self.value.clone(),
                origin: None,
                is_iterator: false,
            }));
        }
        inner
    }

    pub(super) fn bind_iterator(&self, name: &Name, collection: &Expr, place: &Place) -> Place {
        let mut inner = place.clone();
        inner.variables.push(Rc::new(LoopVariable {
            name: name.clone(),
            value: Value::object([("key", self.key.clone()), ("value", self.value.clone())]),
            origin: self.origin(collection, place),
            is_iterator: true,
        }));
        inner
    }

    fn origin(&self, collection: &Expr, place: &Place) -> Option<(Expr, Option<Step>, Place)> {
        Some((collection.clone(), self.step.clone(), place.clone()))
    }
}

impl Search<'_> {
    /// Each element of a short collection, or one that stands for any.
    pub(super) fn some_elements(&mut self, collection: &Expr, place: &Place) -> Vec<Element> {
        let value = self.evaluate(collection, place);
        let is_short = value.count().is_some_and(|count| count <= MAX_TURNS);
        // Nested loops multiply.
        if is_short && place.variables.len() < 3 {
            return Element::all(&value).collect();
        }
        vec![Element::any()]
    }

    pub(super) fn for_expression(
        &mut self,
        expr: &Expr,
        each: &ForExpr,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) {
        let names = (each.key_name.as_ref(), &each.value_name);
        let collection = &each.collection;
        let (step, mut rest) = focus.split();
        if each.grouped && !rest.is_only_presence() {
            rest = Focus::whole();
        }
        let turns = match step {
            Step::At(_) => self.turns(expr, each, place),
            Step::Any => Rc::new(None),
        };
        let Some(elements) = Option::as_ref(&turns).and_then(|turns| turns.get(&step)) else {
            // Either every element matters, or the question is why none gives the key.
            if step != Step::Any && turns.is_some() {
                return self.missing_key(expr, each, &step, place, out);
            }
            return self.every_turn(each, &rest, place, out);
        };
        for element in elements {
            // What is keyed by itself stays the same while other elements come and go.
            let is_own_key = is_keyed_by(each, each.key_name.as_ref());
            let is_own_key =
                is_own_key || (element.step.is_none() && is_keyed_by(each, Some(&each.value_name)));
            let mut inner = element.bind(names, collection, place);
            if is_own_key && element.step.is_none() {
                inner = element.bind_values(names, place);
            }
            self.expr(&each.value, &rest, &inner, out);
            if each.key.is_none() && (each.condition.is_some() || element.step.is_none()) {
                // A position depends on every element before it.
                self.membership(expr, each, place, out);
            } else if rest.is_only_presence() {
                let own = element
                    .step
                    .clone()
                    .map_or_else(Focus::whole, Focus::presence_of);
                self.expr(collection, &own, place, out);
                for clause in each.key.iter().chain(&each.condition) {
                    self.whole(clause, &inner, out);
                }
            } else if let Some(key) = each.key.as_ref().filter(|_| !is_own_key) {
                // Another element may have given this key before.
                self.whole(key, &inner, out);
            }
        }
    }

    fn every_turn(&mut self, each: &ForExpr, focus: &Focus, place: &Place, out: &mut Findings) {
        self.expr(&each.collection, &Focus::size(), place, out);
        for element in self.some_elements(&each.collection, place) {
            let names = (each.key_name.as_ref(), &each.value_name);
            let inner = element.bind(names, &each.collection, place);
            if let Some(condition) = &each.condition {
                self.whole(condition, &inner, out);
                if self.evaluate(condition, &inner).as_bool() == Some(false) {
                    continue;
                }
            }
            if let Some(key) = &each.key {
                self.whole(key, &inner, out);
            }
            self.expr(&each.value, focus, &inner, out);
        }
    }

    fn missing_key(
        &mut self,
        expr: &Expr,
        each: &ForExpr,
        step: &Step,
        place: &Place,
        out: &mut Findings,
    ) {
        let collection = self.evaluate(&each.collection, place);
        let keeps_keys = is_keyed_by(each, each.key_name.as_ref());
        if let (true, Some(entries), Step::At(name)) = (keeps_keys, collection.entries(), step) {
            self.expr(
                &each.collection,
                &Focus::presence_of(step.clone()),
                place,
                out,
            );
            if let (Some(value), Some(condition)) = (entries.get(name), &each.condition) {
                let element = Element {
                    key: Value::string(name.clone()),
                    value: value.clone(),
                    step: Some(step.clone()),
                };
                let names = (each.key_name.as_ref(), &each.value_name);
                self.whole(
                    condition,
                    &element.bind(names, &each.collection, place),
                    out,
                );
            }
            return;
        }
        self.membership(expr, each, place, out);
    }

    /// What decides which keys or positions a loop's result has. It is the same for each of them.
    fn membership(&mut self, expr: &Expr, each: &ForExpr, place: &Place, out: &mut Findings) {
        let key = (place.module.clone(), expr.id, String::new());
        if !(place.is_shared() && self.by_call.contains_key(&key)) {
            let mut findings = Findings::default();
            self.every_turn(each, &Focus::presence(), place, &mut findings);
            self.by_call.insert(key.clone(), findings);
        }
        out.extend(self.by_call[&key].clone());
    }

    fn turns(&mut self, expr: &Expr, each: &ForExpr, place: &Place) -> Rc<Turns> {
        let key = (place.module.clone(), expr.id);
        if let Some(turns) = self.loops.get(&key).filter(|_| place.is_shared()) {
            return turns.clone();
        }
        let turns = Rc::new(self.find_turns(each, place));
        if place.is_shared() {
            self.loops.insert(key, turns.clone());
        }
        turns
    }

    fn find_turns(&mut self, each: &ForExpr, place: &Place) -> Turns {
        let collection = self.evaluate(&each.collection, place);
        collection.count()?;
        let mut turns: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for element in Element::all(&collection) {
            let names = (each.key_name.as_ref(), &each.value_name);
            let inner = element.bind(names, &each.collection, place);
            if let Some(condition) = &each.condition
                && !self.evaluate(condition, &inner).as_bool()?
            {
                continue;
            }
            let step = match &each.key {
                Some(key) => Step::of_key(&self.evaluate(key, &inner)),
                None => Step::position(turns.len()),
            };
            if step == Step::Any {
                return None;
            }
            turns.entry(step).or_default().push(element);
        }
        Some(turns)
    }
}

/// Whether the keys of a loop's result are just one of its variables.
fn is_keyed_by(each: &ForExpr, variable: Option<&Name>) -> bool {
    matches!(each.key.as_ref().map(Expr::kind), Some(ExprKind::Variable(used)) if Some(used) == variable)
}
