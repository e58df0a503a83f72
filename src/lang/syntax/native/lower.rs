//! Turns hcl-rs's tree of the masked text into our tree of the source.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::{self as edit, BinaryOperator, Expression, TraversalOperator, UnaryOperator};
use hcl::edit::structure::{self, BlockLabel, Structure};
use hcl::edit::template::{Directive, Element, Template};
use hcl::edit::{Decorated, Ident};

use rustc_hash::FxHashMap;

use super::mask::Masked;
use crate::syntax::identifier::is_identifier_continue;
use crate::syntax::source::{MAX_SPLATS, Origin, SyntaxError};
use crate::syntax::token::number_length;
use crate::syntax::{
    Attribute, BinaryOp, Block, Body, Call, Expr, ExprKind, ForExpr, Label, ObjectItem, Step,
    StepKind, TemplatePart, UnaryOp,
};
use crate::system::with_stack;
use crate::value::{Number, Type, Value};

type Result<T> = std::result::Result<T, SyntaxError>;

/// Expressions that were parsed apart, by the range of the parentheses that stand in for them.
pub(super) type Lifted = FxHashMap<Range<usize>, Expr>;

pub(super) struct Lowering<'a> {
    pub source: &'a [u8],
    pub masked: &'a Masked,
    pub origin: Origin,
    pub lifted: &'a Lifted,
    /// The offset in `source` of the text that hcl-rs was given.
    pub base: usize,
}

fn name_of(ident: &Decorated<Ident>) -> Arc<str> {
    ident.as_str().into()
}

