//! What surrounds every screen: the header, the footer, the help and the log.

mod bars;
mod overlay;

use std::time::Instant;

use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Wrap};

use super::{
    Action, Hint, Input, Interrupt, Request, Screen, ScreenContext, Settings, ShellEffect,
};
use crate::document::Destination;
use crate::progress::RunProgress;
use crate::role::Role;
use overlay::Overlay;

/// The smallest terminal that the screens are drawn in, as columns and rows.
pub(crate) const MINIMUM_SIZE: (u16, u16) = (60, 15);

/// The shell knows nothing of a real terminal, so that tests can drive it.
pub struct Shell {
    pub settings: Settings,
    /// The directory and workspace, such as `network · prod`.
    pub title: String,
    /// When the state was locked, while it is.
    pub locked_since: Option<Instant>,
    /// Where the plan applies, for the header's second line.
    pub destination: Option<Destination>,
    /// The project file protects the workspace.
    pub is_protected: bool,
    /// The command has read the state, and now keeps nobody from it.
    pub is_unlocked: bool,
    notice: Option<String>,
    overlay: Option<Overlay>,
    size: (u16, u16),
}

impl Shell {
    pub fn new(settings: Settings, title: impl Into<String>) -> Self {
        Self {
            settings,
            title: title.into(),
            locked_since: None,
            destination: None,
            is_protected: false,
            is_unlocked: false,
            notice: None,
            overlay: None,
            size: MINIMUM_SIZE,
        }
    }

    fn context(&self, now: Instant) -> ScreenContext<'_> {
        ScreenContext {
            theme: &self.settings.theme,
            keymap: &self.settings.keymap,
            now,
            width: self.size.0,
            dir: &self.settings.dir,
        }
    }

    fn is_too_small(&self) -> bool {
        self.size.0 < MINIMUM_SIZE.0 || self.size.1 < MINIMUM_SIZE.1
    }

    /// Shows a sentence in the footer until the next key.
    pub(crate) fn notify(&mut self, notice: impl Into<String>) {
        self.notice = Some(notice.into());
    }

    pub(crate) fn clear_notice(&mut self) {
        self.notice = None;
    }

    /// Shows lines over the screen until the next key.
    pub(crate) fn announce(&mut self, title: &'static str, lines: Vec<Line<'static>>) {
        self.overlay = Some(Overlay::Note { title, lines });
    }

    pub fn draw(
        &mut self,
        frame: &mut Frame,
        screen: &mut dyn Screen,
        run: Option<&RunProgress>,
        now: Instant,
    ) {
        let area = frame.area();
        self.size = (area.width, area.height);
        frame
            .buffer_mut()
            .set_style(area, self.settings.theme.style(Role::Text));
        if self.is_too_small() {
            let (columns, rows) = MINIMUM_SIZE;
            let text = format!("planwalk needs a terminal of {columns}x{rows} or more.");
            return frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), area);
        }
        let heights = [
            Constraint::Length(1),
            Constraint::Length(self.destination.is_some().into()),
            Constraint::Fill(1),
            Constraint::Length(1),
        ];
        let [top, below_top, body, bottom] = Layout::vertical(heights).areas(area);
        let mut overlay = self.overlay.take();
        let context = self.context(now);
        // This comes first, because the approval dialog says it all and may need the row.
        frame.render_widget(bars::destination(self, &context), below_top);
        screen.draw(frame, body, &context);
        if let Some(overlay) = &mut overlay {
            overlay.draw(frame, body, screen, run, &context);
        }
        let warnings = run
            .filter(|run| run.planned.is_some() && run.apply.is_none())
            .map_or(0, |run| run.warnings().count());
        frame.render_widget(
            bars::header(self, screen.header(&context), warnings, &context),
            top,
        );
        let footer = match (&self.notice, overlay.as_ref().and_then(Overlay::hints)) {
            (Some(notice), _) => bars::notice(notice, &context),
            (None, Some(hints)) => bars::footer(&hints, None, &context),
            (None, None) if screen.is_typing() => bars::footer(&screen.hints(), None, &context),
            (None, None) => bars::footer(
                &screen.hints(),
                Some(Hint::footer(Action::Help, "help")),
                &context,
            ),
        };
        frame.render_widget(footer, bottom);
        self.overlay = overlay;
        self.settings.theme.swap_symbols(frame.buffer_mut());
    }

    /// Passes on what the screen asks for, unless the shell can answer it.
    pub fn input(
        &mut self,
        event: &Event,
        screen: &mut dyn Screen,
        now: Instant,
    ) -> Option<Request> {
        if let Event::Paste(text) = event
            && screen.takes_paste()
        {
            self.notice = screen.paste(text).err().map(str::to_owned);
        }
        let input = self.translate(event, screen)?;
        self.notice = None;
        match input.action() {
            Some(Action::Interrupt) if input.character().is_none() => {
                return Some(Request::Interrupt(Interrupt::Cancel));
            }
            // Nothing may be approved on a screen that cannot be seen.
            action if self.is_too_small() && action != Some(Action::Quit) => return None,
            _ => {}
        }
        if let Some(overlay) = self.overlay.take() {
            let passes_on = overlay.passes_on(input);
            self.overlay = overlay.input(input, self.size.1);
            if !passes_on {
                return None;
            }
        }
        let action = if screen.is_typing() {
            None
        } else {
            input.action()
        };
        match action {
            Some(Action::Help) => self.overlay = Some(Overlay::Help { scroll: 0 }),
            Some(Action::Log) => self.overlay = Some(Overlay::Log { from_end: 0 }),
            Some(Action::Interrupt) => return Some(Request::Interrupt(Interrupt::Cancel)),
            _ => match screen.input(input, &self.context(now))? {
                Request::ShellEffect(ShellEffect::Notice(notice)) => self.notify(notice),
                request => return Some(request),
            },
        }
        None
    }

    fn translate(&self, event: &Event, screen: &dyn Screen) -> Option<Input> {
        let keymap = &self.settings.keymap;
        let wheel = |action| Some(Input::Key(keymap.keys(action).next()?.into(), Some(action)));
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                Some(Input::Key(*key, keymap.action(*key)))
            }
            Event::Mouse(mouse) if !screen.is_typing() => match mouse.kind {
                MouseEventKind::ScrollUp => wheel(Action::Up),
                MouseEventKind::ScrollDown => wheel(Action::Down),
                MouseEventKind::Down(MouseButton::Left) => Some(Input::Mouse(*mouse)),
                _ => None,
            },
            _ => None,
        }
    }
}
