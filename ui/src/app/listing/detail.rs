//! The side that tells about the row under the cursor.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use crate::app::labels::Panel;
use crate::app::{Role, Theme, layout};

/// The least that a pane is worth: a line, and the border above it.
const SMALLEST_PANE: usize = 2;

#[derive(Default)]
pub struct Detail {
    /// The panel that scrolls, and the one shown when they are tabs.
    pub tab: usize,
    /// How many panels were drawn last.
    tabs: usize,
    /// Lines down from the top of that panel, or up from the end of a log.
    scroll: isize,
}

impl Detail {
    pub fn scroll(&mut self, lines: isize) {
        self.scroll += lines;
    }

    pub fn turn(&mut self, by: isize) {
        self.tab = (self.tab as isize + by).rem_euclid(self.tabs.max(1) as isize) as usize;
        self.rewind();
    }

    pub fn rewind(&mut self) {
        self.scroll = 0;
    }

    pub fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        mut panels: Vec<Panel>,
        tabbed: bool,
        theme: &Theme,
    ) {
        if panels.is_empty() {
            layout::pane(frame, area, "", false, theme);
            return;
        }
        let width = usize::from(area.width.saturating_sub(4));
        for panel in &mut panels {
            let lines = std::mem::take(&mut panel.lines).into_iter();
            panel.lines = lines.flat_map(|line| layout::wrap(line, width)).collect();
        }
        self.tabs = panels.len();
        let current = self.tab % panels.len();
        if tabbed && panels.len() > 1 {
            let names: Vec<_> = panels.iter().map(|panel| panel.tab).collect();
            let mut title = layout::tabs(&names, current, theme);
            let mut panel = panels.swap_remove(current);
            if !panel.title.starts_with(panel.tab) {
                title.push_span(format!("  · {}", panel.title));
            }
            let inner = layout::pane(frame, area, title, false, theme);
            // Room that the first tab leaves goes to the end of the log, which is what changes.
            if let Some(log) = panels
                .iter_mut()
                .find(|other| other.follows && current == 0)
            {
                let room = usize::from(inner.height).saturating_sub(panel.lines.len());
                panel
                    .lines
                    .extend(log.lines.drain(log.lines.len().saturating_sub(room)..));
            }
            return draw_lines(frame, inner, panel, &mut self.scroll, theme);
        }
        let heights = share(&panels, usize::from(area.height.saturating_sub(1)));
        let mut top = area.y;
        for (index, (panel, height)) in panels.into_iter().zip(heights).enumerate() {
            let pane = Rect {
                y: top,
                height: height as u16 + 1,
                ..area
            }
            .intersection(area);
            top += height as u16;
            let title = layout::shorten_left(&panel.title, width.saturating_sub(2));
            let inner = layout::pane(frame, pane, title, index == current && self.tab > 0, theme);
            let scroll = if index == current {
                &mut self.scroll
            } else {
                &mut 0
            };
            draw_lines(frame, inner, panel, scroll, theme);
        }
    }
}

/// Short panes get what they need and long ones share the rest. What is over goes to the one
/// that stretches, so that its neighbours stand still as it grows.
fn share(panels: &[Panel], mut room: usize) -> Vec<usize> {
    let wanted = |index: usize| {
        (panels[index].lines.len() + 1)
            .max(panels[index].least + 1)
            .max(SMALLEST_PANE)
    };
    let mut order: Vec<_> = (0..panels.len()).collect();
    order.sort_by_key(|index| wanted(*index));
    let mut heights = vec![0; panels.len()];
    for (served, index) in order.into_iter().enumerate() {
        heights[index] = wanted(index).min(room / (panels.len() - served));
        room -= heights[index];
    }
    heights[panels.iter().position(|panel| panel.stretches).unwrap_or(0)] += room;
    heights
}

fn draw_lines(frame: &mut Frame, area: Rect, panel: Panel, scroll: &mut isize, theme: &Theme) {
    let height = usize::from(area.height);
    let hidden = panel.lines.len().saturating_sub(height) as isize;
    let start = if panel.follows { hidden } else { 0 };
    *scroll = (*scroll).clamp(-start, hidden - start);
    let first = (start + *scroll) as usize;
    let below = hidden as usize - first;
    let mut lines: Vec<_> = panel.lines.into_iter().skip(first).take(height).collect();
    if let Some(last) = lines.last_mut().filter(|_| below > 0 && height > 1) {
        *last = Line::from(theme.span(Role::Dim, format!("↓ {} more lines", below + 1)));
    }
    frame.render_widget(Paragraph::new(lines), area);
}
