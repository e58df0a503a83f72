//! Adding arguments and nested blocks to a block, and removing a nested block.

use super::Editor;
use super::lines::{self, blanks_end, blanks_start, indentation, indented, line_start};
use crate::diag::{Diagnostic, Span};
use crate::syntax::Block;

impl Editor<'_> {
    /// Puts arguments after the block's last one, and blocks at its end. A block on one line is
    /// opened up. Call it once for each block.
    pub(super) fn extend_block(
        &mut self,
        block: &Block,
        arguments: &[String],
        blocks: &[String],
    ) -> Result<(), Diagnostic> {
        check_native(block.span)?;
        let source = block.span.file.source();
        let text = &*source.text;
        let body = &block.body;
        let (inside, closer) = (body.span.range().start + 1, body.span.range().end - 1);
        let first_line = lines::next_line(text, inside);
        let members = body.attributes.iter().map(|it| it.span);
        let first = members.chain(body.blocks.iter().map(|it| it.span)).min();
        let inner = match first.filter(|_| first_line.is_some()) {
            Some(first) => indentation(text, first.range().start).to_owned(),
            None => lines::deeper_indentation(text, inside),
        };
        // Arguments of one line come first, where they are aligned with the others.
        let mut arguments = arguments.to_vec();
        arguments.sort_by_key(|argument| argument.trim_end().contains('\n'));
        let new_arguments: String = arguments.iter().map(|it| indented(it, &inner)).collect();
        let mut new_blocks = String::new();
        let last_line = text[..line_start(text, closer)].lines().next_back();
        let follows_blank =
            first_line.is_some() && last_line.is_some_and(|it| it.trim().is_empty());
        let mut needs_gap = !follows_blank && (first.is_some() || !arguments.is_empty());
        for block in blocks {
            new_blocks += if needs_gap { "\n" } else { "" };
            new_blocks += &indented(block, &inner);
            needs_gap = true;
        }
        let span = |range| Span::new(block.span.file, range);

        let Some(first_line) = first_line else {
            if blanks_end(text, inside) < closer {
                self.replace(
                    span(inside..blanks_end(text, inside)),
                    &format!("\n{inner}"),
                )?;
            }
            let end = format!("\n{new_arguments}{new_blocks}{}", indentation(text, inside));
            return self.replace(span(blanks_start(text, closer)..closer), &end);
        };
        let last = body.attributes.last();
        let after_last = last.and_then(|last| lines::next_line(text, last.span.range().end));
        let at = after_last.unwrap_or(first_line);
        self.replace(span(at..at), &new_arguments)?;
        let at = line_start(text, closer);
        self.replace(span(at..at), &new_blocks)
    }

    /// Removes a nested block, with the blank line before it.
    pub(super) fn remove_block(&mut self, block: &Block) -> Result<(), Diagnostic> {
        check_native(block.span)?;
        let source = block.span.file.source();
        let text = &*source.text;
        let mut range = block.span.range();
        if let Some(lines) = lines::own_lines(text, &range) {
            range = lines;
            let above = line_start(text, range.start.saturating_sub(1));
            if text[above..range.start].trim().is_empty() {
                range.start = above;
            }
        }
        self.replace(Span::new(block.span.file, range), "")
    }
}

/// Refuses a block that is written in JSON.
pub fn check_native(block: Span) -> Result<(), Diagnostic> {
    let name = block.file_name();
    if !name.ends_with(".json") {
        return Ok(());
    }
    let error = Diagnostic::error("A block in JSON is not edited");
    Err(error.detail(format!("{name} is JSON, in which only values are edited.")))
}
