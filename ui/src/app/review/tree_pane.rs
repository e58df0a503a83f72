//! Drawing the tree. Only the rows in view become widget items, so a frame costs the same for any
//! size of plan.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Text};
use tui_tree_widget::{Tree, TreeItem, TreeState};

use super::{Pane, ReviewScreen, themed};
use crate::app::{Role, Theme, layout};
use crate::review::outline::Kind;
use crate::review::{Counts, Effect, EntryId, Styled, address};
use crate::text::{self, plural};

/// The unopened mark and the cursor, each with a space.
const GUTTER: u16 = 3;

/// Rows kept in view around the cursor.
const MARGIN: usize = 2;

impl ReviewScreen {
    pub(super) fn draw_tree(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        self.tree_mut().fit(area.height.into());
        let has_status =
            self.tree().rows.len() > area.height.into() || self.tree().hidden().is_some();
        let [body, status] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(has_status.into())])
                .areas(area);
        let height = usize::from(body.height);
        let tree = self.tree_mut();
        let margin = MARGIN.min(height.saturating_sub(1) / 2);
        tree.offset = (tree
            .offset
            .max((tree.cursor + margin + 1).saturating_sub(height)))
        .min(tree.cursor.saturating_sub(margin))
        .min(tree.rows.len().saturating_sub(height));
        self.areas[Pane::Tree as usize] = body;

        let tree = self.tree();
        // One row more than fits, so that an open node on the last line has a child.
        let window = &tree.rows[tree.offset..tree.rows.len().min(tree.offset + height + 1)];
        let [_, branches] =
            Layout::horizontal([Constraint::Length(GUTTER), Constraint::Fill(1)]).areas(body);
        let deepest = usize::from(branches.width) / 8;
        let shift = tree.node().map_or(0, |node| {
            (tree.outline.nodes[node].depth + 1).saturating_sub(deepest)
        });
        let depths: Vec<_> = window
            .iter()
            .map(|node| {
                tree.outline.nodes[*node]
                    .depth
                    .saturating_sub(shift)
                    .min(deepest)
            })
            .collect();
        let rows = window.iter().zip(&depths).map(|(node, depth)| Branch {
            node: *node,
            depth: *depth,
            is_closed: tree.has_children(*node)
                && !tree.is_open(*node)
                && tree
                    .outline
                    .subtree(*node)
                    .skip(1)
                    .any(|below| tree.is_shown(below)),
            text: self.label(
                *node,
                usize::from(branches.width).saturating_sub(2 * depth + 2),
                theme,
            ),
        });
        let (items, mut state) = nest(rows.collect());
        let widget = Tree::new(&items)
            .expect("nodes are distinct")
            .node_closed_symbol("▸ ")
            .node_open_symbol("▾ ");
        frame.render_stateful_widget(widget, branches, &mut state);

        for (line, (node, depth)) in body.rows().zip(window.iter().zip(&depths)) {
            let row = tree.offset + usize::from(line.y - body.y);
            self.decorate(frame, line, row, *node, *depth, theme);
        }
        if tree.rows.is_empty() {
            let words = if tree.hidden().is_some() {
                "Nothing matches."
            } else {
                "No changes."
            };
            frame.render_widget(theme.span(Role::Dim, words), body);
        }
        frame.render_widget(self.status(height, status.width.into(), theme), status);
    }

    /// The gutter, the guide to a leaf of a cascade, and the highlight.
    fn decorate(
        &self,
        frame: &mut Frame,
        line: Rect,
        row: usize,
        node: usize,
        depth: usize,
        theme: &Theme,
    ) {
        let tree = self.tree();
        let (buffer, nodes) = (frame.buffer_mut(), &tree.outline.nodes);
        let covered = if tree.is_open(node) {
            node..node + 1
        } else {
            tree.outline.subtree(node)
        };
        if covered
            .filter_map(|at| tree.outline.entry(at))
            .any(|id| self.is_unopened(id))
        {
            buffer.set_string(line.x, line.y, "•", theme.style(Role::Accent));
        }
        let symbol = Rect {
            x: line.x + GUTTER + 2 * depth as u16,
            width: 1,
            ..line
        }
        .intersection(line);
        buffer.set_style(symbol, theme.style(Role::Dim));
        if let Some(parent) = nodes[node]
            .parent
            .filter(|parent| tree.outline.entry(*parent).is_some())
            && !tree.has_children(node)
        {
            let guide = if nodes[node].end == nodes[parent].end {
                "└"
            } else {
                "├"
            };
            buffer.set_stringn(
                symbol.x,
                line.y,
                guide,
                symbol.width.into(),
                theme.style(Role::Border),
            );
        }
        let in_range = self.anchor.is_some_and(|anchor| {
            tree.node()
                .is_some_and(|cursor| (anchor.min(cursor)..=anchor.max(cursor)).contains(&node))
        });
        if in_range || row == tree.cursor {
            let (mark, role) = match row == tree.cursor {
                true if self.focus == Pane::Tree => (">", Role::Cursor),
                true => (">", Role::Selection),
                false => ("│", Role::Selection),
            };
            buffer.set_string(line.x + 1, line.y, mark, theme.style(Role::Accent));
            buffer.set_style(line, theme.style(role));
        }
    }

    fn label(&self, node: usize, width: usize, theme: &Theme) -> Line<'static> {
        let (review, tree) = (&self.review, self.tree());
        let counts = tree.outline.nodes[node].counts;
        let (left, right) = match &tree.outline.nodes[node].kind {
            Kind::Entry(id) => return self.entry_label(node, *id, width, theme),
            Kind::Group(label, _) if counts.planned() > 0 => (label.clone(), counts.compact()),
            Kind::Group(label, _) => (
                label.clone(),
                Styled::new(
                    Role::Dim,
                    tree.outline
                        .subtree(node)
                        .filter(|at| !tree.has_children(*at))
                        .count()
                        .to_string(),
                ),
            ),
            Kind::Fold { .. } => {
                let members = tree.outline.members(node);
                let effect = review.entries[members[0]].effect;
                let left = Styled::new(effect.role(), format!("{} ", review.symbol(members[0])))
                    .and(Role::Strong, format!("{} × ", members.len()))
                    .and(Role::Text, review.gist(&members));
                (left, then(counts.without(effect, members.len())))
            }
            Kind::Outputs => {
                let names: Vec<_> = review.changed_outputs().take(8).collect();
                let left = Styled::new(Role::Strong, "Outputs")
                    .and(Role::Dim, format!("  {}", names.join(", ")));
                (
                    left,
                    Styled::new(Role::Dim, review.changed_outputs().count().to_string()),
                )
            }
            Kind::Choice(chosen) => (
                Styled::new(Role::Dim, address::short(chosen)),
                Styled::default(),
            ),
        };
        layout::row(
            themed::line(&left, theme),
            themed::line(&right, theme),
            width,
        )
    }

    /// The name and key always stay, and so do the counts of what a fold hides. A remark gives way.
    fn entry_label(&self, node: usize, id: EntryId, width: usize, theme: &Theme) -> Line<'static> {
        let (review, tree) = (&self.review, self.tree());
        let effect = review.entries[id].effect;
        let symbol = Styled::new(effect.role(), review.symbol(id)).and(
            Role::Text,
            if effect == Effect::Unchanged { "" } else { " " },
        );
        let (modules, local) = address::split_modules(review.address(id));
        let prefix: String = modules
            .iter()
            .map(|module| format!("{module} › "))
            .collect();
        let (prefix, local) = (text::escape(&prefix), text::escape(local));
        let (mut right, mut remark) = (Styled::default(), review.remark(id));
        if tree.has_children(node) && !tree.is_open(node) {
            right = then(tree.outline.nodes[node].counts.without(effect, 1));
        }
        let needed = symbol.width() + text::width(&local) + 1;
        let is_warning = remark.parts().any(|(role, _)| role != Role::Dim);
        let wanted = needed + if is_warning { 0 } else { text::width(&prefix) };
        if !right.is_empty() {
            remark = if is_warning {
                remark.and(Role::Dim, ", ")
            } else {
                Styled::default()
            };
        }
        if wanted + remark.width() + right.width() <= width {
            right = remark.then(&right);
        }
        let room =
            width.saturating_sub(symbol.width() + right.width() + usize::from(!right.is_empty()));
        let role = if effect == Effect::Unchanged {
            Role::Dim
        } else {
            Role::Text
        };
        let name = match room.checked_sub(text::width(&local)) {
            Some(0) => Styled::new(role, &local),
            Some(spare) if spare < text::width(&prefix).min(8) => {
                Styled::new(Role::Dim, "…").and(role, &local)
            }
            Some(spare) => {
                Styled::new(Role::Dim, layout::shorten_left(&prefix, spare)).and(role, &local)
            }
            None => Styled::new(role, layout::shorten_left(&local, room)),
        };
        let mut left = themed::line(&symbol.then(&name), theme);
        if let Some(name) = left.spans.last_mut().filter(|_| tree.is_match(node)) {
            name.style = name.style.patch(theme.style(Role::Strong));
        }
        layout::row(left, themed::line(&right, theme), width)
    }

    /// What is out of sight, with its counts.
    fn status(&self, height: usize, width: usize, theme: &Theme) -> Line<'static> {
        let tree = self.tree();
        let count = |nodes: std::ops::Range<usize>| {
            let entries = nodes
                .filter(|node| tree.is_shown(*node))
                .filter_map(|node| tree.outline.entry(node));
            entries
                .map(|id| self.review.entries[id].effect)
                .collect::<Counts>()
        };
        let mut parts = Vec::new();
        if tree.offset > 0 {
            parts.push((
                format!("↑ {}", tree.offset),
                count(0..tree.rows[tree.offset]),
            ));
        }
        if let Some(below) = tree.rows.get(tree.offset + height) {
            let rows = plural(tree.rows.len() - tree.offset - height, "more row");
            let words = if parts.is_empty() {
                format!("↓ {rows}")
            } else {
                format!("↓ {}", tree.rows.len() - tree.offset - height)
            };
            parts.push((words, count(*below..tree.outline.nodes.len())));
        }
        parts.extend(
            tree.hidden()
                .map(|hidden| (format!("{} hidden", hidden.planned()), hidden)),
        );
        let join = |show: fn(&Counts) -> Styled| {
            parts
                .iter()
                .fold(Styled::default(), |line, (words, counts)| {
                    line.and(Role::Dim, format!("   {words} "))
                        .then(&show(counts))
                })
        };
        let mut line = join(Counts::compact);
        if line.width() > width {
            line = join(|counts| {
                counts
                    .without(Effect::Update, usize::MAX)
                    .without(Effect::Create, usize::MAX)
                    .without(Effect::Read, usize::MAX)
                    .compact()
            });
        }
        layout::truncate(themed::line(&line, theme), width)
    }
}

