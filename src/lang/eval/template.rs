//! Strings with interpolations and directives.

use super::evaluator::Evaluator;
use super::loops::LoopNames;
use crate::diag::{Diagnostic, Span};
use crate::syntax::{Expr, TemplatePart};
use crate::system::with_stack;
use crate::value::{Kind, Marks, Refinements, Type, Value, limits};

/// How much of the text before an unknown is promised as its prefix.
const MAX_PREFIX: usize = 128;

/// The text so far. It stops growing at the first unknown.
#[derive(Default)]
struct Text {
    known: String,
    is_unknown: bool,
    marks: Marks,
}

impl Text {
    fn push(&mut self, text: &str) {
        if !self.is_unknown {
            self.known.push_str(text);
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn interpolated(&mut self, parts: &[TemplatePart], span: Span) -> Value {
        let mut text = Text::default();
        self.write_parts(parts, span, &mut text);
        let value = if text.is_unknown {
            let prefix = &text.known[..text.known.floor_char_boundary(MAX_PREFIX)];
            Value::refined(Type::String, Refinements::not_null().with_prefix(prefix))
        } else {
            Value::string(text.known)
        };
        value.with_marks(text.marks)
    }

    fn write_parts(&mut self, parts: &[TemplatePart], span: Span, text: &mut Text) {
        for part in parts {
            let start = text.known.len();
            let was_unknown = text.is_unknown;
            match part {
                TemplatePart::Text(literal) => text.push(literal),
                TemplatePart::Interpolation(expr) => self.interpolate(expr, text),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    let choice = self.condition(condition);
                    text.marks |= choice.marks();
                    text.is_unknown |= choice.is_unknown();
                    for (taken_when, branch) in [(true, then), (false, otherwise)] {
                        if choice.as_bool() == Some(taken_when) {
                            with_stack(|| self.write_parts(branch, span, text));
                        } else {
                            // The untaken branch gives its marks, and nothing else.
                            let mut untaken = Text {
                                is_unknown: true,
                                ..Text::default()
                            };
                            self.quietly(|this| {
                                with_stack(|| this.write_parts(branch, span, &mut untaken))
                            });
                            text.marks |= untaken.marks;
                        }
                    }
                }
                TemplatePart::For {
                    key_name,
                    value_name,
                    collection,
                    body,
                } => {
                    let collection = self.iterable(collection);
                    let outer_marks = text.marks;
                    text.marks |= collection.marks();
                    text.is_unknown = collection.is_unknown();
                    let names = LoopNames {
                        key: key_name.as_ref(),
                        value: value_name,
                    };
                    self.for_each_element(&collection, names, span, |this| {
                        with_stack(|| this.write_parts(body, span, text))
                    });
                    // Terraform's unknown result has the marks of a known collection, and no others.
                    if collection.is_unknown() {
                        text.marks = outer_marks;
                    } else if text.is_unknown {
                        text.marks = outer_marks | collection.marks();
                    }
                    text.is_unknown |= was_unknown;
                }
            }
            // A directive that is partly unknown adds nothing to the prefix.
            if text.is_unknown {
                text.known.truncate(start);
            }
            if !self.within_limit(span, limits::check_string(text.known.len())) {
                return;
            }
        }
    }

    fn interpolate(&mut self, expr: &Expr, text: &mut Text) {
        let value = self.eval(expr);
        text.marks |= value.marks();
        match value.kind() {
            Kind::String(string) => text.push(string),
            Kind::Number(number) => text.push(&number.to_string()),
            Kind::Bool(flag) => text.push(if flag { "true" } else { "false" }),
            Kind::Unknown(_) => text.is_unknown = true,
            Kind::Null => self.fail_null(expr, &Type::String, "The interpolated value"),
            _ => {
                self.fail(expr, || {
                    Diagnostic::error("Wrong type")
                        .detail(format!(
                            "A template cannot include {}.",
                            value.ty().with_article()
                        ))
                        .help("Turn it into a string with join() or jsonencode().")
                });
            }
        }
    }
}
