//! Rewrites source text into a form that hcl-rs reads correctly, keeping every byte offset.
//!
//! - Comments, and line breaks that the language ignores, become spaces.
//! - Digits and template text become filler, and heredocs become quoted strings. Their values are
//!   read from the source, which keeps big numbers, escapes, indentation and CRLF exact.
//! - An object becomes a tuple of keys and values, because hcl-rs takes quadratic time over an
//!   object and refuses a repeated key.

use super::directives::OpenDirectives;
use super::text::{self, Piece, Style};
use crate::syntax::source::{MAX_BLOCK_NESTING, SyntaxError};
use crate::syntax::token::{Kind, Token};
use crate::system::with_stack;

#[derive(Clone, Copy)]
pub(super) enum Root {
    Body,
    Expression,
    Template,
}

pub(super) struct Masked {
    pub text: String,
    /// The final text of every template's literal parts, in source order.
    pub pieces: Vec<Piece>,
    /// Offsets of the line breaks that end an attribute or a block, ascending.
    pub line_breaks: Vec<usize>,
    /// Offsets of the braces that open blocks.
    pub block_starts: Vec<usize>,
    pub is_body: bool,
    /// The most blocks and directives that are open at once.
    pub deepest: usize,
}

impl Masked {
    pub(crate) fn new(source: &[u8], tokens: &[Token], root: Root) -> Result<Masked, SyntaxError> {
        let mut masker = Masker {
            source,
            tokens,
            next: 0,
            output: source.to_vec(),
            pieces: Vec::new(),
            line_breaks: Vec::new(),
            block_starts: Vec::new(),
            depth: 0,
            deepest: 0,
        };
        match root {
            Root::Body => masker.body()?,
            Root::Expression => masker.bracketed()?,
            Root::Template => masker.template(Style::Plain)?,
        }
        masker.pieces.sort_unstable_by_key(|piece| piece.start);
        Ok(Masked {
            text: String::from_utf8(masker.output)
                .map_err(|error| SyntaxError::not_utf8(error.utf8_error().valid_up_to()))?,
            pieces: masker.pieces,
            line_breaks: masker.line_breaks,
            block_starts: masker.block_starts,
            is_body: matches!(root, Root::Body),
            deepest: masker.deepest,
        })
    }
}

struct Masker<'a> {
    source: &'a [u8],
    tokens: &'a [Token],
    next: usize,
    output: Vec<u8>,
    pieces: Vec<Piece>,
    line_breaks: Vec<usize>,
    block_starts: Vec<usize>,
    /// The blocks and directives that are open.
    depth: usize,
    deepest: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Item {
    BeforeKey,
    Key,
    BeforeValue,
    Value,
}

