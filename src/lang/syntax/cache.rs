//! Reuse of the blocks that an edit has left alone.

use rustc_hash::FxHashMap;

use super::parse::parse_file_with;
use super::relocate::Relocation;
use super::source::Origin;
use super::token::Token;
use super::{Body, native};
use crate::diag::Diagnostics;

/// Parsed top-level blocks and attributes of native syntax, by their text.
///
/// It keeps only what was asked for since the last [`ParseCache::forget_unused`], or in the round
/// before that, so it holds at most two versions of a configuration.
#[derive(Default)]
pub struct ParseCache {
    used: FxHashMap<Box<[u8]>, Body>,
    unused: FxHashMap<Box<[u8]>, Body>,
    parsed_items: usize,
}

impl ParseCache {
    /// Gives what [`parse_file`](super::parse_file) would, but parses only text that is new to it.
    pub(crate) fn parse_file(&mut self, name: &str, bytes: &[u8]) -> Result<Body, Diagnostics> {
        parse_file_with(
            name,
            bytes,
            &mut |text: &[u8], tokens: &[Token], origin: Origin| {
                if let Some((text, body)) = self.unused.remove_entry(text) {
                    self.used.insert(text, body);
                }
                if let Some(body) = self.used.get_mut(text) {
                    let span = origin.span(0..text.len());
                    if body.span != span {
                        *body = Relocation {
                            from: body.span,
                            to: span,
                        }
                        .body(body);
                    }
                    return Ok(body.clone());
                }
                self.parsed_items += 1;
                let body = native::item(text, tokens, origin)?;
                self.used.insert(text.into(), body.clone());
                Ok(body)
            },
        )
    }

    /// Ends a round: drops each item that no file has held since the previous call.
    pub(crate) fn forget_unused(&mut self) {
        self.unused = std::mem::take(&mut self.used);
    }

    /// How many items have had to be parsed, over all rounds.
    #[cfg(test)]
    pub(crate) fn parsed_items(&self) -> usize {
        self.parsed_items
    }
}
