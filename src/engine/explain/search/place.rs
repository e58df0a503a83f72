//! Where a search stands: the declaration, its scope, and the loops around the expression.

use std::rc::Rc;

use super::{Search, Step};
use crate::record::{Declaration, Part};
use planwalk_lang::addr::{InstanceKey, ModuleInstance, Name};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::Expr;
use planwalk_lang::value::Value;

#[derive(Clone)]
pub(crate) struct Place {
    pub module: ModuleInstance,
    pub declaration: Declaration,
    /// For the arguments of a resource or a module call, the instance that they are for.
    pub key: Option<InstanceKey>,
    /// The piece of source around the expression. It is absent where nothing is left to compare.
    pub(super) part: Option<Rc<Part>>,
    pub(super) variables: Vec<Rc<LoopVariable>>,
}

pub(super) struct LoopVariable {
    pub name: Name,
    pub value: Value,
    /// The collection that it is an element of. The element of a set has no place in it.
    pub origin: Option<(Expr, Option<Step>, Place)>,
    /// A dynamic block's iterator holds the element as its `value`.
    pub is_iterator: bool,
}

impl Place {
    pub(crate) fn new(module: &ModuleInstance, declaration: Declaration) -> Self {
        Self {
            module: module.clone(),
            declaration,
            key: None,
            part: None,
            variables: Vec::new(),
        }
    }

    pub(super) fn for_instance(self, key: &InstanceKey) -> Self {
        Self {
            key: Some(key.clone()),
            ..self
        }
    }

    pub(super) fn in_part(&self, part: Option<&Rc<Part>>) -> Self {
        Self {
            part: part.cloned(),
            ..self.clone()
        }
    }

    /// Whether an expression here has one value for the whole module instance.
    pub(super) fn is_shared(&self) -> bool {
        self.variables.is_empty() && self.key.as_ref().is_none_or(InstanceKey::is_none)
    }

    pub(super) fn loop_values(&self) -> impl Iterator<Item = (Name, Value)> {
        let variables = self.variables.iter();
        variables.map(|it| (it.name.clone(), it.value.clone()))
    }
}

impl<'a> Search<'a> {
    pub(super) fn scope(&self, place: &Place) -> Option<Box<dyn Scope + 'a>> {
        let inspector = self.facts.inspector;
        match (&place.declaration, &place.key) {
            (Declaration::Resource(local), Some(key)) => {
                inspector.instance_scope(&local.in_instance(&place.module).instance(key.clone()))
            }
            (Declaration::CallArgument(call, _), Some(key)) => {
                inspector.call_scope(&place.module.child(call.clone(), key.clone()))
            }
            _ => inspector.scope(&place.module),
        }
    }

    /// It is unknown if it cannot be worked out.
    pub(super) fn evaluate(&mut self, expr: &Expr, place: &Place) -> Value {
        let key = (place.module.clone(), expr.id);
        if let Some(value) = self.evaluated.get(&key).filter(|_| place.is_shared()) {
            return value.clone();
        }
        let value = match self.scope(place) {
            Some(scope) => eval::evaluate_part(expr, &*scope, place.loop_values()),
            None => Value::dynamic(),
        };
        if place.is_shared() {
            self.evaluated.insert(key, value.clone());
        }
        value
    }
}
