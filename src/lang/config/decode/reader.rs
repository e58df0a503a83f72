//! Takes known arguments and blocks out of a body, and reports what is left.

use std::sync::Arc;

use crate::addr::Name;
use crate::diag::{Diagnostic, Diagnostics, Reported, Span, did_you_mean};
use crate::eval;
use crate::syntax::{self, Attribute, Block, Body, Expr, ExprKind, Label, StaticTraversal};
use crate::value::{self, Type, Value};

/// An optional argument that is invalid is reported and then counts as unset, so that the rest of
/// the block is still checked.
pub struct Reader<'a> {
    attributes: Vec<Attribute>,
    blocks: Vec<Block>,
    asked_attributes: Vec<&'static str>,
    asked_blocks: Vec<&'static str>,
    body_span: Span,
    header_span: Span,
    pub diagnostics: &'a mut Diagnostics,
}

impl<'a> Reader<'a> {
    pub fn new(block: &Block, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            header_span: block.header_span,
            ..Self::of_file(&block.body, diagnostics)
        }
    }

    pub fn of_file(body: &Body, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            attributes: body.attributes.to_vec(),
            blocks: body.blocks.to_vec(),
            asked_attributes: Vec::new(),
            asked_blocks: Vec::new(),
            body_span: body.span,
            header_span: body.span,
            diagnostics,
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub(crate) fn attribute(&mut self, name: &'static str) -> Option<Attribute> {
        self.asked_attributes.push(name);
        let mut taken: Vec<_> = self
            .attributes
            .extract_if(.., |attribute| &*attribute.name == name)
            .collect();
        if let [first, second, ..] = &taken[..] {
            self.report(duplicate(
                &format!("argument `{name}`"),
                second.name_span,
                first.name_span,
            ));
        }
        taken.pop()
    }

    pub fn expr(&mut self, name: &'static str) -> Option<Expr> {
        self.attribute(name).map(|attribute| attribute.value)
    }

    pub fn required(&mut self, name: &'static str) -> Result<Expr, Reported> {
        self.expr(name).ok_or_else(|| {
            let detail = format!("This block needs the argument `{name}`.");
            self.diagnostics.report(
                Diagnostic::error("Missing required argument")
                    .detail(detail)
                    .at(self.header_span),
            )
        })
    }

    pub fn string(&mut self, name: &'static str) -> Option<String> {
        let expr = self.expr(name)?;
        self.diagnostics.record(constant_string(&expr)).ok()
    }

    pub fn bool(&mut self, name: &'static str) -> Option<bool> {
        let expr = self.expr(name)?;
        self.diagnostics
            .record(constant_as(&expr, &Type::Bool))
            .ok()?
            .as_bool()
    }

    /// An argument that must be one of a few bare words.
    pub fn keyword<T: Copy>(&mut self, name: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let expr = self.expr(name)?;
        let word = unquoted_traversal(&expr, self.diagnostics)
            .filter(|traversal| traversal.steps.is_empty());
        let choice = word.and_then(|word| choices.iter().find(|(known, _)| *known == &*word.root));
        if choice.is_none() {
            let words: Vec<_> = choices
                .iter()
                .map(|(word, _)| format!("`{word}`"))
                .collect();
            let detail = format!("`{name}` takes the keyword {}.", words.join(" or "));
            self.report(
                Diagnostic::error("Invalid keyword")
                    .detail(detail)
                    .at(expr.span),
            );
        }
        choice.map(|(_, value)| *value)
    }

    /// The items of an argument that must be written as `[a, b]`.
    pub fn list(&mut self, name: &'static str) -> Vec<Expr> {
        let items = self
            .expr(name)
            .and_then(|expr| self.diagnostics.record(static_list(&expr)).ok());
        items.unwrap_or_default()
    }

    /// The blocks of one type that have the right number of labels; `labels` names those.
    pub fn blocks(&mut self, name: &'static str, labels: &[&str]) -> Vec<Block> {
        self.asked_blocks.push(name);
        let mut taken: Vec<_> = self
            .blocks
            .extract_if(.., |block| &*block.name == name)
            .collect();
        let is_property =
            |attribute: &mut Attribute| attribute.from_json && &*attribute.name == name;
        let properties: Vec<_> = self.attributes.extract_if(.., is_property).collect();
        if !properties.is_empty() {
            let body = Body::new(properties, Vec::new(), self.body_span);
            taken.extend_from_slice(
                &body
                    .with_blocks(|_| Some(labels.len()), self.diagnostics)
                    .blocks,
            );
        }
        taken.retain(|block| self.diagnostics.record(check_labels(block, labels)).is_ok());
        taken
    }

    /// A block that may appear once at most.
    pub fn block(&mut self, name: &'static str, labels: &[&str]) -> Option<Block> {
        let mut blocks = self.blocks(name, labels).into_iter();
        let first = blocks.next()?;
        for extra in blocks {
            self.report(duplicate(
                &format!("`{name}` block"),
                extra.header_span,
                first.header_span,
            ));
        }
        Some(first)
    }

    /// Takes out whatever has this name, argument or block, and reports each.
    pub(crate) fn refuse(&mut self, name: &str, error: impl Fn() -> Diagnostic) {
        let attributes = self
            .attributes
            .extract_if(.., |attribute| &*attribute.name == name);
        let blocks = self.blocks.extract_if(.., |block| &*block.name == name);
        let spans = attributes
            .map(|attribute| attribute.name_span)
            .chain(blocks.map(|block| block.header_span));
        self.diagnostics.extend(spans.map(|span| error().at(span)));
    }

    /// Refuses a part of the language that planwalk lacks.
    pub fn refuse_feature(&mut self, name: &str, feature: &str) {
        self.refuse(name, || unsupported_feature(name, feature));
    }

    /// Refuses blocks that the language keeps for itself, so that no schema can claim them.
    pub(crate) fn refuse_reserved_blocks(&mut self, names: &[&'static str]) {
        for name in names {
            for block in self.blocks(name, &[]) {
                let detail = format!("A `{name}` block has no meaning here.");
                self.report(
                    Diagnostic::error("Reserved block type")
                        .detail(detail)
                        .at(block.header_span),
                );
            }
            self.asked_blocks.pop();
        }
    }

    /// What is left, for a schema to describe. A `_` block adds names that would be meta-arguments.
    pub(crate) fn rest(mut self) -> Body {
        if let Some(escaped) = self.block("_", &[]) {
            for attribute in escaped.body.attributes.iter() {
                match self
                    .attributes
                    .iter()
                    .find(|other| other.name == attribute.name)
                {
                    Some(other) => {
                        let what = format!("argument `{}`", attribute.name);
                        self.diagnostics.push(duplicate(
                            &what,
                            attribute.name_span,
                            other.name_span,
                        ));
                    }
                    None => self.attributes.push(attribute.clone()),
                }
            }
            self.blocks.extend_from_slice(&escaped.body.blocks);
        }
        Body::new(self.attributes, self.blocks, self.body_span)
    }

    /// Reports everything that was not asked for.
    pub fn finish(self) {
        for attribute in &self.attributes {
            let name = &*attribute.name;
            let help = if self.asked_blocks.contains(&name) {
                Some(format!(
                    "`{name}` is a block: write it without the equals sign."
                ))
            } else {
                did_you_mean(name, self.asked_attributes.iter().chain(&self.asked_blocks))
            };
            let error = Diagnostic::error("Unsupported argument")
                .detail(format!("`{name}` is not expected here."));
            self.diagnostics
                .push(error.at(attribute.name_span).maybe_help(help));
        }
        for block in &self.blocks {
            let help = if self.asked_attributes.contains(&&*block.name) {
                Some(format!(
                    "`{}` is an argument: write it with an equals sign.",
                    block.name
                ))
            } else {
                did_you_mean(&block.name, &self.asked_blocks)
            };
            self.diagnostics
                .push(unexpected_block(block).maybe_help(help));
        }
    }
}

fn unexpected_block(block: &Block) -> Diagnostic {
    Diagnostic::error("Unsupported block type")
        .detail(format!("A `{}` block is not expected here.", block.name))
        .at(block.name_span)
}

/// The arguments of a body that may hold any arguments and no blocks.
pub fn only_attributes(body: &Body, diagnostics: &mut Diagnostics) -> Arc<[Attribute]> {
    body.check_unique_attributes(diagnostics);
    for block in body.blocks.iter() {
        diagnostics.push(
            unexpected_block(block)
                .help(format!("For an object, write {} = {{ ... }}.", block.name)),
        );
    }
    body.attributes.clone()
}

fn check_labels(block: &Block, labels: &[&str]) -> Result<(), Diagnostic> {
    let (summary, span) = match block.labels.get(labels.len()) {
        Some(extra) => ("Too many labels", extra.span),
        None if block.labels.len() < labels.len() => ("Missing label", block.header_span),
        None => return Ok(()),
    };
    let form = labels.iter().fold(block.name.to_string(), |form, label| {
        format!("{form} \"{label}\"")
    });
    Err(Diagnostic::error(summary)
        .detail(format!("This block is written as {form} {{ ... }}."))
        .at(span))
}

pub fn duplicate(what: &str, span: Span, first: Span) -> Diagnostic {
    Diagnostic::error(format!("Duplicate {what}"))
        .detail("There may be only one.")
        .at(span)
        .label(first, "the first is here")
}

/// A label that expressions must be able to spell.
pub fn identifier(label: &Label, what: &str, diagnostics: &mut Diagnostics) -> Name {
    if !syntax::is_identifier(&label.text) {
        diagnostics.push(invalid_identifier(what, label.span));
    }
    label.text.clone()
}

pub(crate) fn invalid_identifier(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("Invalid {what}"))
        .detail("A name starts with a letter or an underscore, and holds only letters, digits, underscores and dashes.")
        .at(span)
}