impl Lowering<'_> {
    fn range_of(&self, node: &impl hcl::edit::Span) -> Range<usize> {
        let range = node.span().unwrap_or_default();
        self.base + range.start..self.base + range.end
    }

    fn node(&self, kind: ExprKind, range: Range<usize>) -> Expr {
        Expr::new(kind, self.origin.span(range))
    }

    pub(crate) fn body(&self, body: &structure::Body, range: Range<usize>) -> Result<Body> {
        let mut attributes = Vec::new();
        let mut blocks = Vec::new();
        for item in body {
            match item {
                Structure::Attribute(attribute) => attributes.push(self.attribute(attribute)?),
                Structure::Block(block) => blocks.push(self.block(block)?),
            }
        }
        Ok(Body::new(attributes, blocks, self.origin.span(range)))
    }

    fn attribute(&self, attribute: &structure::Attribute) -> Result<Attribute> {
        let name = self.range_of(&attribute.key);
        let end = self.range_of(&attribute.value).end;
        // After a tuple or a call, hcl-rs lets an expression run on to the next line.
        let breaks = &self.masked.line_breaks;
        if let Some(&at) = breaks.get(breaks.partition_point(|&at| at < name.start))
            && at < end
        {
            let detail = "To continue an expression on the next line, put it in parentheses.";
            return Err(SyntaxError::new(
                "Line break in an expression",
                detail,
                at..at,
            ));
        }
        Ok(Attribute {
            name: name_of(&attribute.key),
            span: self.origin.span(name.start..end),
            name_span: self.origin.span(name),
            value: self.expression(&attribute.value)?,
            from_json: false,
        })
    }

    fn block(&self, block: &structure::Block) -> Result<Block> {
        let name = self.range_of(&block.ident);
        let whole = self.range_of(block);
        let mut header_end = name.end;
        let mut labels = Vec::with_capacity(block.labels.len());
        for label in &block.labels {
            let range = self.range_of(label);
            header_end = range.end;
            let text = match label {
                BlockLabel::Ident(ident) => name_of(ident),
                BlockLabel::String(_) => self.text(range.clone()).into(),
            };
            labels.push(Label {
                text,
                span: self.origin.span(range),
            });
        }
        let gap = self.masked.text[header_end..].find('{').unwrap_or(0);
        Ok(Block {
            name: name_of(&block.ident),
            header_span: self.origin.span(name.start..header_end),
            name_span: self.origin.span(name),
            labels,
            body: self.body(&block.body, header_end + gap..whole.end)?,
            span: self.origin.span(whole),
        })
    }

    pub(crate) fn expression(&self, expression: &Expression) -> Result<Expr> {
        with_stack(|| self.lower(expression))
    }

    fn lower(&self, expression: &Expression) -> Result<Expr> {
        let range = self.range_of(expression);
        let kind = match expression {
            Expression::Null(_) => ExprKind::Literal(Value::null(Type::Dynamic)),
            Expression::Bool(value) => ExprKind::Literal(Value::bool(*value.value())),
            Expression::Number(_) => return self.signed_number(range, &[], 0),
            Expression::String(_) => ExprKind::Literal(Value::string(self.text(range.clone()))),
            Expression::StringTemplate(template) => return self.template(template.iter(), range),
            Expression::Array(items) if self.source[range.start] == b'{' => {
                let keys_and_values = items.iter().step_by(2).zip(items.iter().skip(1).step_by(2));
                let items = keys_and_values.map(|(key, value)| self.object_item(key, value));
                ExprKind::Object(items.collect::<Result<_>>()?)
            }
            Expression::Array(items) => ExprKind::Tuple(self.expressions(items.iter())?),
            Expression::Parenthesis(inner) => {
                if let Some(lifted) = self.lifted.get(&range) {
                    return Ok(lifted.clone());
                }

                ExprKind::Parenthesized(self.expression(inner.inner())?)
            }
            Expression::Variable(name) => ExprKind::Variable(name_of(name)),
            Expression::Conditional(conditional) => ExprKind::Conditional {
                condition: self.expression(&conditional.cond_expr)?,
                then: self.expression(&conditional.true_expr)?,
                otherwise: self.expression(&conditional.false_expr)?,
            },
            Expression::FuncCall(call) => ExprKind::Call(self.call(call, range.start)?),
            Expression::Traversal(traversal) => match &traversal.expr {
                Expression::Number(number) => {
                    return self.signed_number(
                        self.range_of(number),
                        &traversal.operators,
                        range.end,
                    );
                }
                source => ExprKind::Traversal {
                    source: self.expression(source)?,
                    steps: self.steps(&traversal.operators)?,
                },
            },
            Expression::UnaryOp(unary) => {
                let operator = match unary.operator.value() {
                    UnaryOperator::Neg => UnaryOp::Negate,
                    UnaryOperator::Not => UnaryOp::Not,
                };
                ExprKind::Unary(operator, self.expression(&unary.expr)?)
            }
            Expression::BinaryOp(binary) => ExprKind::Binary(
                binary_operator(*binary.operator.value()),
                self.expression(&binary.lhs_expr)?,
                self.expression(&binary.rhs_expr)?,
            ),
            Expression::ForExpr(repeat) => ExprKind::For(self.for_expression(repeat)?),
            // Masking leaves no heredoc, and only those objects that open with `for`.
            Expression::Object(_) | Expression::HeredocTemplate(_) => {
                let detail = "Expected `for NAME in COLLECTION : KEY => VALUE`.";
                return Err(SyntaxError::new("Invalid for expression", detail, range));
            }
        };
        Ok(self.node(kind, range))
    }

    /// hcl-rs would read the single name `inlist` as `in list`.
    fn after_keyword(&self, expression: &Expression) -> Result<Expr> {
        let start = self.range_of(expression).start;
        let (before, after) = self.masked.text.split_at(start);
        if before.ends_with(is_identifier_continue) && after.starts_with(is_identifier_continue) {
            return Err(SyntaxError::new(
                "Invalid syntax",
                "Expected a space after the keyword.",
                start..start,
            ));
        }
        self.expression(expression)
    }

    fn expressions<'e>(&self, items: impl Iterator<Item = &'e Expression>) -> Result<Vec<Expr>> {
        items.map(|item| self.expression(item)).collect()
    }

    /// hcl-rs takes a minus sign as part of the number, though it binds looser than `operators`,
    /// which end at `end`.
    fn signed_number(
        &self,
        range: Range<usize>,
        operators: &[Decorated<TraversalOperator>],
        end: usize,
    ) -> Result<Expr> {
        let end = end.max(range.end);
        let digits = range.start + self.masked.text[range.clone()].find('0').unwrap_or(0);
        let mut expr = self.number(digits)?;
        if !operators.is_empty() {
            let steps = self.steps(operators)?;
            expr = self.node(
                ExprKind::Traversal {
                    source: expr,
                    steps,
                },
                digits..end,
            );
        }
        if digits > range.start {
            expr = self.node(ExprKind::Unary(UnaryOp::Negate, expr), range.start..end);
        }
        Ok(expr)
    }

    fn number(&self, start: usize) -> Result<Expr> {
        let range = start..start + number_length(&self.source[start..]);
        match Number::parse(&String::from_utf8_lossy(&self.source[range.clone()])) {
            Ok(number) => Ok(self.node(ExprKind::Literal(Value::number(number)), range)),
            Err(_) => {
                let detail = "This is malformed, or outside the range of numbers.";
                Err(SyntaxError::new("Invalid number", detail, range))
            }
        }
    }

    fn object_item(&self, key: &Expression, value: &Expression) -> Result<ObjectItem> {
        let value = self.expression(value)?;
        if let Expression::Variable(_) | Expression::Null(_) | Expression::Bool(_) = key {
            let name = Value::string(&self.masked.text[self.range_of(key)]);
            let key = self.node(ExprKind::Literal(name), self.range_of(key));
            return Ok(ObjectItem {
                key,
                value,
                bare_key: true,
            });
        }
        let key = self.expression(key)?;
        Ok(ObjectItem {
            bare_key: key.as_traversal().is_some(),
            key,
            value,
        })
    }

    fn call(&self, call: &edit::FuncCall, start: usize) -> Result<Call> {
        let parts = call.name.namespace.iter().chain([&call.name.name]);
        Ok(Call {
            name: parts
                .map(|part| part.as_str())
                .collect::<Vec<_>>()
                .join("::")
                .into(),
            name_span: self.origin.span(start..self.range_of(&call.name.name).end),
            arguments: self.expressions(call.args.iter())?,
            expand_final: call.args.expand_final(),
        })
    }

    fn for_expression(&self, repeat: &edit::ForExpr) -> Result<ForExpr> {
        Ok(ForExpr {
            key_name: repeat.intro.key_var.as_ref().map(name_of),
            value_name: name_of(&repeat.intro.value_var),
            collection: self.after_keyword(&repeat.intro.collection_expr)?,
            key: repeat
                .key_expr
                .as_ref()
                .map(|key| self.expression(key))
                .transpose()?,
            value: self.expression(&repeat.value_expr)?,
            grouped: repeat.grouping,
            condition: repeat
                .cond
                .as_ref()
                .map(|cond| self.after_keyword(&cond.expr))
                .transpose()?,
        })
    }

    /// Nests under `[*]` all that follows it, and under `.*` only the dotted steps that follow.
    fn steps(&self, operators: &[Decorated<TraversalOperator>]) -> Result<Vec<Step>> {
        use TraversalOperator::*;
        let is_splat =
            |operator: &&Decorated<TraversalOperator>| matches!(operator.value(), FullSplat(_));
        if let Some(extra) = operators.iter().filter(is_splat).nth(MAX_SPLATS) {
            return Err(SyntaxError::too_deep(
                "Splats",
                MAX_SPLATS,
                self.range_of(extra),
            ));
        }
        let mut steps = Vec::with_capacity(operators.len());
        let mut rest = operators;
        while let Some((operator, following)) = rest.split_first() {
            rest = following;
            let range = self.range_of(operator);
            let kind = match operator.value() {
                GetAttr(name) => StepKind::Attribute(name_of(name)),
                Index(key) => StepKind::Index(self.expression(key)?),
                LegacyIndex(digits) => {
                    if self.source[self.range_of(digits)].contains(&b'.') {
                        let detail = "Dotted indexes cannot be chained. Write `[0][1]` instead.";
                        return Err(SyntaxError::new("Invalid index", detail, range));
                    }
                    StepKind::Index(self.number(self.range_of(digits).start)?)
                }
                FullSplat(_) => StepKind::Splat(self.steps(std::mem::take(&mut rest))?),
                AttrSplat(_) => {
                    let is_dotted = |next: &&Decorated<TraversalOperator>| {
                        matches!(next.value(), GetAttr(_) | LegacyIndex(_))
                    };
                    let each;
                    (each, rest) = rest.split_at(rest.iter().take_while(is_dotted).count());
                    if let Some(next) = rest.first()
                        && matches!(next.value(), AttrSplat(_))
                    {
                        let detail = "One `.*` cannot be inside another. Write `[*]` instead.";
                        return Err(SyntaxError::new(
                            "Nested splat",
                            detail,
                            self.range_of(next),
                        ));
                    }
                    StepKind::Splat(self.steps(each)?)
                }
            };
            steps.push(Step {
                kind,
                span: self.origin.span(range),
            });
        }
        Ok(steps)
    }

    /// The real text that the filler in `range` stands for.
    fn text(&self, range: Range<usize>) -> String {
        let pieces = &self.masked.pieces;
        let inside = &pieces[pieces.partition_point(|piece| piece.start < range.start)..];
        let inside = inside.iter().take_while(|piece| piece.start < range.end);
        inside.map(|piece| piece.text.as_str()).collect()
    }

    pub(crate) fn template<'e>(
        &self,
        elements: impl Iterator<Item = &'e Element>,
        range: Range<usize>,
    ) -> Result<Expr> {
        let mut parts = elements
            .map(|element| self.part(element))
            .collect::<Result<Vec<_>>>()?;
        let kind = match &parts[..] {
            [] => ExprKind::Literal(Value::string("")),
            [TemplatePart::Text(text)] => ExprKind::Literal(Value::string(&**text)),
            [TemplatePart::Interpolation(inner)] => ExprKind::TemplateWrap(inner.clone()),
            _ => {
                parts.retain(|part| !matches!(part, TemplatePart::Text(text) if text.is_empty()));
                ExprKind::Template(parts)
            }
        };
        Ok(self.node(kind, range))
    }

    fn parts(&self, template: &Template) -> Result<Vec<TemplatePart>> {
        template.iter().map(|element| self.part(element)).collect()
    }

    fn part(&self, element: &Element) -> Result<TemplatePart> {
        Ok(match element {
            Element::Literal(filler) => TemplatePart::Text(self.text(self.range_of(filler)).into()),
            Element::Interpolation(inner) => {
                TemplatePart::Interpolation(self.expression(&inner.expr)?)
            }
            Element::Directive(directive) => match &**directive {
                Directive::If(branch) => TemplatePart::If {
                    condition: self.after_keyword(&branch.if_expr.cond_expr)?,
                    then: self.parts(&branch.if_expr.template)?,
                    otherwise: match &branch.else_expr {
                        Some(otherwise) => self.parts(&otherwise.template)?,
                        None => Vec::new(),
                    },
                },
                Directive::For(repeat) => TemplatePart::For {
                    key_name: repeat.for_expr.key_var.as_ref().map(name_of),
                    value_name: name_of(&repeat.for_expr.value_var),
                    collection: self.after_keyword(&repeat.for_expr.collection_expr)?,
                    body: self.parts(&repeat.for_expr.template)?,
                },
            },
        })
    }
}

fn binary_operator(operator: BinaryOperator) -> BinaryOp {
    match operator {
        BinaryOperator::Or => BinaryOp::Or,
        BinaryOperator::And => BinaryOp::And,
        BinaryOperator::Eq => BinaryOp::Equal,
        BinaryOperator::NotEq => BinaryOp::NotEqual,
        BinaryOperator::Less => BinaryOp::Less,
        BinaryOperator::LessEq => BinaryOp::LessOrEqual,
        BinaryOperator::Greater => BinaryOp::Greater,
        BinaryOperator::GreaterEq => BinaryOp::GreaterOrEqual,
        BinaryOperator::Plus => BinaryOp::Add,
        BinaryOperator::Minus => BinaryOp::Subtract,
        BinaryOperator::Mul => BinaryOp::Multiply,
        BinaryOperator::Div => BinaryOp::Divide,
        BinaryOperator::Mod => BinaryOp::Modulo,
    }
}
