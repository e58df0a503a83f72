//! Where each pane goes: side by side when wide, stacked with tabs when narrow, or zoomed.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::detail::PaneLayout;
use super::{Pane, ReviewScreen, heights, themed};
use crate::app::panels::{self, Panel};
use crate::app::{ScreenContext, Theme, abbreviate, help, layout};
use crate::review::Styled;
use crate::review::outline::Kind;
use crate::role::Role;

/// A frame's two borders and its padding.
const FRAME: u16 = 4;

/// Two rows, the line that counts the others, and a notice.
const SMALLEST_TREE: usize = 4;

/// The most rows that the first notice takes from a tree which could use them.
const FIRST_NOTICE_ROWS: usize = 3;

const DETAIL: [Pane; 3] = [Pane::Diff, Pane::Why, Pane::Affects];

const TABS: [&str; 3] = ["Diff", "Why", "Affects"];

/// What the tabs take of a pane's title, with the dot after them.
const TABS_WIDTH: usize = "[Diff]  Why  Affects - ".len();

fn inner_width(area: Rect) -> usize {
    area.width.saturating_sub(FRAME).into()
}

/// The rows that panes can share, each counted with its top border.
fn room(area: Rect) -> usize {
    area.height.saturating_sub(1).into()
}

fn used(panes: &[(Pane, Line, usize)]) -> usize {
    panes.iter().map(|(_, _, height)| height).sum()
}

impl ReviewScreen {
    pub(super) fn draw_panes(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        self.areas = Default::default();
        if self.zoomed && self.focus == Pane::Tree {
            self.lay_out_detail(inner_width(area), false, context.theme);
            let room = room(area).saturating_sub(1);
            let (_, notices) = self.share_with_notices(room, inner_width(area), context.theme);
            self.draw_tree_with_notices(frame, area, notices, context.theme);
        } else if self.zoomed {
            self.draw_tabs(frame, area, context);
        } else if context.is_wide() {
            self.draw_columns(frame, area, context);
        } else {
            self.draw_stacked(frame, area, context);
        }
    }

    fn lay_out_detail(&mut self, width: usize, is_wide: bool, theme: &Theme) {
        let tabs = if is_wide { 0 } else { TABS_WIDTH };
        let pane_layout = PaneLayout {
            width,
            is_wide,
            title_width: width.saturating_sub(2 + tabs),
        };
        self.update_detail(pane_layout, theme);
    }

    /// The lines that the tree needs, once it has opened what fits in `most`.
    fn tree_height(&mut self, most: usize) -> usize {
        self.tree_mut().open_what_fits(most);
        let field = usize::from(self.filter.text.is_typing());
        (self.tree().view.wanted_height() + field).min(most)
    }

    fn detail_needs(&mut self) -> [usize; 3] {
        DETAIL.map(|pane| match self.detail.list(pane).len() {
            0 if pane == Pane::Diff => 2,
            0 => 0,
            lines => lines + 1,
        })
    }

    /// The tree takes no more than it needs, and the detail has the rest.
    fn draw_stacked(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let share = layout::split(area)[0].height.saturating_sub(2);
        // Under a banner there may be no room for that and the cause, which comes first.
        let least = SMALLEST_TREE.min(room(area).saturating_sub(6));
        let most = usize::from(share).max(least);
        let (rows, notices) = self.share_with_notices(most, inner_width(area), context.theme);
        let (tree, detail) = layout::take_top(area, most.min(rows + notices));
        self.lay_out_detail(inner_width(area), false, context.theme);
        if self.tab == Pane::Diff {
            self.mark_opened();
        }
        self.draw_tree_with_notices(frame, tree, notices, context.theme);
        self.draw_tabs(frame, detail, context);
    }

    /// One pane at a time. Why and Affects also follow a diff that leaves room for them.
    fn draw_tabs(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        self.lay_out_detail(inner_width(area), false, theme);
        let mut title = layout::tabs(&TABS, self.tab as usize - 1, theme);
        let name = self.subject_title(inner_width(area).saturating_sub(2 + TABS_WIDTH));
        if !name.is_empty() {
            title.push_span(format!(" · {name}"));
        }
        if self.tab != Pane::Diff {
            return self.draw_list(frame, area, self.tab, title, theme);
        }
        self.mark_opened();
        let mut left = room(area);
        let mut panes = Vec::new();
        for (pane, need) in DETAIL.into_iter().zip(self.detail_needs()) {
            if need.min(heights::SMALLEST) > left {
                break;
            }
            if need > 0 {
                let height = need.min(left);
                left -= height;
                panes.push((pane, self.pane_title(pane, area, theme), height));
            }
        }
        if let Some(first) = panes.first_mut() {
            first.1 = title;
        }
        let extras = vec![self.unchanged_panel(area, left, theme)];
        self.draw_column(frame, area, panes, extras, theme);
    }