fn constant_as(expr: &Expr, ty: &Type) -> Result<Value, Diagnostics> {
    let converted = value::convert(&eval::constant(expr)?, ty).ok();
    converted.filter(|value| !value.is_null()).ok_or_else(|| {
        let detail = format!("This must be {}.", ty.with_article());
        Diagnostic::error("Unsuitable value")
            .detail(detail)
            .at(expr.span)
            .into()
    })
}

pub(crate) fn constant_string(expr: &Expr) -> Result<String, Diagnostics> {
    Ok(constant_as(expr, &Type::String)?
        .as_str()
        .unwrap_or_default()
        .to_owned())
}

pub(crate) fn static_list(expr: &Expr) -> Result<Vec<Expr>, Diagnostic> {
    expr.as_list().map(<[Expr]>::to_vec).ok_or_else(|| {
        Diagnostic::error("List required")
            .detail(
                "This is read before anything is evaluated, so it must be written out as [a, b].",
            )
            .at(expr.span)
    })
}

pub fn static_traversal(expr: &Expr) -> Result<StaticTraversal, Diagnostic> {
    expr.as_traversal()
        .ok_or_else(|| not_a_traversal(expr.span))
}

pub(crate) fn not_a_traversal(span: Span) -> Diagnostic {
    Diagnostic::error("Address required")
        .detail("This must be a bare name, followed only by attributes and literal keys.")
        .at(span)
}

/// A traversal, which old configurations put in quotes.
pub(crate) fn unquoted_traversal(
    expr: &Expr,
    diagnostics: &mut Diagnostics,
) -> Option<StaticTraversal> {
    let (ExprKind::Literal(_), Some(text)) = (expr.kind(), expr.as_literal_string()) else {
        return expr.as_traversal();
    };
    let traversal = syntax::parse_expression(&expr.span.file_name(), text)
        .ok()?
        .as_traversal()?;
    diagnostics.push(
        Diagnostic::warning("Quotes are deprecated here")
            .detail("This is a reference or a keyword, and not a string.")
            .at(expr.span)
            .help("Remove the quotes."),
    );
    Some(StaticTraversal {
        root_span: expr.span,
        span: expr.span,
        ..traversal
    })
}

pub(crate) fn unsupported_feature(name: &str, feature: &str) -> Diagnostic {
    Diagnostic::error(format!("planwalk does not support {feature}")).detail(format!(
        "`{name}` cannot be ignored without changing what the configuration means."
    ))
}
