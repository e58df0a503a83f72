//! Adding and removing the items of a list or an object, in either syntax.

use std::ops::Range;

use super::Editor;
use super::lines::{self, blanks_end, blanks_start, comma_after, indentation, starts_line};
use crate::diag::{Diagnostic, Span};
use crate::syntax::Expr;

struct Item {
    range: Range<usize>,
    comma: Option<usize>,
}

impl Item {
    fn with_comma(&self) -> Range<usize> {
        self.range.start..self.comma.map_or(self.range.end, |comma| comma + 1)
    }
}

impl Editor<'_> {
    /// Puts new items before the one at `position`, and above the comments that lead up to it.
    pub(super) fn insert_items(
        &mut self,
        container: &Expr,
        position: usize,
        added: &[String],
    ) -> Result<(), Diagnostic> {
        let source = container.span.file.source();
        let text = &*source.text;
        let items = items_of(container, text);
        let start = items[position].range.start;
        let after_previous = match items[..position].last() {
            Some(previous) => previous.with_comma().end,
            None => container.span.range().start + 1,
        };
        let indentation = indentation(text, start);
        let next_line = lines::next_line(text, after_previous);
        let mut new = String::new();
        for item in added {
            new += &match next_line {
                Some(_) => lines::indented(&format!("{item},"), indentation),
                None => lines::continued(&format!("{item},"), indentation) + " ",
            };
        }
        let at = next_line.unwrap_or_else(|| blanks_end(text, after_previous));
        self.replace(Span::new(container.span.file, at..at), &new)
    }

    /// Removes the items at some positions of a `[…]` or `{…}`, and adds others at its end, laid
    /// out like those that it has. Call it once for each list or object.
    pub(super) fn edit_items(
        &mut self,
        container: &Expr,
        removed: &[usize],
        added: &[String],
    ) -> Result<(), Diagnostic> {
        let source = container.span.file.source();
        let text = &*source.text;
        let items = items_of(container, text);
        let is_kept = |position: &usize| !removed.contains(position);
        let last_kept = (0..items.len()).rfind(is_kept);
        let whole = container.span.range();
        let closer = whole.end - 1;
        let is_on_lines = starts_line(text, closer);
        let is_json = source.name.ends_with(".json");
        if last_kept.is_none() && !is_on_lines {
            return self.replace(container.span, &on_one_line(container, added, text));
        }

        let mut edits = Vec::new();
        for (position, item) in items.iter().enumerate().filter(|(at, _)| !is_kept(at)) {
            let range = item.with_comma();
            let range = match lines::own_lines(text, &range) {
                Some(lines) => lines,
                None if Some(position) < last_kept => range.start..blanks_end(text, range.end),
                None => blanks_start(text, range.start)..range.end,
            };
            edits.push((range, String::new()));
        }
        let is_list = container.as_list().is_some();
        let has_commas = is_list || is_json || items.iter().any(|item| item.comma.is_some());
        let ends_in_comma = match items.last() {
            Some(last) => last.comma.is_some(),
            None => is_list && !is_json,
        };
        let gains_lines = is_on_lines && !added.is_empty();
        if let Some(last) = last_kept.map(|position| &items[position]) {
            let end = last.range.end;
            match last.comma {
                None if gains_lines && has_commas => edits.push((end..end, ",".to_owned())),
                Some(comma) if !gains_lines && !ends_in_comma => {
                    edits.push((comma..comma + 1, String::new()));
                }
                _ => {}
            }
            if !is_on_lines && !added.is_empty() {
                let new = format!(", {}", added.join(", "));
                edits.push((end..end, lines::continued(&new, indentation(text, end))));
            }
        }
        if gains_lines {
            let indentation = match items.iter().find(|it| starts_line(text, it.range.start)) {
                Some(item) => indentation(text, item.range.start).to_owned(),
                None => lines::deeper_indentation(text, closer),
            };
            let mut new = String::new();
            for (position, item) in added.iter().enumerate() {
                let is_last = position + 1 == added.len();
                let has_comma = if is_last { ends_in_comma } else { has_commas };
                let comma = if has_comma { "," } else { "" };
                new += &lines::indented(&format!("{item}{comma}"), &indentation);
            }
            let start = lines::line_start(text, closer);
            edits.push((start..start, new));
        }
        for (range, new) in edits {
            self.replace(Span::new(container.span.file, range), &new)?;
        }
        Ok(())
    }
}

fn items_of(container: &Expr, text: &str) -> Vec<Item> {
    let elements = container.as_list().into_iter().flatten().map(|it| it.span);
    let entries = container.as_object().into_iter().flatten();
    let spans = elements.chain(entries.map(|it| it.key.span.to(it.value.span)));
    let item = |span: Span| Item {
        range: span.range(),
        comma: comma_after(text, span.range().end),
    };
    spans.map(item).collect()
}

fn on_one_line(container: &Expr, items: &[String], text: &str) -> String {
    let new = match items.join(", ") {
        items if container.as_list().is_some() => format!("[{items}]"),
        items if items.is_empty() => "{}".to_owned(),
        items => format!("{{ {items} }}"),
    };
    lines::continued(&new, indentation(text, container.span.range().start))
}
