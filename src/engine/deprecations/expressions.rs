//! Following deprecated parts through an expression, without evaluating it.

use super::parts::{DeprecatedParts, Key};
use crate::declarations::{Declarations, ModuleId, narrow_output};
use planwalk_lang::addr::{InstanceKey, Name, Reference};
use planwalk_lang::eval;
use planwalk_lang::syntax::{Call, Expr, ExprKind, Step, StepKind, TemplatePart};
use planwalk_lang::system::with_stack;

/// What the names in one block's expressions stand for.
pub(super) struct Names<'a> {
    pub graph: &'a Declarations,
    pub module: ModuleId,
    pub by_node: &'a [DeprecatedParts],
    pub each_value: DeprecatedParts,
    pub self_object: DeprecatedParts,
    /// Loop variables and the iterators of dynamic blocks, innermost last.
    pub bound: Vec<(Name, DeprecatedParts)>,
}

impl Names<'_> {
    pub(super) fn parts_of(&mut self, expr: &Expr) -> DeprecatedParts {
        with_stack(|| self.parts_by_form(expr))
    }

    fn parts_by_form(&mut self, expr: &Expr) -> DeprecatedParts {
        let mut parts = DeprecatedParts::default();
        match expr.kind() {
            ExprKind::Literal(_) => {}
            ExprKind::Variable(root) => return self.reference(expr, root, &[]),
            ExprKind::Traversal { source, steps } => {
                return match source.kind() {
                    ExprKind::Variable(root) => self.reference(expr, root, steps),
                    _ => follow(self.parts_of(source), steps),
                };
            }
            ExprKind::TemplateWrap(inner)
            | ExprKind::Parenthesized(inner)
            | ExprKind::Unary(_, inner) => return self.parts_of(inner),
            ExprKind::JsonString(string) => {
                if let Ok(template) = &string.template {
                    return self.parts_of(template);
                }
            }
            ExprKind::Template(template) => return self.template(template),
            ExprKind::Call(call) => return self.call(call),
            ExprKind::Tuple(items) => {
                for item in items {
                    parts.add(self.parts_of(item).inside(Key::Any));
                }
            }
            ExprKind::Object(items) => {
                for item in items {
                    parts.add(self.parts_of(&item.key));
                    parts.add(self.parts_of(&item.value).inside(key_of(&item.key)));
                }
            }
            ExprKind::Binary(_, left, right) => {
                parts.add(self.parts_of(left).merged());
                parts.add(self.parts_of(right).merged());
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                for operand in [condition, then, otherwise] {
                    parts.add(self.parts_of(operand));
                }
            }
            ExprKind::For(each) => {
                let outer = self.bound.len();
                parts.add(self.enter_loop(&each.key_name, &each.value_name, &each.collection));
                for deciding in each.key.iter().chain(&each.condition) {
                    parts.add(self.parts_of(deciding));
                }
                let mut element = self.parts_of(&each.value);
                if each.grouped {
                    element = element.inside(Key::Any);
                }
                parts.add(element.inside(Key::Any));
                self.bound.truncate(outer);
            }
        }
        parts
    }

    /// Binds a loop's variables, and gives what its collection passes on to its result.
    fn enter_loop(
        &mut self,
        key: &Option<Name>,
        value: &Name,
        collection: &Expr,
    ) -> DeprecatedParts {
        let collection = self.parts_of(collection);
        if let Some(key) = key {
            self.bound.push((key.clone(), DeprecatedParts::default()));
        }
        self.bound
            .push((value.clone(), collection.inner().get(&Key::Any)));
        collection.outer()
    }

    fn template(&mut self, template: &[TemplatePart]) -> DeprecatedParts {
        let mut parts = DeprecatedParts::default();
        for part in template {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(inner) => parts.add(self.parts_of(inner)),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    parts.add(self.parts_of(condition));
                    for branch in [then, otherwise] {
                        parts.add(with_stack(|| self.template(branch)));
                    }
                }
                TemplatePart::For {
                    key_name,
                    value_name,
                    collection,
                    body,
                } => {
                    let outer = self.bound.len();
                    parts.add(self.enter_loop(key_name, value_name, collection));
                    parts.add(with_stack(|| self.template(body)));
                    self.bound.truncate(outer);
                }
            }
        }
        parts
    }

    /// The functions named here pass elements on untouched, or do not look at them.
    fn call(&mut self, call: &Call) -> DeprecatedParts {
        let name = call.core_name();
        let mut parts = DeprecatedParts::default();
        for (position, expr) in call.arguments.iter().enumerate() {
            let mut argument = self.parts_of(expr);
            if call.expand_final && position + 1 == call.arguments.len() {
                argument = argument.get(&Key::Any);
            }
            parts.add(match (name, position) {
                ("can", _) => DeprecatedParts::default(),
                ("keys" | "length", _) => argument.outer(),
                ("element", 0) => argument.get(&Key::Any),
                ("lookup", 0) => argument.get(&call.arguments.get(1).map_or(Key::Any, key_of)),
                ("values", _) => argument.get(&Key::Any).inside(Key::Any),
                ("flatten", _) => argument.get(&Key::Any).element_or_self().inside(Key::Any),
                (
                    "concat" | "ephemeralasnull" | "lookup" | "merge" | "nonsensitive" | "reverse"
                    | "sensitive" | "slice" | "tolist" | "tomap" | "try" | "zipmap",
                    _,
                ) => argument,
                _ => argument.merged(),
            });
        }
        parts
    }

    fn reference(&self, expr: &Expr, root: &Name, steps: &[Step]) -> DeprecatedParts {
        if let Some((_, parts)) = self.bound.iter().rfind(|(name, _)| name == root) {
            return follow(parts.clone(), steps);
        }
        // The references after the first are in indexes.
        let references = eval::references(expr);
        let Some(reference) = references
            .first()
            .filter(|it| it.span.start == expr.span.start)
        else {
            return DeprecatedParts::default();
        };
        let rest = &steps[steps.len() - reference.rest.len() - reference.computed.len()..];
        if let Reference::ModuleCall(name) = &reference.subject
            && let Some((_, call)) = self.graph.callee(self.module, name)
            && let Some((key, output)) = narrow_output(&call.config.repetition, reference)
            && let Some(node) = call.outputs.get(output)
        {
            let used = if key == InstanceKey::None { 1 } else { 2 };
            return follow(self.by_node[*node].clone(), &rest[used..]);
        }
        let parts = match &reference.subject {
            Reference::SelfObject => &self.self_object,
            Reference::Each(name) if &**name == "value" => &self.each_value,
            subject => match self.graph.modules[self.module].names.get(subject) {
                Some(node) => &self.by_node[*node],
                None => return DeprecatedParts::default(),
            },
        };
        follow(parts.clone(), rest)
    }
}

fn key_of(expr: &Expr) -> Key {
    expr.as_literal_string()
        .map_or(Key::Any, |name| Key::Name(name.into()))
}

fn follow(mut parts: DeprecatedParts, steps: &[Step]) -> DeprecatedParts {
    for step in steps {
        parts = match &step.kind {
            StepKind::Attribute(name) => parts.get(&Key::Name(name.clone())),
            StepKind::Index(key) => parts.get(&key_of(key)),
            StepKind::Splat(each) => {
                let element = with_stack(|| follow(parts.inner().element_or_self(), each));
                let mut result = parts.outer();
                result.add(element.inside(Key::Any));
                result
            }
        };
    }
    parts
}
