//! Sharing the screen among the panes of an apply, while it runs and when it has ended. The tree
//! takes only the rows that it can use, and the timeline and the diffs take the rest.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::row_key::RowKey;
use super::{CachedDiff, LiveScreen, applying, diffs, overview, result, roots, timeline};
use crate::app::labels;
use crate::app::panels::{Arrangement, Panel};
use crate::app::{ScreenContext, Theme, layout};
use crate::progress::ApplyProgress;

const TREE_PERCENT: u16 = 57;
const BORDERS: u16 = 2;
/// A pane of fewer rows than this is not worth its border.
const LEAST_ROWS: u16 = 4;

/// The columns and rows inside a pane.
fn inside(area: Rect) -> (usize, usize) {
    let rows = area.height.saturating_sub(BORDERS);
    (area.width.saturating_sub(4).into(), rows.into())
}

impl LiveScreen<'_> {
    pub(super) fn draw_apply(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        apply: &ApplyProgress,
        context: &ScreenContext,
    ) {
        let theme = context.theme;
        let area = self.draw_overview(frame, area, context);
        let shows_diff = self.live.shows_diff;
        let areas = (self.live.view).split(area, TREE_PERCENT, shows_diff, context);
        self.update_nodes(inside(areas.tree.unwrap_or(area)).1);
        self.follow_run();

        let (mut tree, mut side, mut below_tree) = (areas.tree, areas.panels, None);
        if let (Some(whole), Some(_)) = (tree, side) {
            let height = self.rows_of_tree(apply).saturating_add(BORDERS);
            let heights = [Constraint::Length(height), Constraint::Fill(1)];
            if !context.is_wide() && height < whole.height {
                [tree, side] = layout::stack(area, heights).map(Some);
            } else if context.is_wide() && height < whole.height.saturating_sub(LEAST_ROWS) {
                [tree, below_tree] = layout::stack(whole, heights).map(Some);
            }
        }
        if let Some(area) = tree {
            self.draw_tree(frame, area, context);
        }
        if let Some(area) = below_tree {
            let panel = timeline::panel(self.run, apply, inside(area), theme);
            let inner = layout::pane(frame, area, panel.title, false, theme);
            frame.render_widget(Paragraph::new(panel.lines), inner);
        }
        let Some(area) = side else { return };
        let is_stacked = context.is_wide() && !self.live.view.is_zoomed;
        let (width, rows) = inside(area);
        let mut panels = match self.diff(width, theme).filter(|_| shows_diff) {
            Some(diff) => vec![diff],
            None => {
                let mut panels = self.row_panels(apply, width, theme);
                if below_tree.is_none() {
                    let rows = if is_stacked { rows / 3 } else { rows };
                    panels.push(timeline::panel(self.run, apply, (width, rows), theme));
                }
                self.add_whole_log(&mut panels, is_stacked.then_some(rows), theme);
                panels
            }
        };
        panels.extend(applying::state_panel(self.run, apply, theme));
        let arrangement = if is_stacked {
            Arrangement::Stacked
        } else {
            Arrangement::Tabs
        };
        (self.live.view.panels).draw(frame, area, panels, arrangement, theme);
    }

    /// Returns the room that is left.
    fn draw_overview(&self, frame: &mut Frame, area: Rect, context: &ScreenContext) -> Rect {
        let lines = overview::lines(self.run, self.live.capabilities, context).into_iter();
        let lines: Vec<_> = lines
            .flat_map(|line| layout::wrap(line, inside(area).0))
            .collect();
        if lines.is_empty() || self.live.view.is_zoomed {
            return area;
        }
        let height = (lines.len() as u16 + BORDERS).min(area.height / 2);
        let [top, rest] = layout::stack(area, [Constraint::Length(height), Constraint::Fill(1)]);
        let inner = layout::pane(frame, top, "Result", false, context.theme);
        frame.render_widget(Paragraph::new(lines), inner);
        rest
    }

    /// The most rows that the tree can come to, so that no border moves as steps end or rows fold.
    fn rows_of_tree(&self, apply: &ApplyProgress) -> u16 {
        let mut rows = self.live.view.tree.nodes().all().len();
        if self.run.finished.is_none() {
            rows =
                rows.max(apply.counts.total + self.run.roots().len().max(applying::GROUP_HEADINGS));
        }
        // The last row is for the filter's field.
        u16::try_from(rows + 1).unwrap_or(u16::MAX)
    }

    fn row_panels(&mut self, apply: &ApplyProgress, width: usize, theme: &Theme) -> Vec<Panel> {
        let run = self.run;
        let key = self.key();
        let diffs = self.diffs_of_row(apply, width, theme);
        match key {
            Some(RowKey::Diagnostic(index)) => {
                let lines = labels::diagnostic_lines(&run.diagnostics[index], theme);
                vec![Panel::new("Detail", "Detail", lines)]
            }
            Some(RowKey::Root(root)) => vec![roots::panel(run, root, theme)],
            Some(RowKey::Step(step) | RowKey::More(step)) => {
                let mut panels = applying::step_panels(run, apply, step, width, theme);
                if !diffs.is_empty() && !panels.is_empty() {
                    panels.insert(1, Panel::new("Diff", "Diff, as planned", diffs));
                }
                panels
            }
            _ => result::panels(run, key, diffs, theme),
        }
    }

    /// Adds the whole log for a row that has none of its own, if the other panels leave `rows` spare.
    fn add_whole_log(&self, panels: &mut Vec<Panel>, rows: Option<usize>, theme: &Theme) {
        let taken: usize = panels.iter().map(|panel| panel.lines.len() + 1).sum();
        let has_room = rows.is_none_or(|rows| taken + usize::from(LEAST_ROWS) <= rows);
        if has_room && !self.run.log.is_empty() && !panels.iter().any(|panel| panel.follows) {
            panels.push(applying::whole_log(self.run, theme));
        }
    }

    /// The diff of the row's change, or under a heading of the result those of its first changes.
    fn diffs_of_row(
        &mut self,
        apply: &ApplyProgress,
        width: usize,
        theme: &Theme,
    ) -> Vec<Line<'static>> {
        let (Some(key @ RowKey::Group(group)), Some((_, summary))) =
            (self.key(), &self.run.finished)
        else {
            return (self.diff(width, theme)).map_or(Vec::new(), |panel| panel.lines);
        };
        let reviewed = self.live.reviewed.as_ref();
        let cache = &mut self.live.diff;
        cache.take_if(|diff| diff.key != key || diff.width != width);
        let diff = cache.get_or_insert_with(|| CachedDiff {
            key,
            width,
            lines: diffs::of_changes(
                apply,
                result::members(summary, group),
                reviewed,
                width,
                theme,
            ),
        });
        diff.lines.clone()
    }
}
