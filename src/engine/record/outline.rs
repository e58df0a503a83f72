//! An expression as text that layout and comments do not change. It is part of the stored format.

use std::fmt::Write;

use planwalk_lang::syntax::{Expr, ExprKind, Step, StepKind, TemplatePart, UnaryOp};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::json;

/// An expression without the parts that are recorded by themselves.
pub(super) struct Outline<'a> {
    pub text: String,
    /// The branches of its conditionals, and the objects and tuples that are written out in it.
    pub parts: Vec<&'a Expr>,
}

/// The expression inside any brackets or quotes that change nothing.
pub(super) fn unwrapped(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr.kind() {
            ExprKind::Parenthesized(inner) | ExprKind::TemplateWrap(inner) => inner,
            ExprKind::JsonString(string) if let Ok(inner) = &string.template => inner,
            _ => return expr,
        };
    }
}

impl<'a> Outline<'a> {
    pub(super) fn of(expr: &'a Expr) -> Self {
        let mut outline = Self {
            text: String::new(),
            parts: Vec::new(),
        };
        outline.whole(unwrapped(expr));
        outline
    }

    fn word(&mut self, word: impl std::fmt::Display) {
        _ = write!(self.text, "{word} ");
    }

    fn part(&mut self, expr: &'a Expr) {
        self.word('_');
        self.parts.push(expr);
    }

    fn operand(&mut self, expr: &'a Expr) {
        match unwrapped(expr).kind() {
            ExprKind::Object(items) if items.len() > 1 => self.part(expr),
            ExprKind::Tuple(items) if items.len() > 1 => self.part(expr),
            _ => with_stack(|| self.whole(unwrapped(expr))),
        }
    }

    fn whole(&mut self, expr: &'a Expr) {
        self.word('(');
        match expr.kind() {
            ExprKind::Literal(value) => self.word(json::encode_plain(value).unwrap_or_default()),
            ExprKind::Variable(name) => self.word(name),
            ExprKind::Template(parts) => self.template(parts),
            ExprKind::Traversal { source, steps } => {
                self.operand(source);
                self.steps(steps);
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                self.word('?');
                self.operand(condition);
                self.part(then);
                self.part(otherwise);
            }
            kind => {
                self.operator(kind);
                for child in expr.children() {
                    self.operand(child);
                }
            }
        }
        self.word(')');
    }

    /// What a kind of expression has besides its operands.
    fn operator(&mut self, kind: &ExprKind) {
        match kind {
            ExprKind::Tuple(_) => self.word('['),
            ExprKind::Object(_) => self.word('{'),
            ExprKind::Call(call) => self.word(format_args!("{}{}", call.name, call.expand_final)),
            ExprKind::Unary(UnaryOp::Negate, _) => self.word('-'),
            ExprKind::Unary(UnaryOp::Not, _) => self.word('!'),
            ExprKind::Binary(operator, ..) => self.word(operator.symbol()),
            ExprKind::For(each) => self.word(format_args!(
                "for {},{} {} {}",
                each.key_name.as_deref().unwrap_or_default(),
                each.value_name,
                each.key.is_some(),
                each.grouped
            )),
            _ => {}
        }
    }

    fn steps(&mut self, steps: &'a [Step]) {
        for step in steps {
            match &step.kind {
                StepKind::Attribute(name) => self.word(format_args!(".{name}")),
                StepKind::Index(key) => self.operand(key),
                StepKind::Splat(each) => {
                    self.word("[*");
                    with_stack(|| self.steps(each));
                    self.word(']');
                }
            }
        }
    }

    fn template(&mut self, parts: &'a [TemplatePart]) {
        self.word('"');
        for part in parts {
            match part {
                TemplatePart::Text(text) => self.word(format_args!("{}:{text}", text.len())),
                TemplatePart::Interpolation(expr) => self.operand(expr),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.word("if");
                    self.operand(condition);
                    with_stack(|| self.template(then));
                    with_stack(|| self.template(otherwise));
                }
                TemplatePart::For {
                    key_name,
                    value_name,
                    collection,
                    body,
                } => {
                    let key_name = key_name.as_deref().unwrap_or_default();
                    self.word(format_args!("for {key_name},{value_name}"));
                    self.operand(collection);
                    with_stack(|| self.template(body));
                }
            }
        }
        self.word('"');
    }
}
