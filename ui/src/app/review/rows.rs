//! The text of the review's rows, and of the line that counts what is out of sight.

use std::cell::RefCell;
use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use rustc_hash::FxHashMap;

use super::{Pane, ReviewScreen};
use crate::address;
use crate::app::tree::{Offscreen, RowPainter, TreeView};
use crate::app::{Theme, abbreviate, layout, themed};
use crate::effect::Effect;
use crate::review::outline::{Kind, Outline};
use crate::review::{
    Counts, EntryId, Review, Styled, counted_data_mark, data_mark, still_used_mark,
};
use crate::role::Role;
use crate::text::{self, plural, shorten_between_words};

impl ReviewScreen {
    pub(super) fn draw_tree(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        self.areas[Pane::Tree as usize] = area;
        let tree = &mut self.trees[self.order as usize];
        tree.open_what_fits(area.height.into());
        let rows = Rows {
            review: &self.review,
            outline: &tree.outline,
            opened: &self.opened,
            folds: RefCell::default(),
            theme,
        };
        let painter = RowPainter {
            theme,
            is_focused: self.focus == Pane::Tree,
            text: &|view, node, width| rows.marked_label(view, node, width),
            mark: Some(&|view, node| rows.unopened_mark(view, node)),
        };
        let offscreen = tree.view.draw(frame.buffer_mut(), area, &painter);
        if tree.outline.nodes.is_empty() && !tree.view.is_filtered() {
            frame.render_widget(theme.span(Role::Dim, "No changes."), area);
        }
        let status = rows.status(&tree.view, &offscreen, tree.hidden);
        frame.render_widget(status, offscreen.status_area);
        self.filter.text.draw_field(frame, area, theme);
    }
}

/// A fold that reads like another is named by its members if it has no more than this.
const MAX_NAMED: usize = 16;

/// Less than this of what a fold changes says nothing.
const SHORTEST_CHANGE: usize = 10;

#[derive(Clone, PartialEq)]
struct FoldWords {
    effect: Effect,
    /// What its members are.
    kinds: String,
    /// What happens to them all.
    change: Option<String>,
}

struct Rows<'a> {
    review: &'a Review,
    outline: &'a Outline,
    /// For each entry, whether its diff has been on screen.
    opened: &'a [bool],
    /// The text of the folds that this frame has needed, since a large fold's is slow to make.
    folds: RefCell<FxHashMap<usize, FoldWords>>,
    theme: &'a Theme,
}