    fn draw_columns(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let [left, right] = layout::split(area);
        // Why and Affects can stand in either column.
        let width = inner_width(left).min(inner_width(right));
        let mut notices = self.notice_lines(width, theme);
        let inner = room(left).saturating_sub(1);
        let notice_rows = notices.len().min(usize::from(left.height) / 3);
        let rows = self.tree_height(inner.saturating_sub(notice_rows + notice_rows.min(1)));
        let notice_rows = notices.len().min((inner - rows).saturating_sub(1));
        let under = inner - rows - notice_rows - notice_rows.min(1);

        self.lay_out_detail(width, true, theme);
        self.mark_opened();
        let needs = self.detail_needs();
        // Why changes with the line of the diff, and must not hop from column to column meanwhile.
        if self.focus == Pane::Tree || !heights::fits(self.detail.under_tree, under) {
            self.detail.under_tree = heights::choose(needs, room(right), under);
        }
        let places = self.detail.under_tree;
        let heights = heights::of(needs, places, room(right), under);
        let [beside_tree, under_tree] = [false, true].map(|is_under| {
            (0..DETAIL.len())
                .filter(|at| places[*at] == is_under && heights[*at] > 0)
                .map(|at| {
                    (
                        DETAIL[at],
                        self.pane_title(DETAIL[at], right, theme),
                        heights[at],
                    )
                })
                .collect::<Vec<_>>()
        });

        let spare = under - used(&under_tree);
        let spare_beside = room(right) - used(&beside_tree);
        let mut extras_beside = vec![self.unchanged_panel(right, spare_beside, theme)];
        let mut extras = Vec::new();
        if spare >= heights::SMALLEST {
            let glance = Panel::extra("Every row at a glance", self.glance(width, theme));
            // A heading has no diff of its own to fill its column.
            let is_on_heading = (self.tree().node()).is_some_and(|node| {
                matches!(self.tree().outline.nodes[node].kind, Kind::Group(..))
            });
            if is_on_heading && spare_beside > spare {
                extras_beside.push(glance);
            } else {
                extras.push(glance);
            }
            extras.push(help::marks_panel(self, width, context));
            extras.push(help::keys_panel(self, width, context));
        }
        let is_tree_alone = under_tree.is_empty() && !panels::any_fits(&extras, spare);
        let (tree, mut rest) =
            layout::take_top(left, if is_tree_alone { rows + under } else { rows });
        let title = themed::line(&self.tree_title(), theme);
        let inside = layout::pane(frame, tree, title, self.focus == Pane::Tree, theme);
        self.draw_tree(frame, inside, theme);
        if notice_rows > 0 {
            let pane;
            (pane, rest) = layout::take_top(rest, notice_rows);
            let title = match self.review.notices.len() {
                1 => "Notice",
                _ => "Notices",
            };
            let inside = layout::pane(frame, pane, title, false, theme);
            draw_notices(frame, inside, &mut notices);
        }
        if !is_tree_alone {
            self.draw_column(frame, rest, under_tree, extras, theme);
        }
        self.draw_column(frame, right, beside_tree, extras_beside, theme);
    }

