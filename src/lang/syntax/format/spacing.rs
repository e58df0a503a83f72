//! Whether a space stands between two tokens on a line.

use super::Word;
use crate::syntax::token::Kind::{self, *};

/// `earlier` is the kind of the token before `left`, if there is one in the same column.
pub(super) fn space_between(earlier: Option<Kind>, left: &Word, right: Kind) -> bool {
    match (left.kind, right) {
        (_, Newline | Dot | Comma | Ellipsis) | (Dot, _) => false,
        (Name, OpenParen | DoubleColon) | (DoubleColon, Name) => false,
        (Comma, _) => true,
        (Text | OpenQuote | OpenHeredoc | Not, _) | (_, Text | CloseQuote | CloseHeredoc) => false,
        (Name, _) if earlier == Some(Name) && *left.text == *b"in" => true,
        (Name | Number | CloseBrace | CloseBracket | CloseParen, OpenBracket) => false,
        (Minus, _) => !is_negation(earlier),
        (OpenBrace, CloseBrace) => false,
        (OpenBrace, _) | (_, CloseBrace) => true,
        (OpenInterpolation | OpenDirective, OpenBrace) | (CloseBrace, CloseSequence) => true,
        (CloseSequence, OpenInterpolation | OpenDirective) => false,
        (left, right) => left.nesting() <= 0 && right.nesting() >= 0,
    }
}

/// A minus sign that opens an interpolation is spaced like a subtraction, as Terraform does.
fn is_negation(earlier: Option<Kind>) -> bool {
    earlier.is_none_or(|kind| {
        matches!(
            kind,
            OpenBrace
                | OpenBracket
                | OpenParen
                | Assign
                | Colon
                | Comma
                | Question
                | Operator
                | Minus
                | Not
        )
    })
}
