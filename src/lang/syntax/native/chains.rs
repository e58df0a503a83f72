//! Expressions that are too long or too deep for hcl-rs, which reads 128 operators and 64 levels.
//!
//! Every expression is a *chain*: operands joined by operators, `?` and `:`. A large chain is
//! *lifted*: hcl-rs parses each operand alone, the operands are joined here, and a placeholder of
//! the same length takes the chain's place in the text. Inner chains are lifted first.

use std::iter::Peekable;
use std::ops::Range;

use super::lower::Lifted;
use crate::syntax::source::{MAX_OPERATORS, Origin, SyntaxError};
use crate::syntax::token::{Kind, Token};
use crate::syntax::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::system::with_stack;

/// The most levels and operators that are left to hcl-rs in one piece.
const LARGEST_UNLIFTED: usize = 10;

type Result<T> = std::result::Result<T, SyntaxError>;
type OperandParser<'a> = dyn Fn(&str, Range<usize>, &Lifted) -> Result<Expr> + 'a;

/// The masked text with placeholders in it, and the expressions that they stand for.
pub(super) fn lift(
    source: &[u8],
    tokens: &[Token],
    masked: &str,
    origin: Origin,
    parse_operand: &OperandParser,
) -> Result<(String, Lifted)> {
    let is_ignored =
        |token: &Token| token.kind.is_trivia() && masked.as_bytes()[token.start] == b' ';
    let tokens: Vec<Token> = tokens
        .iter()
        .copied()
        .filter(|token| !is_ignored(token))
        .collect();
    let mut lifter = Lifter {
        source,
        rest: &tokens,
        text: masked.to_owned(),
        lifted: Lifted::default(),
        origin,
        parse_operand,
    };
    lifter.level()?;
    Ok((lifter.text, lifter.lifted))
}

#[derive(Clone, Copy, Default)]
struct Size {
    /// The levels and operators that hcl-rs will meet on its way to the deepest part.
    unlifted: usize,
    /// The operators on the way to the deepest part, lifted or not.
    operators: usize,
}

impl Size {
    fn include(&mut self, other: Size) {
        self.unlifted = self.unlifted.max(other.unlifted);
        self.operators = self.operators.max(other.operators);
    }
}

enum Link {
    Operand(Range<usize>),
    Unary(UnaryOp, Token),
    Binary(BinaryOp),
    Question,
    Colon,
}

struct Lifter<'a> {
    source: &'a [u8],
    rest: &'a [Token],
    text: String,
    lifted: Lifted,
    origin: Origin,
    parse_operand: &'a OperandParser<'a>,
}

