//! One change, its causes and its effects, as plain text.

use super::page::Page;
use crate::review::diff::{self, Detail};
use crate::review::{EntryId, Review, Styled, WhyLine};
use crate::role::Role;

const MAX_AFFECTED: usize = 200;

/// With an attribute, the answer is about that one alone.
pub fn text(review: &Review, id: EntryId, attribute: Option<&str>, colour: bool) -> String {
    let mut page = Page::new(colour);
    page.line(
        0,
        &super::plan::title(review, id)
            .and(Role::Text, "  ")
            .then(&review.headline(id)),
    );
    let entry = &review.entries[id];
    if !entry.attributes.is_empty() {
        let detail = if attribute.is_some() {
            Detail::Full
        } else {
            Detail::Printed
        };
        let rows = review.diff(
            id,
            diff::Options {
                detail,
                reveal: None,
            },
        );
        page.rows(
            2,
            rows.iter()
                .filter(|row| attribute.is_none_or(|name| row.attribute == name)),
        );
    }
    section(&mut page, "Why", &review.why(id, attribute));
    section(&mut page, "Affects", &review.affects(id, MAX_AFFECTED));
    page.text
}

fn section(page: &mut Page, heading: &str, lines: &[WhyLine]) {
    if lines.is_empty() {
        return;
    }
    page.blank();
    page.say(0, Role::Strong, heading);
    for line in lines {
        let through = line
            .through
            .as_ref()
            .map_or(String::new(), |name| format!(".{name}"));
        let place = line
            .location
            .as_ref()
            .map_or(String::new(), |location| format!("  {location}"));
        page.line(
            2,
            &Styled::new(Role::Dim, line.lead(usize::MAX))
                .then(&line.text)
                .and(Role::Dim, through)
                .and(Role::Source, place),
        );
    }
}
