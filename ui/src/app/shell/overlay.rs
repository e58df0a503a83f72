//! What the shell draws over a screen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Paragraph};

use crate::app::labels::log_line;
use crate::app::{Action, Hint, Input, Screen, ScreenContext, Theme, help, layout};
use crate::progress::RunProgress;
use crate::role::Role;

pub(super) enum Overlay {
    Help {
        scroll: usize,
    },
    /// At 0 lines from its end, the log follows the run.
    Log {
        from_end: usize,
    },
    Note {
        title: &'static str,
        lines: Vec<Line<'static>>,
    },
}

impl Overlay {
    /// The keys of an overlay that keeps them to itself.
    pub(super) fn hints(&self) -> Option<Vec<Hint>> {
        if matches!(self, Self::Note { .. }) {
            return None;
        }
        let hints = [
            (Action::Down, "scroll down"),
            (Action::Up, "scroll up"),
            (Action::Back, "back"),
        ];
        let hints = hints.map(|(action, label)| Hint::footer(action, label));
        Some(hints.into())
    }

    /// A note costs no key press: the key that closes it also does its usual work.
    pub(super) fn passes_on(&self, input: Input) -> bool {
        matches!(self, Self::Note { .. })
            && !matches!(input.action(), Some(Action::Back | Action::Enter))
    }

    /// Returns the overlay unless the input closes it.
    pub(super) fn input(mut self, input: Input, height: u16) -> Option<Self> {
        let page = height as isize - 4;
        let down = match input.action() {
            Some(Action::Down) => 1,
            Some(Action::Up) => -1,
            Some(Action::HalfPageDown) => page / 2,
            Some(Action::HalfPageUp) => -page / 2,
            Some(Action::PageDown) => page,
            Some(Action::PageUp) => -page,
            Some(Action::Bottom | Action::Follow) => isize::MAX,
            Some(Action::Top) => -isize::MAX,
            Some(Action::Back | Action::Quit | Action::Enter | Action::Help | Action::Log) => {
                return None;
            }
            _ => 0,
        };
        match &mut self {
            Self::Help { scroll } => *scroll = scroll.saturating_add_signed(down),
            Self::Log { from_end } => *from_end = from_end.saturating_add_signed(-down),
            Self::Note { .. } => return None,
        }
        Some(self)
    }

    pub(super) fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        screen: &dyn Screen,
        run: Option<&RunProgress>,
        context: &ScreenContext,
    ) {
        let theme = context.theme;
        match self {
            Self::Log { from_end } => draw_log(frame, area, from_end, run, context),
            Self::Help { scroll } => draw_help(frame, area, scroll, screen, context),
            Self::Note { title, lines } => {
                let width = usize::from(layout::dialog_width(area));
                let lines: Vec<_> = (lines.iter())
                    .flat_map(|line| layout::wrap(line.clone(), width))
                    .collect();
                let rows = u16::try_from(lines.len()).unwrap_or(u16::MAX);
                let inner = layout::dialog(frame, area, *title, rows, Role::Accent, theme);
                frame.render_widget(Paragraph::new(lines), inner);
            }
        }
    }
}

/// Covers the screen with one pane, and returns the room inside.
fn cover(frame: &mut Frame, area: Rect, title: &str, theme: &Theme) -> Rect {
    frame.render_widget(Clear, area);
    frame.buffer_mut().set_style(area, theme.style(Role::Text));
    layout::pane(frame, area, title, true, theme)
}

fn draw_help(
    frame: &mut Frame,
    area: Rect,
    scroll: &mut usize,
    screen: &dyn Screen,
    context: &ScreenContext,
) {
    let inner = cover(frame, area, "Keys and marks", context.theme);
    let mut lines = help::lines(screen, inner.width.into(), context);
    if lines.len() > inner.height.into() {
        let shown = usize::from(inner.height) - 1;
        *scroll = (*scroll).min(lines.len() - shown);
        let hint = layout::scroll_hint(*scroll, lines.len() - shown - *scroll);
        lines = lines.drain(*scroll..).take(shown).collect();
        lines.push(context.theme.span(Role::Dim, hint).into());
    }
    frame.render_widget(Paragraph::new(lines), inner);
}

fn draw_log(
    frame: &mut Frame,
    area: Rect,
    from_end: &mut usize,
    run: Option<&RunProgress>,
    context: &ScreenContext,
) {
    let theme = context.theme;
    let inner = cover(frame, area, "Log", theme);
    let Some(log) = run.map(|run| &run.log).filter(|log| !log.is_empty()) else {
        return frame.render_widget(theme.span(Role::Dim, "Nothing has been logged."), inner);
    };
    let width = usize::from(inner.width);
    let height = usize::from(inner.height);
    let wrapped = |index: usize| layout::wrap(log_line(&log[index], true, theme), width);
    let mut room = height;
    let first_page = (0..log.len()).take_while(|index| {
        room.checked_sub(wrapped(*index).len())
            .inspect(|left| room = *left)
            .is_some()
    });
    *from_end = (*from_end).min(log.len() - first_page.count().max(1));
    let backwards = (0..log.len() - *from_end)
        .rev()
        .flat_map(|index| wrapped(index).into_iter().rev());
    let mut lines: Vec<_> = backwards.take(height).collect();
    lines.reverse();
    frame.render_widget(Paragraph::new(lines), inner);
}
