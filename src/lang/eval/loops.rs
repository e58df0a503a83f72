//! `for` expressions, and what all loops share.

use std::collections::BTreeMap;

use super::evaluator::{Binding, Evaluator};
use crate::diag::{Diagnostic, Span};
use crate::syntax::{Expr, ForExpr};
use crate::value::limits::{self, Exceeded, MAX_ITERATIONS};
use crate::value::{Marks, Name, Type, Value};

/// The names that a loop gives to each key and element.
#[derive(Clone, Copy)]
pub(super) struct LoopNames<'a> {
    pub key: Option<&'a Name>,
    pub value: &'a Name,
}

/// What a `for` expression has made so far.
#[derive(Default)]
struct Gathered {
    elements: Vec<Value>,
    entries: BTreeMap<Name, Value>,
    groups: BTreeMap<Name, Vec<Value>>,
    marks: Marks,
    weight: u64,
    is_unknown: bool,
}

impl Evaluator<'_> {
    pub(super) fn for_expression(&mut self, each: &ForExpr, span: Span) -> Value {
        let collection = self.iterable(&each.collection);
        if collection.is_untyped() {
            return Value::dynamic();
        }
        let names = LoopNames {
            key: each.key_name.as_ref(),
            value: &each.value_name,
        };
        let mut gathered = Gathered {
            is_unknown: collection.is_unknown(),
            ..Gathered::default()
        };
        if let (None | Some(0), Some(condition)) = (collection.count(), &each.condition) {
            // A condition that no element could satisfy is an error even with no elements.
            let failures = self.failures;
            self.bind(names, Value::dynamic(), Value::dynamic(), |this| {
                this.eval_present(condition, &Type::Bool, "The condition");
            });
            gathered.is_unknown |= self.failures > failures;
        }
        self.for_each_element(&collection, names, span, |this| {
            this.gather(each, &mut gathered, span)
        });
        let result = match &each.key {
            _ if gathered.is_unknown => Value::dynamic(),
            None => Value::tuple(gathered.elements),
            Some(_) if each.grouped => Value::object(
                gathered
                    .groups
                    .into_iter()
                    .map(|(key, group)| (key, Value::tuple(group))),
            ),
            Some(_) => Value::from_entries(gathered.entries),
        };
        result.with_marks(collection.marks() | gathered.marks)
    }

    fn gather(&mut self, each: &ForExpr, gathered: &mut Gathered, span: Span) {
        if let Some(condition) = &each.condition {
            let keep = self.clause(condition, &Type::Bool, "The condition", gathered);
            gathered.marks |= keep.marks();
            gathered.is_unknown |= keep.is_unknown();
            if keep.as_bool() != Some(true) {
                return;
            }
        }
        let key = each
            .key
            .as_ref()
            .map(|expr| (expr, self.clause(expr, &Type::String, "The key", gathered)));
        if let Some((_, key)) = &key {
            gathered.marks |= key.marks();
            if key.is_unknown() {
                gathered.is_unknown = true;
                return;
            }
        }
        let value = self.eval(&each.value);
        gathered.weight += value.weight();
        self.within_limit(span, limits::check_weight(gathered.weight));
        if let Some(reason) = self
            .guard()
            .and_then(|it| it.refuses_weight(gathered.weight))
        {
            self.run.stop(span, reason);
        }
        let Some((expr, key, name)) = key
            .as_ref()
            .and_then(|(expr, key)| Some((expr, key, key.as_name()?)))
        else {
            return gathered.elements.push(value);
        };
        if each.grouped {
            gathered.groups.entry(name.clone()).or_default().push(value);
        } else if gathered.entries.insert(name.clone(), value).is_some() {
            let shown = if self.in_secret_loop || !gathered.marks.is_empty() {
                "same key".into()
            } else {
                format!("key {key}")
            };
            self.fail(expr, || {
                Diagnostic::error("Duplicate key")
                    .detail(format!("Two elements give the {shown}."))
                    .help("To gather the values of each key in a tuple, write ... after the value.")
            });
        }
    }

    /// A condition or key. Once the result is bound to be unknown, Terraform lets a misfit wait.
    fn clause(&mut self, expr: &Expr, ty: &Type, subject: &str, gathered: &Gathered) -> Value {
        let value = self.eval(expr);
        if value.is_unknown() && *ty == Type::String {
            return value;
        }
        let fit = |this: &mut Self| this.fit_present(&value, expr, ty, subject);
        if gathered.is_unknown {
            self.quietly(fit).0
        } else {
            fit(self)
        }
    }

    /// The known container that `expr` gives, or else an unknown.
    pub(super) fn iterable(&mut self, expr: &Expr) -> Value {
        let value = self.eval(expr);
        if value.count().is_some() || (value.is_unknown() && !value.ty().is_primitive()) {
            return value;
        }
        let found = if value.is_null() {
            "null".into()
        } else {
            value.ty().with_article()
        };
        self.fail(expr, || {
            Diagnostic::error("Not a collection").detail(format!(
                "A loop needs a list, set, tuple, map or object, but this is {found}."
            ))
        })
    }

    /// Runs `turn` for each element, with the loop's names bound.
    pub(super) fn for_each_element(
        &mut self,
        collection: &Value,
        names: LoopNames,
        span: Span,
        mut turn: impl FnMut(&mut Self),
    ) {
        self.repeat(
            collection,
            span,
            collection.pairs(),
            |this, (key, element)| {
                this.bind(names, key, element.clone(), &mut turn);
            },
        );
    }

    pub(super) fn bind(
        &mut self,
        names: LoopNames,
        key: Value,
        value: Value,
        work: impl FnOnce(&mut Self),
    ) {
        let outer = self.bindings.len();
        self.bindings.extend(names.key.map(|name| Binding {
            name: name.clone(),
            value: key,
        }));
        self.bindings.push(Binding {
            name: names.value.clone(),
            value,
        });
        work(self);
        self.bindings.truncate(outer);
    }

    /// Runs `turn` for each of the `items` of `collection`, within the limit on iterations.
    /// Only the first turn that fails says why: the rest would say the same.
    pub(super) fn repeat<T>(
        &mut self,
        collection: &Value,
        span: Span,
        items: impl IntoIterator<Item = T>,
        mut turn: impl FnMut(&mut Self, T),
    ) {
        let count = collection.count().unwrap_or(0);
        let outer = (self.loop_product, self.in_secret_loop, self.is_quiet);
        self.loop_product = self.loop_product.saturating_mul(count);
        self.in_secret_loop |= collection.is_marked();
        self.run.turns.update(|turns| turns + count);
        let turns = self.loop_product.max(self.run.turns.get());
        if turns > MAX_ITERATIONS {
            self.run.stop(span, Exceeded::Iterations);
        }
        let failures = self.failures;
        let (run, guard) = (self.run, self.guard());
        for item in items.into_iter().take_while(|_| !run.is_stopped()) {
            if let Some(reason) = guard.and_then(|guard| guard.refuses_turns(turns)) {
                run.stop(span, reason);
            }
            turn(self, item);
            self.is_quiet |= self.failures > failures;
        }
        (self.loop_product, self.in_secret_loop, self.is_quiet) = outer;
    }
}