impl Masker<'_> {
    fn advance(&mut self) -> Option<Token> {
        let token = self.tokens.get(self.next).copied();
        self.next += 1;
        token
    }

    fn fill(&mut self, token: Token, byte: u8) {
        self.output[token.range()].fill(byte);
    }

    fn ends_line(&self, token: Token) -> bool {
        token.kind != Kind::BlockComment && self.source[token.range()].ends_with(b"\n")
    }

    fn set_depth(&mut self, depth: usize, token: Token) -> Result<(), SyntaxError> {
        if depth > MAX_BLOCK_NESTING {
            return Err(SyntaxError::too_deep(
                "Blocks and template directives",
                MAX_BLOCK_NESTING,
                token.range(),
            ));
        }
        self.depth = depth;
        self.deepest = self.deepest.max(depth);
        Ok(())
    }

    fn body(&mut self) -> Result<(), SyntaxError> {
        let mut in_value = false;
        while let Some(token) = self.advance() {
            match token.kind {
                Kind::CloseBrace => break,
                Kind::OpenBrace if !in_value => {
                    self.block_starts.push(token.start);
                    self.set_depth(self.depth + 1, token)?;
                    with_stack(|| self.body())?;
                    self.depth -= 1;
                }
                Kind::Assign => in_value = true,
                Kind::Newline | Kind::LineComment if self.ends_line(token) => {
                    in_value = false;
                    self.fill(token, b' ');
                    self.output[token.start] = b'\n';
                    self.line_breaks.push(token.start);
                }
                _ => self.term(token)?,
            }
        }
        Ok(())
    }

    /// Masks up to the next closing bracket, in a place where line breaks mean nothing.
    fn bracketed(&mut self) -> Result<(), SyntaxError> {
        while let Some(token) = self.advance().filter(|token| token.kind.nesting() >= 0) {
            with_stack(|| self.term(token))?;
        }
        Ok(())
    }

    /// Masks one token, and all that it opens.
    fn term(&mut self, token: Token) -> Result<(), SyntaxError> {
        match token.kind {
            Kind::Newline | Kind::LineComment | Kind::BlockComment => self.fill(token, b' '),
            Kind::Number => {
                self.fill(token, b'0');
                // A legacy index is parsed as a u64 without leading zeros.
                if self.previous_kind() == Some(Kind::Dot) {
                    self.output[token.start] = b'1';
                }
            }
            Kind::OpenQuote => self.template(Style::Quoted)?,
            Kind::OpenHeredoc => {
                self.fill(token, b'x');
                self.output[token.start] = b'"';
                let indented = self.source[token.start + 2] == b'-';
                self.template(if indented {
                    Style::Indented
                } else {
                    Style::Plain
                })?;
            }
            Kind::OpenParen => self.bracketed()?,
            Kind::OpenBracket => {
                let is_index = matches!(
                    self.previous_kind(),
                    Some(Kind::Name | Kind::CloseBracket | Kind::CloseParen)
                );
                if !is_index {
                    self.starts_for()?;
                }
                self.bracketed()?;
            }
            Kind::OpenBrace if self.starts_for()? => self.bracketed()?,
            Kind::OpenBrace => with_stack(|| self.object(token))?,
            _ => {}
        }
        Ok(())
    }

    /// The kind of the significant token before the current one.
    fn previous_kind(&self) -> Option<Kind> {
        let earlier = self.tokens[..self.next - 1].iter().rev();
        earlier
            .map(|token| token.kind)
            .find(|kind| !kind.is_trivia())
    }

    fn starts_for(&self) -> Result<bool, SyntaxError> {
        let mut ahead = self.tokens[self.next..]
            .iter()
            .filter(|token| !token.kind.is_trivia());
        match ahead.next() {
            Some(keyword) if &self.source[keyword.range()] == b"for" => match ahead.next() {
                Some(name) if name.kind == Kind::Name => Ok(true),
                _ => Err(SyntaxError::new(
                    "Invalid for expression",
                    "`for` must be followed by a variable name. To use it as a key, quote it.",
                    keyword.range(),
                )),
            },
            _ => Ok(false),
        }
    }

    fn object(&mut self, opener: Token) -> Result<(), SyntaxError> {
        self.output[opener.start] = b'[';
        let mut item = Item::BeforeKey;
        let mut open_conditionals = 0_usize;
        while let Some(token) = self.advance() {
            let fail = |detail| Err(SyntaxError::new("Invalid object", detail, token.range()));
            let is_line_break = token.kind.is_trivia() && self.ends_line(token);
            if is_line_break || matches!(token.kind, Kind::Comma | Kind::CloseBrace) {
                self.fill(token, b' ');
                match item {
                    Item::Value => self.output[token.start] = b',',
                    Item::Key => return fail("Expected `=` and a value after the key."),
                    Item::BeforeValue => return fail("Expected a value, on the same line."),
                    Item::BeforeKey if token.kind == Kind::Comma => return fail("Expected a key."),
                    Item::BeforeKey => {}
                }
                if token.kind == Kind::CloseBrace {
                    self.output[token.start] = b']';
                    break;
                }
                item = Item::BeforeKey;
                open_conditionals = 0;
                continue;
            }
            match (token.kind, item) {
                (Kind::BlockComment, _) => self.fill(token, b' '),
                (Kind::Question, _) => open_conditionals += 1,
                (Kind::Colon, _) if open_conditionals > 0 => open_conditionals -= 1,
                (Kind::Assign | Kind::Colon, Item::Key) => {
                    self.output[token.start] = b',';
                    item = Item::BeforeValue;
                }
                (Kind::Assign | Kind::Colon, Item::BeforeKey) => return fail("Expected a key."),
                (Kind::Assign | Kind::Colon, _) => {
                    return fail("Expected a comma or a line break between items.");
                }
                (_, Item::BeforeKey | Item::Key) => {
                    item = Item::Key;
                    self.term(token)?;
                }
                (_, Item::BeforeValue | Item::Value) => {
                    item = Item::Value;
                    self.term(token)?;
                }
            }
        }
        Ok(())
    }

    fn template(&mut self, style: Style) -> Result<(), SyntaxError> {
        let mut outline = Vec::new();
        let outer_depth = self.depth;
        let mut directives = OpenDirectives::default();
        while let Some(token) = self.advance() {
            match token.kind {
                Kind::Text => {
                    self.fill(token, b'x');
                    outline.push(token);
                }
                Kind::OpenInterpolation | Kind::OpenDirective => {
                    if token.kind == Kind::OpenDirective {
                        let keyword = self.tokens[self.next..]
                            .iter()
                            .find(|next| !next.kind.is_trivia());
                        directives.add(self.source, *keyword.unwrap_or(&token))?;
                        self.set_depth(outer_depth + directives.depth(), token)?;
                    }
                    self.bracketed()?;
                    outline.extend([token, self.tokens[self.next - 1]]);
                }
                _ => {
                    self.fill(token, b'x');
                    self.output[token.end - 1] = b'"';
                    break;
                }
            }
        }
        self.pieces
            .extend(text::pieces(self.source, &outline, style)?);
        directives.finish(self.source)
    }
}