impl Lifter<'_> {
    fn peek(&self) -> Option<Kind> {
        self.rest.first().map(|token| token.kind)
    }

    fn advance(&mut self) -> Option<Token> {
        self.rest.split_off_first().copied()
    }

    /// Reads up to the bracket or quote that closes the current level, or to the end.
    fn level(&mut self) -> Result<Size> {
        use Kind::*;
        let mut size = Size::default();
        let mut follows_operand = false;
        while let Some(&token) = self.rest.first() {
            let is_keyword =
                follows_operand && matches!(&self.source[token.range()], b"in" | b"if");
            match token.kind {
                CloseBrace | CloseBracket | CloseParen | CloseSequence | CloseQuote
                | CloseHeredoc => break,
                OpenInterpolation | OpenDirective => _ = self.group(&mut size)?,
                // An operand that follows another is a label, a loop variable or a block's body.
                kind if starts_operand(kind) && follows_operand && !is_keyword => {
                    _ = self.primary(&mut size)?
                }
                kind if (starts_operand(kind) || matches!(kind, Minus | Not))
                    && !follows_operand =>
                {
                    size.include(self.chain()?);
                    follows_operand = true;
                }
                _ => {
                    self.advance();
                    follows_operand = false;
                }
            }
        }
        Ok(size)
    }

    /// Reads an opener, all that it holds and its closer, and gives the offset after them.
    fn group(&mut self, size: &mut Size) -> Result<usize> {
        if self
            .advance()
            .is_some_and(|opener| opener.kind == Kind::OpenDirective)
        {
            // A directive starts with its keyword.
            self.advance();
        }
        size.include(with_stack(|| self.level())?);
        Ok(self
            .advance()
            .map_or(self.source.len(), |closer| closer.end))
    }

    fn primary(&mut self, size: &mut Size) -> Result<usize> {
        if matches!(self.peek(), Some(Kind::Name | Kind::Number)) {
            return Ok(self.advance().map_or(0, |token| token.end));
        }
        self.group(size)
    }

    /// Reads a primary with its arguments and steps, and gives the offset after them.
    fn operand(&mut self, size: &mut Size) -> Result<usize> {
        let mut end = self.primary(size)?;
        loop {
            match self.rest {
                [
                    Token {
                        kind: Kind::OpenParen | Kind::OpenBracket,
                        ..
                    },
                    ..,
                ] => end = self.group(size)?,
                [
                    Token {
                        kind: Kind::Dot | Kind::DoubleColon,
                        ..
                    },
                    step,
                    rest @ ..,
                ] if matches!(step.kind, Kind::Name | Kind::Number | Kind::Operator) => {
                    end = step.end;
                    self.rest = rest;
                }
                [
                    Token {
                        kind: Kind::Dot, ..
                    },
                    rest @ ..,
                ] => {
                    self.rest = rest;
                    return Err(self.expected("an attribute name"));
                }
                _ => return Ok(end),
            }
        }
    }

    fn chain(&mut self) -> Result<Size> {
        let start = self.rest[0].start;
        let mut links = Vec::new();
        let mut size = Size::default();
        let mut open_conditionals = 0;
        let mut operators = 0;
        let end = loop {
            while let Some(&token) = self.rest.first()
                && let Some(operator) = unary_operator(token.kind)
            {
                self.advance();
                links.push(Link::Unary(operator, token));
                operators += 1;
            }
            let Some(&first) = self.rest.first().filter(|token| starts_operand(token.kind)) else {
                return Err(self.expected("an expression"));
            };
            let end = self.operand(&mut size)?;
            links.push(Link::Operand(first.start..end));
            let Some(&next) = self.rest.first() else {
                break end;
            };
            if let Some(operator) = binary_operator(&self.source[next.range()]) {
                links.push(Link::Binary(operator));
                operators += 1;
            } else if next.kind == Kind::Question {
                links.push(Link::Question);
                open_conditionals += 1;
                operators += 1;
            } else if next.kind == Kind::Colon && open_conditionals > 0 {
                links.push(Link::Colon);
                open_conditionals -= 1;
            } else {
                break end;
            }
            self.advance();
        };
        if open_conditionals > 0 {
            return Err(self.expected("`:` and a second result"));
        }
        size.operators += operators;
        if size.operators > MAX_OPERATORS {
            let detail = format!(
                "At most {MAX_OPERATORS} operators and conditionals may be chained. Move some into a local value."
            );
            return Err(SyntaxError::new(
                "Expression too long",
                detail,
                start..start,
            ));
        }
        size.unlifted += operators + 1;
        if size.unlifted > LARGEST_UNLIFTED {
            let expr = self.conditional(&mut links.into_iter().peekable())?;
            // So large a chain is longer than the three characters of `(0)`.
            let placeholder = format!("(0{})", " ".repeat(end - start - 3));
            self.text.replace_range(start..end, &placeholder);
            self.lifted.insert(start..end, expr);
            size.unlifted = 2;
        }
        Ok(size)
    }

    fn expected(&self, what: &str) -> SyntaxError {
        super::error::expected(what, self.rest.first().copied(), self.source)
    }

    fn conditional(&self, links: &mut Links) -> Result<Expr> {
        let condition = self.binary(links, 0)?;
        if links
            .next_if(|link| matches!(link, Link::Question))
            .is_none()
        {
            return Ok(condition);
        }
        let then = with_stack(|| self.conditional(links))?;
        links.next_if(|link| matches!(link, Link::Colon));
        let otherwise = with_stack(|| self.conditional(links))?;
        let span = condition.span.to(otherwise.span);
        Ok(Expr::new(
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            },
            span,
        ))
    }

    /// Joins the operands whose operators bind at least as tightly as `loosest`.
    fn binary(&self, links: &mut Links, loosest: u8) -> Result<Expr> {
        let mut left = self.unary(links)?;
        while let Some(&Link::Binary(operator)) = links.peek()
            && precedence(operator) >= loosest
        {
            links.next();
            let right = self.binary(links, precedence(operator) + 1)?;
            let span = left.span.to(right.span);
            left = Expr::new(ExprKind::Binary(operator, left, right), span);
        }
        Ok(left)
    }

    fn unary(&self, links: &mut Links) -> Result<Expr> {
        let mut operators = Vec::new();
        let mut expr = loop {
            match links.next() {
                Some(Link::Unary(operator, token)) => operators.push((operator, token)),
                Some(Link::Operand(range)) => {
                    break (self.parse_operand)(&self.text, range, &self.lifted)?;
                }
                _ => return Err(self.expected("an expression")),
            }
        };
        for (operator, token) in operators.into_iter().rev() {
            let span = self.origin.span(token.range()).to(expr.span);
            expr = Expr::new(ExprKind::Unary(operator, expr), span);
        }
        Ok(expr)
    }
}

type Links = Peekable<std::vec::IntoIter<Link>>;

fn starts_operand(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Name | Number | OpenBrace | OpenBracket | OpenParen | OpenQuote | OpenHeredoc
    )
}

fn unary_operator(kind: Kind) -> Option<UnaryOp> {
    match kind {
        Kind::Minus => Some(UnaryOp::Negate),
        Kind::Not => Some(UnaryOp::Not),
        _ => None,
    }
}

/// The binary operators, loosest first.
const PRECEDENCE: [&[BinaryOp]; 6] = {
    use BinaryOp::*;
    [
        &[Or],
        &[And],
        &[Equal, NotEqual],
        &[Less, LessOrEqual, Greater, GreaterOrEqual],
        &[Add, Subtract],
        &[Multiply, Divide, Modulo],
    ]
};

fn binary_operator(text: &[u8]) -> Option<BinaryOp> {
    let mut operators = PRECEDENCE.into_iter().flatten().copied();
    operators.find(|operator| operator.symbol().as_bytes() == text)
}

fn precedence(operator: BinaryOp) -> u8 {
    PRECEDENCE
        .iter()
        .take_while(|level| !level.contains(&operator))
        .count() as u8
}
