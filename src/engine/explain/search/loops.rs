//! Following `for` expressions, and the blocks of a body, which `dynamic` may repeat.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::place::LoopVariable;
use super::{Findings, Focus, Place, Search, Step};
use crate::record::block_type;
use planwalk_lang::addr::Name;
use planwalk_lang::eval;
use planwalk_lang::syntax::{Block, Body, Expr, ExprKind, ForExpr};
use planwalk_lang::system::with_stack;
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
                origin: None,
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

    fn bind_iterator(&self, name: &Name, collection: &Expr, place: &Place) -> Place {
        let mut inner = place.clone();
        inner.variables.push(Rc::new(LoopVariable {
            name: name.clone(),
            value: Value::object([("key", self.key.clone()), ("value", self.value.clone())]),
            origin: self.origin(collection, place),
            is_iterator: true,
        }));
        inner
    }

    fn origin(&self, collection: &Expr, place: &Place) -> Option<(Expr, Step, Place)> {
        Some((collection.clone(), self.step.clone()?, place.clone()))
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
            let inner = element.bind(names, collection, place);
            self.expr(&each.value, &rest, &inner, out);
            // A key keeps its value while other elements come and go. A position does not.
            if each.key.is_none() && (each.condition.is_some() || element.step.is_none()) {
                self.every_turn(each, &Focus::presence(), place, out);
            } else if rest.is_only_presence() {
                let own = element
                    .step
                    .clone()
                    .map_or_else(Focus::whole, Focus::presence_of);
                self.expr(collection, &own, place, out);
                for clause in each.key.iter().chain(&each.condition) {
                    self.whole(clause, &inner, out);
                }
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
        let keeps_keys = matches!(
            (each.key.as_ref().map(Expr::kind), &each.key_name),
            (Some(ExprKind::Variable(used)), Some(name)) if used == name
        );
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
        // The answer is the same for each key that is gone.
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

    /// Goes on in a body whose own part has been compared.
    pub(super) fn body(&mut self, body: &Body, focus: &Focus, place: &Place, out: &mut Findings) {
        let (step, rest) = focus.split();
        let is_wanted = |name: &str| !matches!(&step, Step::At(wanted) if **wanted != *name);
        for attribute in body.attributes.iter().filter(|it| is_wanted(&it.name)) {
            let mut read = Findings::default();
            self.expr(&attribute.value, &rest, place, &mut read);
            self.add_through_argument(&attribute.name, &attribute.value, read, place, out);
        }
        let mut names: Vec<_> = body.blocks.iter().map(block_type).collect();
        names.sort_unstable();
        names.dedup();
        for name in names.into_iter().filter(|name| is_wanted(name)) {
            let blocks = body.blocks.iter().filter(|it| block_type(it) == name);
            let blocks: Vec<_> = blocks.collect();
            with_stack(|| self.blocks(name, &blocks, &rest, place, out));
        }
    }

    /// All the blocks of one type.
    fn blocks(
        &mut self,
        name: &str,
        blocks: &[&Block],
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) {
        let place = self.enter_child(name, &Focus::whole(), place, out);
        let is_written_out = blocks.iter().all(|block| block.labels.is_empty());
        // A single block's value is an object, and that of any other kind is a collection.
        let (position, rest) = match focus.split() {
            (Step::At(name), _) if name.parse::<usize>().is_err() => {
                let is_map = blocks
                    .iter()
                    .any(|it| &*it.name != "dynamic" && !it.labels.is_empty());
                (
                    None,
                    if is_map {
                        Focus::whole()
                    } else {
                        focus.clone()
                    },
                )
            }
            (step, rest) => (step.as_position().filter(|_| is_written_out), rest),
        };
        for (at, block) in blocks.iter().enumerate() {
            if position.is_some_and(|position| position != at) {
                continue;
            }
            if &*block.name == "dynamic" {
                self.dynamic_block(at, block, &rest, &place, out);
            } else {
                let place = self.enter_child(&at.to_string(), &rest, &place, out);
                self.body(&block.body, &rest, &place, out);
            }
        }
    }

    fn dynamic_block(
        &mut self,
        at: usize,
        block: &Block,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) {
        let place = self.enter_child(&at.to_string(), &Focus::whole(), place, out);
        let (Some(collection), Some(iterator), Some(content)) = (
            block.body.attribute("for_each").map(|it| &it.value),
            eval::iterator_name(block),
            block.body.blocks.first(),
        ) else {
            return;
        };
        self.expr(collection, &Focus::size(), &place, out);
        for element in self.some_elements(collection, &place) {
            let inner = element.bind_iterator(&iterator, collection, &place);
            let inner = self.enter_child("content", &Focus::whole(), &inner, out);
            let inner = self.enter_child("0", focus, &inner, out);
            self.body(&content.body, focus, &inner, out);
        }
    }

    fn enter_child(
        &mut self,
        name: &str,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) -> Place {
        let child = place.part.as_ref().and_then(|it| it.children.get(name));
        match child {
            Some(child) => self.enter(child, focus, place, out),
            None => place.in_part(None),
        }
    }
}
