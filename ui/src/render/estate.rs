//! The table of an estate's roots, which leads its plan in both layouts.

use super::page::Page;
use crate::review::{Counts, Review, Styled};
use crate::role::Role;
use crate::text::{self, plural};

/// A longer name pushes its own row out of line, and not all the others.
const WIDEST_NAME: usize = 48;

pub(super) fn write_roots(page: &mut Page, review: &Review) {
    if !review.is_estate() {
        return;
    }
    let roots = review.estate_roots();
    page.say(0, Role::Strong, format!("{}:", overview(review)));
    let rows = roots.iter().enumerate().map(|(at, root)| {
        let summary = review.root_summary(at, Counts::worded);
        (root.name.full.as_str(), summary)
    });
    write_table(page, rows.collect());
    page.blank();
}

/// `30 roots, 29 with changes, 1 without a plan`
pub(super) fn overview(review: &Review) -> String {
    let count = review.estate_roots().len();
    let changing = (0..count).filter(|at| review.root_has_changes(*at)).count();
    let mut text = plural(count, "root");
    if changing > 0 {
        text += &format!(", {changing} with changes");
    }
    if review.has_unplanned_roots() {
        text += &format!(", {} without a plan", review.unplanned_roots().count());
    }
    text
}

/// A row for each root, with what there is to say of it.
pub(super) fn write_table(page: &mut Page, rows: Vec<(&str, Styled)>) {
    let widths = rows.iter().map(|(name, _)| text::width(name));
    let column = widths.max().unwrap_or(0).min(WIDEST_NAME);
    for (name, summary) in rows {
        let gap = " ".repeat(column.saturating_sub(text::width(name)) + 2);
        page.line(2, &Styled::plain(name).and(Role::Text, gap).then(&summary));
    }
}
