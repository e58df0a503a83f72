//! Restates the parser's complaints about the masked text in terms of the source.

use hcl::edit::parser::Error;

use crate::syntax::source::SyntaxError;
use crate::syntax::token::{Kind, Token};

pub(super) fn explain(failure: &Error, source: &[u8], tokens: &[Token]) -> SyntaxError {
    let offset = failure.location().offset();
    let index = tokens.partition_point(|token| token.end <= offset);
    let found = tokens.get(index).copied();
    let range = match found {
        Some(token) if is_line_break(token) => token.start..token.start,
        Some(token) => token.range(),
        None => source.len()..source.len(),
    };
    let message = failure.message();
    if message.contains("nesting depth") {
        return SyntaxError::too_deep(range);
    }
    if message.contains("chained binary operators") {
        let detail = "At most 128 operators may be chained. Move some into a local value.";
        return SyntaxError::new("Expression too long", detail, range);
    }
    if message.contains("redefined attribute") {
        let name = String::from_utf8_lossy(&source[range.clone()]);
        let detail = format!("`{name}` is already set above. Each argument may be set only once.");
        return SyntaxError::new("Duplicate argument", detail, range);
    }
    let found = match found {
        None => "the end of the text".to_owned(),
        Some(token) if is_line_break(token) => "the end of the line".to_owned(),
        Some(Token {
            kind: Kind::Text | Kind::OpenQuote | Kind::OpenHeredoc,
            ..
        }) => "a string".to_owned(),
        Some(Token {
            kind: Kind::Number, ..
        }) => "a number".to_owned(),
        Some(token) => format!("`{}`", String::from_utf8_lossy(&source[token.range()])),
    };
    let detail = match expectation(message, enclosing(&tokens[..index])) {
        Some(expected) => format!("Expected {expected}, but found {found}."),
        None => format!("Did not expect {found} here."),
    };
    SyntaxError::new("Invalid syntax", detail, range)
}

fn is_line_break(token: Token) -> bool {
    matches!(token.kind, Kind::Newline | Kind::LineComment)
}

/// The innermost bracket that is still open after `tokens`.
fn enclosing(tokens: &[Token]) -> Option<Kind> {
    let mut depth = 0;
    tokens.iter().rev().map(|token| token.kind).find(|kind| {
        depth += kind.nesting();
        depth > 0
    })
}

fn expectation(message: &str, enclosing: Option<Kind>) -> Option<&str> {
    let (context, expected) = message.split_once("expected ")?;
    Some(match (context, expected, enclosing) {
        ("un", ..) => return None,
        ("invalid expression; ", ..) => "an expression",
        ("invalid structure; ", ..) => "`=` for an argument, or labels and `{` for a block",
        ("invalid block body; ", ..) => "an argument or a block on a line of its own, or `}`",
        ("invalid traversal operator; ", ..) => "an attribute name",
        (_, "newline or eof", _) => "the end of the line",
        (_, "identifier", _) => "a name",
        (_, "`]`", Some(Kind::OpenBrace)) => "a comma, a line break or `}`",
        (_, "`]`", _) => "a comma or `]`",
        (_, "`)` or expression", _) => "a comma or `)`",
        _ => expected,
    })
}
