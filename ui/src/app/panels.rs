//! The panels that describe the row under the cursor.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::labels::log_line;
use super::{Theme, layout};
use crate::progress::LogLine;
use crate::role::Role;

/// One line, and the border above it.
const SMALLEST_PANE: usize = 2;

/// An extra panel that would be cut to less than this is left out.
const SMALLEST_EXTRA: usize = 5;

/// A titled part of the side that describes a row: a pane when there is room, a tab when there is not.
pub(crate) struct Panel {
    pub tab: &'static str,
    pub title: String,
    pub lines: Vec<Line<'static>>,
    /// It shows its last lines, as a log does.
    pub follows: bool,
    /// It gets the room that the other panels leave.
    pub stretches: bool,
    /// The lines kept for it even while it has fewer, so that its neighbours do not move.
    pub min_lines: usize,
    /// It is shown only in room that the other panels do not need, and never as a tab.
    pub is_extra: bool,
}

impl Panel {
    pub(crate) fn new(
        tab: &'static str,
        title: impl Into<String>,
        lines: Vec<Line<'static>>,
    ) -> Self {
        Self {
            tab,
            title: title.into(),
            lines,
            follows: false,
            stretches: false,
            min_lines: 1,
            is_extra: false,
        }
    }

    pub(crate) fn extra(title: impl Into<String>, lines: Vec<Line<'static>>) -> Self {
        Self {
            is_extra: true,
            ..Self::new("", title, lines)
        }
    }

    /// With the border above it.
    fn wanted_height(&self) -> usize {
        (self.lines.len().max(self.min_lines) + 1).max(SMALLEST_PANE)
    }

    pub(crate) fn log<'a>(
        log: impl Iterator<Item = &'a LogLine>,
        with_addresses: bool,
        theme: &Theme,
    ) -> Self {
        let lines = log
            .map(|line| log_line(line, with_addresses, theme))
            .collect();
        Self {
            follows: true,
            stretches: true,
            ..Self::new("Log", "Log", lines)
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arrangement {
    Stacked,
    Tabs,
}

/// Which panel the user has turned to, and how far it is scrolled.
#[derive(Default)]
pub(crate) struct Panels {
    /// The panel that scrolls, and the one shown when they are tabs.
    tab: usize,
    /// How many panels were drawn last.
    tabs: usize,
    /// Lines down from the top of that panel, or up from the end of a log.
    scroll: isize,
}

impl Panels {
    pub(crate) fn is_past_first(&self) -> bool {
        self.tab > 0
    }

    pub(crate) fn scroll(&mut self, lines: isize) {
        self.scroll += lines;
    }

    pub(crate) fn turn(&mut self, by: isize) {
        self.tab = (self.tab as isize + by).rem_euclid(self.tabs.max(1) as isize) as usize;
        self.scroll_to_start();
    }

    pub(crate) fn scroll_to_start(&mut self) {
        self.scroll = 0;
    }

    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        mut panels: Vec<Panel>,
        arrangement: Arrangement,
        theme: &Theme,
    ) {
        let width = usize::from(area.width.saturating_sub(4));
        for panel in &mut panels {
            let lines = std::mem::take(&mut panel.lines).into_iter();
            panel.lines = lines.flat_map(|line| layout::wrap(line, width)).collect();
        }
        let room = match arrangement {
            Arrangement::Stacked => usize::from(area.height.saturating_sub(1)),
            Arrangement::Tabs => 0,
        };
        drop_extras_beyond(&mut panels, room);
        if panels.is_empty() {
            layout::pane(frame, area, "", false, theme);
            return;
        }
        self.tabs = panels.len();
        let current = self.tab % panels.len();
        if arrangement == Arrangement::Tabs && panels.len() > 1 {
            let names: Vec<_> = panels.iter().map(|panel| panel.tab).collect();
            let mut title = layout::tabs(&names, current, theme);
            let mut panel = panels.swap_remove(current);
            if !panel.title.starts_with(panel.tab) {
                title.push_span(format!("  · {}", panel.title));
            }
            let inner = layout::pane(frame, area, title, false, theme);
            // Room that the first tab leaves goes to the end of the log, which is what changes.
            if current == 0
                && let Some(log) = panels.iter_mut().find(|other| other.follows)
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

/// Fills an area with the extra panels that fit in it.
pub(crate) fn draw_extras(frame: &mut Frame, area: Rect, extras: Vec<Panel>, theme: &Theme) {
    Panels::default().draw(frame, area, extras, Arrangement::Stacked, theme);
}

/// Whether any of these extra panels would be shown in `room` rows.
pub(crate) fn any_fits(extras: &[Panel], room: usize) -> bool {
    extras.iter().any(|extra| fits(extra, room))
}

fn fits(extra: &Panel, room: usize) -> bool {
    !extra.lines.is_empty() && extra.wanted_height().min(SMALLEST_EXTRA) <= room
}

fn drop_extras_beyond(panels: &mut Vec<Panel>, mut room: usize) {
    for panel in panels.iter().filter(|panel| !panel.is_extra) {
        room = room.saturating_sub(panel.wanted_height());
    }
    panels.retain(|panel| {
        let is_kept = !panel.is_extra || fits(panel, room);
        if is_kept && panel.is_extra {
            room = room.saturating_sub(panel.wanted_height());
        }
        is_kept
    });
}

/// Short panes get what they need, long ones share the rest, and extras take what is left in turn.
/// Spare room goes to the one that stretches, so that its neighbours do not move as it grows.
fn share(panels: &[Panel], mut room: usize) -> Vec<usize> {
    let (extras, mut order): (Vec<_>, Vec<_>) =
        (0..panels.len()).partition(|index| panels[*index].is_extra);
    order.sort_by_key(|index| panels[*index].wanted_height());
    let mut heights = vec![0; panels.len()];
    for (served, &index) in order.iter().enumerate() {
        heights[index] = (panels[index].wanted_height()).min(room / (order.len() - served));
        room -= heights[index];
    }
    for &index in &extras {
        heights[index] = panels[index].wanted_height().min(room);
        room -= heights[index];
    }
    let stretching = panels.iter().rposition(|panel| panel.stretches);
    heights[stretching.or(extras.last().copied()).unwrap_or(0)] += room;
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
    if below > 0
        && height > 1
        && let Some(last) = lines.last_mut()
    {
        // An arrow would promise that an extra panel scrolls.
        let mark = if panel.is_extra { "…" } else { "↓" };
        *last = Line::from(theme.span(Role::Dim, format!("{mark} {} more lines", below + 1)));
    }
    frame.render_widget(Paragraph::new(lines), area);
}
