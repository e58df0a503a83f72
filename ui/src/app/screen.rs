//! What the shell and a screen know of each other.

use std::path::Path;
use std::time::Instant;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseEvent};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::legend::Mark;
use super::{Action, Keymap, Request, Theme};
use crate::role::Role;

/// What every screen draws with.
#[derive(Clone, Copy)]
pub struct ScreenContext<'a> {
    pub theme: &'a Theme,
    pub keymap: &'a Keymap,
    /// The time of this frame, given so that tests can fix it.
    pub now: Instant,
    /// The width of the terminal.
    pub width: u16,
    /// The directory that relative file names start from.
    pub dir: &'a Path,
}

impl ScreenContext<'_> {
    /// Whether panes stand side by side, rather than stacked with tabs.
    pub(crate) fn is_wide(&self) -> bool {
        self.width >= super::layout::WIDE
    }
}

/// One screen. The shell draws the header and footer lines, the help and the log around it.
pub trait Screen {
    fn header(&self, context: &ScreenContext) -> Header;

    /// Draws everything between the header and the footer, dialogs included.
    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext);

    /// Handles input. The shell keeps `Action::Help` and `Action::Log`, except while typing.
    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request>;

    /// The keys that work right now, most useful first.
    fn hints(&self) -> Vec<Hint>;

    /// What its marks and abbreviations mean, for the help.
    fn legend(&self) -> Vec<Mark>;

    /// Whether keys are text for a field. When this turns true because of `Action::Approve`,
    /// the shell drops whatever was typed before the dialog was drawn.
    fn is_typing(&self) -> bool {
        false
    }

    /// Whether pasted text is to come whole to [`Screen::paste`], rather than as keys.
    fn takes_paste(&self) -> bool {
        false
    }

    /// An error says why the text was not taken.
    fn paste(&mut self, _text: &str) -> Result<(), &'static str> {
        Ok(())
    }
}

/// The top line. The shell puts the directory, workspace and lock between `badge` and `middle`.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// One word in capitals, such as `REVIEW`.
    pub badge: String,
    pub role: Role,
    pub middle: Line<'static>,
    pub right: Line<'static>,
}

#[derive(Clone, Copy, Debug)]
pub enum Input {
    /// A key press, with what the key map makes of it.
    Key(KeyEvent, Option<Action>),
    /// A click, in terminal coordinates. The wheel arrives as `Action::Up` and `Action::Down`.
    Mouse(MouseEvent),
}

impl Input {
    pub(crate) fn action(self) -> Option<Action> {
        match self {
            Self::Key(_, action) => action,
            Self::Mouse(_) => None,
        }
    }

    /// The character typed, for text fields.
    pub(crate) fn character(self) -> Option<char> {
        match self {
            Self::Key(key, _) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => {
                key.code.as_char()
            }
            _ => None,
        }
    }

    /// The key itself, for text fields, where bindings do not apply.
    pub(crate) fn code(self) -> Option<KeyCode> {
        match self {
            Self::Key(key, _) => Some(key.code),
            Self::Mouse(_) => None,
        }
    }
}

/// A key that works right now, for the footer and the help.
#[derive(Clone, Debug)]
pub struct Hint {
    pub action: Action,
    pub label: &'static str,
    pub in_footer: bool,
}

impl Hint {
    /// Shown in the footer while there is room, and in the help.
    pub(crate) fn footer(action: Action, label: &'static str) -> Self {
        Self {
            action,
            label,
            in_footer: true,
        }
    }

    /// Shown in the help only.
    pub(crate) fn help(action: Action, label: &'static str) -> Self {
        Self {
            action,
            label,
            in_footer: false,
        }
    }
}