fn then(counts: Counts) -> Styled {
    match counts.planned() {
        0 => Styled::default(),
        _ => Styled::new(Role::Dim, "then ").then(&counts.compact()),
    }
}

struct Branch {
    node: usize,
    depth: usize,
    is_closed: bool,
    text: Line<'static>,
}

type Item = TreeItem<'static, usize>;

/// Rows as nested items. Ancestors above the window become items of no height, and the contents
/// of a closed node one that is never drawn.
fn nest(rows: Vec<Branch>) -> (Vec<Item>, TreeState<usize>) {
    const STAND_IN: usize = usize::MAX;
    fn close(open: &mut Vec<(usize, Text<'static>, Vec<Item>)>, depth: usize) {
        while open.len() > depth + 1 {
            let (node, text, children) = open.pop().expect("the loop leaves one");
            let item = TreeItem::new(node, text, children).expect("nodes are distinct");
            open.last_mut().expect("the loop leaves one").2.push(item);
        }
    }
    let mut state = TreeState::default();
    let mut open = vec![(STAND_IN, Text::default(), Vec::new())];
    for row in rows {
        close(&mut open, row.depth);
        while open.len() <= row.depth {
            open.push((STAND_IN, Text::default(), Vec::new()));
        }
        for level in 1..open.len() {
            state.open(open[1..=level].iter().map(|(node, _, _)| *node).collect());
        }
        let contents = row.is_closed.then(|| TreeItem::new_leaf(STAND_IN, ""));
        open.push((row.node, row.text.into(), contents.into_iter().collect()));
    }
    close(&mut open, 0);
    (open.swap_remove(0).2, state)
}
