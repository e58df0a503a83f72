//! The list of what a partial plan leaves out, which both layouts print.

use super::page::Page;
use crate::review::{LeftOutGroup, Styled};
use crate::role::Role;
use crate::text::plural;

/// The list is cut after this many lines.
pub(super) const LEFT_OUT_LINES: usize = 12;

pub(super) fn write(page: &mut Page, groups: &[LeftOutGroup], verbose: bool) {
    let limit = if verbose { usize::MAX } else { LEFT_OUT_LINES };
    if groups.is_empty() {
        return;
    }
    page.say(0, Role::Strong, "Left out:");
    let (listed, rest) = groups.split_at(limit.min(groups.len()));
    for group in listed {
        let explanation = format!("  {}", group.explanation());
        page.line(2, &Styled::plain(&group.name).and(Role::Dim, explanation));
    }
    if !rest.is_empty() {
        let more = others(rest);
        page.say(2, Role::Dim, format!("and {more}; -verbose lists them."));
    }
    page.blank();
}

/// `3 others`, for the groups that a list has no room for.
pub(super) fn others(rest: &[LeftOutGroup]) -> String {
    plural(rest.iter().map(|group| group.objects.max(1)).sum(), "other")
}
