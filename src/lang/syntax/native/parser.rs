//! Masks, parses and lowers one top-level item, expression or template.

use std::ops::Range;

use hcl::edit::parser;

use super::chains;
use super::error::explain;
use super::lower::{Lifted, Lowering};
use super::mask::{Masked, Root};
use crate::syntax::source::{Origin, SyntaxError};
use crate::syntax::token::{Kind, Token, tokenize, tokenize_template};
use crate::syntax::{Body, Expr};
use crate::system::with_stack_of;

/// The levels that hcl-rs reads, and the stack that it takes for each in a debug build.
const PARSER_LEVELS: usize = 64;
const STACK_PER_LEVEL: usize = 48 << 10;
/// The levels that any expression fits in, once its large parts are lifted out.
const LEVELS_FOR_AN_EXPRESSION: usize = 16;

/// A body that holds the one block or attribute that `tokens` spell.
pub(in crate::syntax) fn item(
    source: &[u8],
    tokens: &[Token],
    origin: Origin,
) -> Result<Body, SyntaxError> {
    let mut masked = Masked::new(source, tokens, Root::Body)?;
    // Without this, an attribute that the end of the file cuts short gets a vague error.
    masked.text.push('\n');
    let input = Input {
        source,
        tokens,
        masked,
        origin,
    };
    input.parse(|text, lifted| {
        let tree = parser::parse_body(text).map_err(|failure| input.explain(&failure, 0))?;
        input.lowering(lifted, 0).body(&tree, 0..source.len())
    })
}

pub(in crate::syntax) fn expression(source: &[u8], origin: Origin) -> Result<Expr, SyntaxError> {
    let tokens = &tokenize(source)?;
    let masked = Masked::new(source, tokens, Root::Expression)?;
    // The parser allows no space around an expression.
    let code = masked.text.trim_end();
    let range = code.len() - code.trim_start().len()..code.len();
    let input = Input {
        source,
        tokens,
        masked,
        origin,
    };
    input.parse(|text, lifted| input.expression(text, range.clone(), lifted))
}

pub(in crate::syntax) fn template(source: &[u8], origin: Origin) -> Result<Expr, SyntaxError> {
    let tokens = &tokenize_template(source)?;
    let masked = Masked::new(source, tokens, Root::Template)?;
    let input = Input {
        source,
        tokens,
        masked,
        origin,
    };
    input.parse(|text, lifted| {
        let tree = parser::parse_template(text).map_err(|failure| input.explain(&failure, 0))?;
        input
            .lowering(lifted, 0)
            .template(tree.iter(), 0..source.len())
    })
}

struct Input<'a> {
    source: &'a [u8],
    tokens: &'a [Token],
    masked: Masked,
    origin: Origin,
}

impl Input<'_> {
    /// hcl-rs refuses deep nesting and long chains as it refuses mistakes. So text that fails is
    /// tried again with its large expressions lifted out, and only a second failure is an error.
    fn parse<T>(
        &self,
        parse: impl Fn(&str, &Lifted) -> Result<T, SyntaxError>,
    ) -> Result<T, SyntaxError> {
        with_stack_of(self.most_levels() * STACK_PER_LEVEL, || {
            parse(&self.masked.text, &Lifted::default()).or_else(|_| {
                let operand =
                    |text: &str, range, lifted: &Lifted| self.expression(text, range, lifted);
                let (text, lifted) = chains::lift(
                    self.source,
                    self.tokens,
                    &self.masked.text,
                    self.origin,
                    &operand,
                )?;
                parse(&text, &lifted).map_err(|error| self.mention_depth(error))
            })
        })
    }

    /// Blocks cannot be lifted, so very deep ones can leave hcl-rs too few levels for an expression.
    fn mention_depth(&self, error: SyntaxError) -> SyntaxError {
        let deepest = self.masked.deepest;
        if deepest + LEVELS_FOR_AN_EXPRESSION <= PARSER_LEVELS {
            return error;
        }
        error.with_note(&format!(
            "If the text is right, the cause is its depth: {deepest} of the {PARSER_LEVELS} levels \
             that can be read are taken by blocks and template directives. Move the expression \
             into a local value."
        ))
    }

    /// An upper bound on how deep hcl-rs will recurse. It cannot grow the stack by itself.
    fn most_levels(&self) -> usize {
        use Kind::*;
        let may_nest = |token: &&Token| {
            token.kind.nesting() > 0 || matches!(token.kind, Question | Minus | Not | Operator)
        };
        self.tokens
            .iter()
            .filter(may_nest)
            .take(PARSER_LEVELS)
            .count()
    }

    fn expression(
        &self,
        text: &str,
        range: Range<usize>,
        lifted: &Lifted,
    ) -> Result<Expr, SyntaxError> {
        let start = range.start;
        let tree =
            parser::parse_expr(&text[range]).map_err(|failure| self.explain(&failure, start))?;
        self.lowering(lifted, start).expression(&tree)
    }

    fn explain(&self, failure: &parser::Error, base: usize) -> SyntaxError {
        explain(
            base + failure.location().offset(),
            self.source,
            self.tokens,
            &self.masked,
        )
    }

    fn lowering<'a>(&'a self, lifted: &'a Lifted, base: usize) -> Lowering<'a> {
        Lowering {
            source: self.source,
            masked: &self.masked,
            origin: self.origin,
            lifted,
            base,
        }
    }
}