    /// Draws panes from the top, each with its title and height. The rows that are left go to the
    /// extras, or else to the last pane.
    fn draw_column(
        &mut self,
        frame: &mut Frame,
        mut area: Rect,
        mut panes: Vec<(Pane, Line<'static>, usize)>,
        extras: Vec<Panel>,
        theme: &Theme,
    ) {
        let spare = room(area) - used(&panes);
        let has_extras = panels::any_fits(&extras, spare);
        if !has_extras && let Some((_, _, height)) = panes.last_mut() {
            *height += spare;
        }
        for (pane, title, height) in panes {
            let own;
            (own, area) = layout::take_top(area, height - 1);
            self.draw_list(frame, own, pane, title, theme);
        }
        if has_extras {
            panels::draw_extras(frame, area, extras, theme);
        }
    }

    /// They help to recognise the object, so they are shown if there are rows to `spare`.
    fn unchanged_panel(&self, area: Rect, spare: usize, theme: &Theme) -> Panel {
        let rows = if spare < heights::SMALLEST {
            &[][..]
        } else {
            &self.detail.unchanged
        };
        let lines = themed::lines(rows, inner_width(area), theme);
        Panel::extra("Unchanged attributes", lines)
    }

    /// What the detail is about, in at most `cells`. If that cuts it, the Diff pane has it whole.
    fn subject_title(&self, cells: usize) -> String {
        let title = &self.detail.title;
        let tree = self.tree();
        let is_address = tree
            .node()
            .is_some_and(|at| tree.outline.entry(at).is_some());
        let fitted = if is_address && title.width() > cells {
            abbreviate::address(&title.to_string(), std::iter::empty(), cells, Role::Text)
        } else {
            title.shortened(cells)
        };
        fitted.to_string()
    }

    fn pane_title(&self, pane: Pane, area: Rect, theme: &Theme) -> Line<'static> {
        let title = match (pane, &self.detail.attribute) {
            (Pane::Why, Some(name)) => format!("Why {name}"),
            (Pane::Why, None) => "Why".to_owned(),
            (Pane::Affects, _) => "Affects".to_owned(),
            _ => self.subject_title(inner_width(area).saturating_sub(2)),
        };
        themed::line(&Styled::plain(title), theme)
    }

    /// Shares `room` between the tree and notices that have no pane of their own. The point of a
    /// notice may be at its end, so the first gets its rows, and another is shown whole or not at all.
    fn share_with_notices(&mut self, room: usize, width: usize, theme: &Theme) -> (usize, usize) {
        let heights: Vec<_> = (self.review.notices.iter())
            .map(|notice| notice_lines(&notice.text, width, theme).len())
            .collect();
        let Some((&first, others)) = heights.split_first() else {
            return (self.tree_height(room), 0);
        };
        let spare = room.saturating_sub(SMALLEST_TREE - 1);
        let reserved = first.min(spare.clamp(1, FIRST_NOTICE_ROWS));
        let rows = self.tree_height(room.saturating_sub(reserved));
        let mut notices = first.min(room - rows);
        for height in others {
            if rows + notices + height > room {
                break;
            }
            notices += height;
        }
        (rows, notices)
    }

    fn draw_tree_with_notices(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        rows: usize,
        theme: &Theme,
    ) {
        let mut notices = self.notice_lines(inner_width(area), theme);
        let title = themed::line(&self.tree_title(), theme);
        let inner = layout::pane(frame, area, title, self.focus == Pane::Tree, theme);
        let height = rows as u16;
        let [tree, below] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(inner);
        self.draw_tree(frame, tree, theme);
        draw_notices(frame, below, &mut notices);
    }

    pub(super) fn notice_lines(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let notices = self.review.notices.iter();
        notices
            .flat_map(|notice| notice_lines(&notice.text, width, theme))
            .collect()
    }

    fn tree_title(&self) -> Styled {
        let mut title = Styled::plain(format!("Changes by {}", self.order.name()));
        if self.filter.is_active() {
            title.push(Role::Warning, format!(" · {}", self.filter.describe()));
        } else {
            let planned = self.review.own_counts().planned();
            title.push(
                Role::Dim,
                format!(" · {} of {planned} opened", self.opened_count),
            );
        }
        title
    }

    fn draw_list(&mut self, frame: &mut Frame, area: Rect, pane: Pane, title: Line, theme: &Theme) {
        let focused = self.focus == pane;
        let inner = layout::pane(frame, area, title, focused, theme);
        self.areas[pane as usize] = inner;
        let list = self.detail.list(pane);
        if list.is_empty() && pane != Pane::Diff {
            let words = if pane == Pane::Why {
                "Pick a change to see its causes."
            } else {
                "No other change follows from this."
            };
            frame.render_widget(themed::line(&Styled::new(Role::Dim, words), theme), inner);
        }
        list.draw(frame, inner, focused, theme);
    }
}

/// The words before the first colon name the kind of notice, and are highlighted.
pub(super) fn notice_lines(text: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let (kind, rest) = text.split_at(text.find(':').map_or(0, |colon| colon + 1));
    let text = Styled::new(Role::Warning, kind).and(Role::Text, rest);
    themed::paragraph(
        &Styled::new(Role::Warning, "! "),
        &text,
        &Styled::default(),
        width,
        theme,
    )
}

fn draw_notices(frame: &mut Frame, area: Rect, lines: &mut Vec<Line<'static>>) {
    layout::keep_rows(lines, area.height.into(), area.width.into());
    for (line, row) in lines.iter().zip(area.rows()) {
        frame.render_widget(line, row);
    }
}
