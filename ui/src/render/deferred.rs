//! The list of what waits for a later round.

use super::page::Page;
use crate::document::Action;
use crate::review::diff::{self, Row};
use crate::review::{DeferredGroup, Review, Styled};
use crate::role::Role;
use crate::text::plural;

/// A list without diffs is cut after this many lines.
const BRIEF_LINES: usize = 8;

pub(super) const HEADING: &str = "Deferred to a later round, as far as it is known:";

/// The rows worth printing. Like any other, an object that is to go is only named.
pub(super) fn rows(review: &Review, group: &DeferredGroup, options: diff::Options) -> Vec<Row> {
    let is_only_named = matches!(
        group.action,
        Some(Action::Delete | Action::Forget | Action::NoOp)
    );
    if is_only_named && options.detail != diff::Detail::Full {
        return Vec::new();
    }
    review.deferred_diff(group, options)
}

fn title(group: &DeferredGroup) -> Styled {
    (group.sign().and(Role::Strong, &group.name))
        .and(Role::Text, "  ")
        .then(&group.headline())
}

pub(super) fn write(page: &mut Page, review: &Review, options: diff::Options) {
    if review.deferred().is_empty() {
        return;
    }
    page.say(0, Role::Strong, HEADING);
    page.blank();
    for group in review.deferred() {
        page.line(2, &title(group));
        if let Some(caption) = group.caption() {
            page.say(6, Role::Dim, caption);
        }
        page.rows(6, &rows(review, group, options));
        page.blank();
    }
}

/// The same without diffs, for the scrollback.
pub(super) fn write_briefly(page: &mut Page, review: &Review) {
    let groups = review.deferred();
    for group in groups.iter().take(BRIEF_LINES) {
        page.line(0, &title(group));
    }
    let rest = groups.iter().skip(BRIEF_LINES).map(|group| group.count);
    if groups.len() > BRIEF_LINES {
        let others = plural(rest.sum(), "other deferred change");
        page.say(0, Role::Dim, format!("and {others}"));
    }
}