impl Rows<'_> {
    /// A closed row is marked if any change inside it is unopened.
    fn unopened_mark(&self, view: &TreeView<u64>, node: usize) -> Span<'static> {
        let covered = if view.is_open(node) {
            node..node + 1
        } else {
            self.outline.subtree(node)
        };
        let mut entries = covered.filter_map(|at| self.outline.entry(at));
        if entries.any(|id| !self.opened[id] && self.review.entries[id].is_own_change()) {
            Span::raw("•")
        } else {
            Span::default()
        }
    }

    /// A row that destroys data says so at any width, and so does a closed row that hides one.
    fn marked_label(&self, view: &TreeView<u64>, node: usize, width: usize) -> Line<'static> {
        let is_own =
            (self.outline.entry(node)).is_some_and(|id| self.review.entries[id].loses_data);
        let count = if view.is_open(node) {
            usize::from(is_own)
        } else {
            self.outline.nodes[node].data_losses
        };
        let mark = match count {
            0 => return self.label(view, node, width),
            1 if is_own => data_mark(),
            _ => counted_data_mark(count),
        };
        let label = self.label(view, node, width.saturating_sub(mark.width() + 1));
        layout::row(label, themed::line(&mark, self.theme), width)
    }

    fn label(&self, view: &TreeView<u64>, node: usize, width: usize) -> Line<'static> {
        let review = self.review;
        let counts = self.outline.nodes[node].counts;
        let count = |count: usize| Styled::new(Role::Dim, count.to_string());
        let (left, right) = match &self.outline.nodes[node].kind {
            Kind::Entry(id) => return self.entry_label(view, node, *id, width),
            Kind::Group(label, _) if let Some(root) = self.outline.headed_root(node) => {
                let right = review
                    .root_summary(root, Counts::compact)
                    .shortened(width * 3 / 5);
                // The ends of paths are what tells them apart.
                let name = layout::shorten_left(&label.to_string(), room_beside(&right, width));
                let role = label.parts().next().map_or(Role::Text, |(role, _)| role);
                (Styled::new(role, name), right)
            }
            Kind::Group(..) => {
                let leaves =
                    (self.outline.subtree(node)).filter(|at| !view.nodes().has_children(*at));
                let right = match counts.planned() {
                    0 if self.outline.heads_left_out(node) => {
                        Styled::new(Role::Dim, review.left_out_count().unwrap_or_default())
                    }
                    0 if self.outline.heads_deferred(node) => count(self.deferred_below(node)),
                    0 => count(leaves.count()),
                    _ => counts.compact(),
                };
                (
                    self.short_phrase(view, node, room_beside(&right, width)),
                    right,
                )
            }
            Kind::Fold { .. } => {
                let members = self.outline.members(node);
                let effect = review.entries[members[0]].effect;
                let start = Styled::new(effect.role(), format!("{} ", review.symbol(members[0])))
                    .and(Role::Strong, format!("{} × ", members.len()));
                let mut right = following(counts.without(effect, members.len()));
                if review.entries[members[0]].still_used.is_some() {
                    right = still_used_mark();
                } else if right.is_empty()
                    && let Some(ports) = review.distinct_ports(&members)
                {
                    right = Styled::new(Role::Strong, shorten_between_words(&ports, width / 3));
                }
                let room = room_beside(&right, width).saturating_sub(start.width());
                (
                    start.then(&self.fold_label(view, node, &members, room)),
                    right,
                )
            }
            Kind::Outputs => {
                let outputs = || review.changed_outputs_in(self.outline.nodes[node].estate_root);
                let names: Vec<_> = outputs().map(|(name, _)| name).take(8).collect();
                let left = Styled::new(Role::Strong, "Outputs")
                    .and(Role::Dim, format!("  {}", names.join(", ")));
                (left, count(outputs().count()))
            }
            Kind::LeftOut(at) => {
                let group = &review.left_out()[*at];
                let right = Styled::new(Role::Warning, group.label());
                let room = room_beside(&right, width);
                (self.name(view, node, &group.name, room, Role::Dim), right)
            }
            Kind::Deferred(at) => {
                let group = &review.deferred()[*at];
                let (sign, right) = (group.sign(), Styled::new(Role::Warning, "deferred"));
                let room = room_beside(&right, width).saturating_sub(sign.width());
                let name = self.name(view, node, address::local(&group.name), room, Role::Dim);
                (sign.then(&name), right)
            }
            Kind::Choice(chosen) => (
                self.name(view, node, chosen, width, Role::Dim),
                Styled::default(),
            ),
        };
        layout::row(
            themed::line(&left, self.theme),
            themed::line(&right, self.theme),
            width,
        )
    }

    fn deferred_below(&self, heading: usize) -> usize {
        let count = |node: usize| match self.outline.nodes[node].kind {
            Kind::Deferred(at) => self.review.deferred()[at].count,
            _ => 0,
        };
        self.outline.subtree(heading).map(count).sum()
    }

    /// In an estate, the heading above a change names its root.
    fn address(&self, id: EntryId) -> &str {
        address::local(self.review.address(id))
    }

    /// An address in at most `cells`, with what tells it from the rows near it.
    fn name(
        &self,
        view: &TreeView<u64>,
        node: usize,
        address: &str,
        cells: usize,
        role: Role,
    ) -> Styled {
        let review = self.review;
        let address_of = |other: &usize| match &self.outline.nodes[*other].kind {
            _ if *other == node => None,
            Kind::Entry(id) => Some(self.address(*id)),
            Kind::Fold { .. } => Some(self.address(self.outline.entry(other + 1)?)),
            Kind::LeftOut(at) => Some(review.left_out()[*at].name.as_str()),
            Kind::Deferred(at) => Some(address::local(&review.deferred()[*at].name)),
            Kind::Choice(chosen) => Some(chosen.as_str()),
            _ => None,
        };
        let others = view.rows_near(node).iter().filter_map(address_of);
        abbreviate::address(address, others, cells, role)
    }

    /// What the members are, and then what happens to them, in at most `cells`.
    fn fold_label(
        &self,
        view: &TreeView<u64>,
        node: usize,
        members: &[EntryId],
        cells: usize,
    ) -> Styled {
        let own = self.fold_words(node);
        let is_twin = |other: &usize| {
            *other != node
                && matches!(self.outline.nodes[*other].kind, Kind::Fold { .. })
                && self.outline.nodes[*other].parent == self.outline.nodes[node].parent
                && self.fold_words(*other) == own
        };
        let has_twin = members.len() <= MAX_NAMED && view.rows_near(node).iter().any(is_twin);
        let block = address::declaration(self.address(members[0]));
        let addresses = if has_twin {
            address::compress(members.iter().map(|id| self.address(*id)))
        } else if own.kinds == address::short(&block) {
            vec![block.to_string()]
        } else {
            Vec::new()
        };
        let name_in = |cells: usize| {
            let Some((first, others)) = addresses.split_first() else {
                return Styled::plain(&own.kinds).shortened(cells);
            };
            let mut all = Styled::default();
            for address in &addresses {
                all.push(Role::Text, if all.is_empty() { "" } else { ", " });
                let (prefix, local) = address::split_prefix(address);
                all = all.and(Role::Dim, prefix).and(Role::Text, local);
            }
            if all.width() <= cells {
                return all;
            }
            let more = if others.is_empty() { "" } else { ", …" };
            let room = cells.saturating_sub(text::width(more));
            (self.name(view, node, first, room, Role::Text)).and(Role::Text, more)
        };
        let Some(change) = &own.change else {
            return name_in(cells);
        };
        // The change tells nothing between twins, so there it only takes what is left over.
        let reserved = if has_twin {
            0
        } else {
            (text::width(change) + 2).min(cells * 2 / 5)
        };
        let name = name_in(cells - reserved);
        let room = cells.saturating_sub(name.width() + 2);
        if room < text::width(change).min(SHORTEST_CHANGE) {
            return name_in(cells);
        }
        name.and(Role::Dim, "  ")
            .then(&Styled::new(Role::Dim, change).shortened(room))
    }

    fn fold_words(&self, node: usize) -> FoldWords {
        let describe = || {
            let members = self.outline.members(node);
            FoldWords {
                effect: self.review.entries[members[0]].effect,
                kinds: self.review.kinds(&members),
                change: self.review.common_change(&members),
            }
        };
        let mut folds = self.folds.borrow_mut();
        folds.entry(node).or_insert_with(describe).clone()
    }

    /// The words of a heading. Other rows have none.
    fn phrase(&self, node: usize) -> Styled {
        match &self.outline.nodes[node].kind {
            Kind::Group(label, _) => label.clone(),
            _ => Styled::default(),
        }
    }

    fn short_phrase(&self, view: &TreeView<u64>, node: usize, cells: usize) -> Styled {
        let own = self.phrase(node);
        if own.width() <= cells {
            return own;
        }
        let near = view.rows_near(node).iter();
        let others: Vec<_> = near.map(|other| self.phrase(*other)).collect();
        abbreviate::phrase(&own, &others, cells)
    }

    /// When the row is too narrow, the remark goes first and then words of the address. The counts
    /// of what a closed row hides always stay.
    fn entry_label(
        &self,
        view: &TreeView<u64>,
        node: usize,
        id: EntryId,
        width: usize,
    ) -> Line<'static> {
        let review = self.review;
        let effect = review.entries[id].effect;
        let (symbol, role) = match effect {
            Effect::Unchanged => (Styled::default(), Role::Dim),
            _ => (
                Styled::new(effect.role(), review.symbol(id)).and(Role::Text, " "),
                Role::Text,
            ),
        };
        let address = text::escape(self.address(id));
        let (prefix, local) = address::split_prefix(&address);
        let mut right = Styled::default();
        if !view.is_open(node) {
            right = following(self.outline.nodes[node].counts.without(effect, 1));
        }
        let mut remark = review.remark(id);
        let is_warning = remark.parts().any(|(role, _)| role != Role::Dim);
        if !right.is_empty() {
            remark = if is_warning {
                remark.and(Role::Dim, ", ")
            } else {
                Styled::default()
            };
        }
        // A warning is worth more than the module prefix.
        let prefix_width = if is_warning { 0 } else { text::width(&prefix) };
        let name_width = symbol.width() + prefix_width + text::width(local) + 1;
        if name_width + remark.width() + right.width() <= width {
            right = remark.then(&right);
        }
        let room = room_beside(&right, width).saturating_sub(symbol.width());
        let name = self.name(view, node, self.address(id), room, role);
        let mut left = themed::line(&symbol.then(&name), self.theme);
        if view.is_match(node)
            && let Some(name) = left.spans.last_mut()
        {
            name.style = name.style.patch(self.theme.style(Role::Strong));
        }
        layout::row(left, themed::line(&right, self.theme), width)
    }

    /// What is above the screen, below it and filtered out, each with its counts.
    fn status(&self, view: &TreeView<u64>, offscreen: &Offscreen, hidden: Counts) -> Line<'static> {
        let count = |nodes: &Range<usize>| -> Counts {
            (nodes.clone())
                .filter(|node| view.passes_filter(*node))
                .filter_map(|node| self.outline.entry(node))
                .filter(|id| !self.review.entries[*id].reads_root)
                .map(|id| self.review.entries[id].effect)
                .collect()
        };
        let mut parts = Vec::new();
        if offscreen.rows_above > 0 {
            parts.push((
                format!("↑ {}", offscreen.rows_above),
                count(&offscreen.nodes_above),
            ));
        }
        if offscreen.rows_below > 0 {
            let rows = match offscreen.rows_above {
                0 => plural(offscreen.rows_below, "more row"),
                _ => offscreen.rows_below.to_string(),
            };
            parts.push((format!("↓ {rows}"), count(&offscreen.nodes_below)));
        }
        if view.is_filtered() {
            parts.push((format!("{} hidden", hidden.planned()), hidden));
        }
        let join = |omitted: &[Effect]| {
            let mut line = Styled::default();
            for (words, counts) in &parts {
                let mut counts = *counts;
                for effect in omitted {
                    counts = counts.without(*effect, usize::MAX);
                }
                line = line
                    .and(Role::Dim, format!("   {words} "))
                    .then(&counts.compact());
            }
            line
        };
        let width = usize::from(offscreen.status_area.width);
        let mut line = join(&[]);
        if line.width() > width {
            line = join(&[Effect::Update, Effect::Create, Effect::Read]);
        }
        layout::truncate(themed::line(&line, self.theme), width)
    }
}

fn room_beside(right: &Styled, width: usize) -> usize {
    width.saturating_sub(right.width() + usize::from(!right.is_empty()))
}

/// `then -/+5`, for the changes that a closed row hides.
fn following(counts: Counts) -> Styled {
    match counts.planned() {
        0 => Styled::default(),
        _ => Styled::new(Role::Dim, "then ").then(&counts.compact()),
    }
}
