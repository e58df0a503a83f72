//! A file, read one top-level block or attribute at a time.

use rustc_hash::FxHashSet;

use super::recovery::{self, indentation};
use crate::diag::Diagnostics;
use crate::syntax::Body;
use crate::syntax::source::{Origin, SyntaxError};
use crate::syntax::token::{Kind, Token, tokenize_item};

/// Reading stops after this many errors, as each may have cost a pass over the rest of the file.
const MAX_ERRORS: usize = 200;

/// Parses one item, given its text, and tokens whose offsets count from the start of that text.
pub(in crate::syntax) type ItemParser<'a> =
    dyn FnMut(&[u8], &[Token], Origin) -> Result<Body, SyntaxError> + 'a;

pub(in crate::syntax) fn file(
    source: &[u8],
    origin: Origin,
    parse_item: &mut ItemParser,
) -> Result<Body, Diagnostics> {
    let mut attributes = Vec::new();
    let mut blocks = Vec::new();
    let mut names = FxHashSet::default();
    let mut errors = Errors::default();
    let mut tokens = Vec::new();
    let mut next = 0;
    while next < source.len() && errors.list.len() < MAX_ERRORS {
        let start = next;
        let lexed = tokenize_item(source, start, &mut tokens);
        let first = tokens.iter().find(|token| !token.kind.is_trivia());
        let item = Item {
            starts_with_name: first.is_some_and(|token| token.kind == Kind::Name),
            indentation: indentation(&source[start..]),
        };
        if let Err(error) = lexed {
            let recovery = recovery::recover(source, start, &tokens, error);
            errors.add(item, recovery.error);
            errors.may_be_inside_item |= recovery.may_be_inside_item;
            next = recovery.resume_at;
            continue;
        }
        // Only spaces are left if there is no token.
        next = tokens.last().map_or(source.len(), |token| token.end);
        if first.is_none() {
            continue;
        }
        for token in &mut tokens {
            token.start -= start;
            token.end -= start;
        }
        match parse_item(&source[start..next], &tokens, origin.skip(start)) {
            Ok(body) => {
                errors.broken_item = None;
                blocks.extend_from_slice(&body.blocks);
                for attribute in body.attributes.iter() {
                    let is_repeat = !names.insert(attribute.name.clone());
                    // After an error, an indented attribute may really belong to a block.
                    if is_repeat
                        && (item.indentation == 0 || errors.list.is_empty())
                        && !errors.may_be_inside_item
                    {
                        errors.list.push(SyntaxError::duplicate_argument(
                            &attribute.name,
                            attribute.name_span.range(),
                        ));
                    }
                    attributes.push(attribute.clone());
                }
            }
            Err(error) => errors.add(item, error.shifted(start)),
        }
    }
    let diagnostics: Diagnostics = errors
        .list
        .into_iter()
        .map(|error| origin.diagnose(error))
        .collect();
    diagnostics.into_result(Body::new(attributes, blocks, origin.span(0..source.len())))
}

#[derive(Clone, Copy)]
struct Item {
    starts_with_name: bool,
    indentation: usize,
}

/// Keeps out the errors that only follow from an earlier one.
#[derive(Default)]
struct Errors {
    list: Vec<SyntaxError>,
    /// The item of the last error, until a good one has followed it.
    broken_item: Option<Item>,
    may_be_inside_item: bool,
}

impl Errors {
    fn add(&mut self, item: Item, error: SyntaxError) {
        let is_remainder = match self.broken_item {
            Some(broken) => !item.starts_with_name || item.indentation > broken.indentation,
            None => !item.starts_with_name && self.may_be_inside_item,
        };
        if !is_remainder {
            self.list.push(error);
            self.broken_item = Some(item);
        }
    }
}
