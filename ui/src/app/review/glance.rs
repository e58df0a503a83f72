//! The diffs of all the rows, for the room that a short tree leaves.

use ratatui::text::Line;
use rustc_hash::FxHashSet;

use super::detail::keep_shared;
use super::{ReviewScreen, themed};
use crate::app::{Theme, abbreviate};
use crate::review::outline::Kind;
use crate::review::{Styled, diff};
use crate::role::Role;
use crate::text::plural;

/// One long diff must leave room for the others.
const LINES_PER_ROW: usize = 8;

/// Kept until the rows or the width change, because making diffs can be slow.
#[derive(Default)]
pub(super) struct Glance {
    /// The keys of the rows, and the width.
    made_for: (Vec<u64>, usize),
    lines: Vec<Line<'static>>,
}

impl ReviewScreen {
    /// Empty if there is only one diff, since the Diff pane has that.
    pub(super) fn glance(&mut self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let tree = self.tree();
        let rows = tree.view.rows();
        let keys = rows.iter().map(|node| tree.outline.nodes[*node].key);
        let made_for = (keys.collect(), width);
        if self.glance.made_for != made_for {
            let mut sections: Vec<_> = (rows.iter())
                .filter_map(|node| self.glance_at(*node, width, theme))
                .collect();
            if sections.len() == 1 {
                sections.clear();
            }
            let lines = sections.concat();
            self.glance = Glance { made_for, lines };
        }
        self.glance.lines.clone()
    }

    fn glance_at(&self, node: usize, width: usize, theme: &Theme) -> Option<Vec<Line<'static>>> {
        let review = &self.review;
        let tree = self.tree();
        let options = diff::Options {
            detail: diff::Detail::Least,
            reveal: None,
        };
        let (title, mut rows) = match tree.outline.nodes[node].kind {
            Kind::Entry(id) if review.entries[id].is_own_change() => {
                let sign = format!("{} ", review.symbol(id));
                let title = Styled::new(review.entries[id].effect.role(), sign);
                let entries = tree
                    .view
                    .rows()
                    .iter()
                    .filter_map(|at| tree.outline.entry(*at));
                let others = entries.map(|other| review.address(other));
                let room = width.saturating_sub(title.width());
                let name = abbreviate::address(review.address(id), others, room, Role::Strong);
                (title.then(&name), review.diff(id, options))
            }
            Kind::Fold { identical: true } if !tree.view.is_open(node) => {
                let members = tree.outline.members(node);
                let sign = format!("{} ", review.symbol(members[0]));
                let title = Styled::new(review.entries[members[0]].effect.role(), sign)
                    .and(Role::Strong, review.counted_kinds(&members));
                (title.shortened(width), review.diff(members[0], options))
            }
            Kind::Outputs => (
                Styled::new(Role::Strong, "Outputs"),
                review.output_diff(tree.outline.nodes[node].estate_root, options),
            ),
            _ => return None,
        };
        keep_shared(&mut rows);
        if rows.iter().any(|row| row.fold.is_none()) {
            rows.retain(|row| row.fold.is_none());
        }
        let laid_out = themed::diff(&rows, &FxHashSet::default(), width.saturating_sub(2), theme);
        let mut lines: Vec<_> = laid_out.into_iter().flat_map(|row| row.lines).collect();
        if lines.len() > LINES_PER_ROW {
            let cut = lines.split_off(LINES_PER_ROW - 1).len();
            let words = format!("… {}", plural(cut, "more line"));
            lines.push(theme.span(Role::Dim, words).into());
        }
        for line in &mut lines {
            line.spans.insert(0, "  ".into());
        }
        lines.insert(0, themed::line(&title, theme));
        Some(lines)
    }
}
