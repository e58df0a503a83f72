//! Where each pane goes: side by side when wide, stacked with tabs when narrow, or zoomed.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::detail::PaneLayout;
use super::{Pane, ReviewScreen, themed};
use crate::app::{ScreenContext, Theme, layout};
use crate::review::Styled;
use crate::role::Role;

/// A frame's two borders and its padding.
const FRAME: u16 = 4;

impl ReviewScreen {
    pub(super) fn draw_panes(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        self.areas = Default::default();
        let [tree, detail] = if self.zoomed {
            [area, area]
        } else {
            layout::split(area)
        };
        let shows_tree = !self.zoomed || self.focus == Pane::Tree;
        let shows_detail = !self.zoomed || !shows_tree;
        let is_wide = context.is_wide() && !self.zoomed;
        let width = detail.width.saturating_sub(FRAME).into();
        self.update_detail(PaneLayout { width, is_wide }, theme);
        if shows_detail && (is_wide || self.tab == Pane::Diff) {
            self.mark_opened();
        }
        if shows_tree {
            self.draw_tree_column(frame, tree, is_wide, theme);
        }
        if is_wide {
            self.draw_detail_column(frame, detail, theme);
        } else if shows_detail {
            let tabs = layout::tabs(&["Diff", "Why", "Affects"], self.tab as usize - 1, theme);
            self.draw_list(frame, detail, self.tab, tabs, theme);
        }
    }

    fn draw_tree_column(&mut self, frame: &mut Frame, area: Rect, is_wide: bool, theme: &Theme) {
        let width = usize::from(area.width.saturating_sub(FRAME));
        let mut notices = self.notice_lines(width, theme);
        let title = themed::line(&self.tree_title(), theme);
        let focused = self.focus == Pane::Tree;
        if is_wide && !notices.is_empty() {
            let height = (notices.len() as u16).min(area.height / 3);
            let [tree, below] =
                layout::stack(area, [Constraint::Fill(1), Constraint::Length(height + 2)]);
            let inner = layout::pane(frame, tree, title, focused, theme);
            self.draw_tree(frame, inner, theme);
            let title = if self.review.notices.len() == 1 {
                "Notice"
            } else {
                "Notices"
            };
            let inner = layout::pane(frame, below, title, false, theme);
            return draw_notices(frame, inner, &mut notices);
        }
        // With no pane of their own, notices take the rows that the tree leaves, and at least one.
        let inner = layout::pane(frame, area, title, focused, theme);
        let least = usize::from(!notices.is_empty());
        self.tree_mut()
            .open_what_fits(usize::from(inner.height).saturating_sub(least));
        let spare = usize::from(inner.height).saturating_sub(self.tree().view.rows().len());
        let height = notices.len().min(spare).max(least) as u16;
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
            let planned = self.review.counts.planned();
            title.push(
                Role::Dim,
                format!(" · {} of {planned} opened", self.opened_count),
            );
        }
        title
    }

    /// Why gets up to two fifths of the height and Affects one fifth, plus what the diff does not need.
    fn draw_detail_column(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let total = usize::from(area.height).saturating_sub(1);
        let needs = |pane: usize| if pane == 0 { 0 } else { pane + 1 };
        let [diff, why, affects] = [&self.detail.diff, &self.detail.why, &self.detail.affects]
            .map(|list| needs(list.len()));
        let mut affects_height = affects.min(total / 5);
        let why_height =
            why.min((2 * total / 5).max(total.saturating_sub(diff.max(4) + affects_height)));
        affects_height =
            affects.min(affects_height.max(total.saturating_sub(diff.max(4) + why_height)));
        let mut heights = [
            total - why_height - affects_height,
            why_height,
            affects_height,
        ];
        // Spare rows go below Why, which then stands next to the diff that it explains.
        let spare = if why == 0 {
            0
        } else {
            heights[0].saturating_sub((diff + 1).max(total / 3))
        };
        heights[0] -= spare;
        heights[1] += spare;

        let width = usize::from(area.width).saturating_sub(6);
        let titles = [
            layout::shorten_left(&self.detail.title.to_string(), width),
            self.detail
                .attribute
                .as_ref()
                .map_or("Why".to_owned(), |name| format!("Why {name}")),
            "Affects".to_owned(),
        ];
        let mut y = area.y;
        for ((pane, title), height) in [Pane::Diff, Pane::Why, Pane::Affects]
            .into_iter()
            .zip(titles)
            .zip(heights)
        {
            if height > 0 {
                let area = Rect {
                    y,
                    height: height as u16 + 1,
                    ..area
                };
                self.draw_list(
                    frame,
                    area,
                    pane,
                    themed::line(&Styled::plain(title), theme),
                    theme,
                );
                y += height as u16;
            }
        }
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

fn draw_notices(frame: &mut Frame, area: Rect, lines: &mut [Line<'static>]) {
    let shown = usize::from(area.height).min(lines.len());
    if shown > 0 && shown < lines.len() {
        let last = std::mem::take(&mut lines[shown - 1]);
        lines[shown - 1] = layout::row(last, "…".into(), area.width.into());
    }
    for (line, row) in lines.iter().zip(area.rows()) {
        frame.render_widget(line, row);
    }
}
