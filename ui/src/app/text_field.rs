//! A line of text that the user types into.

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::text::Line;

use super::{Action, Input, Theme, themed};
use crate::review::Styled;
use crate::role::Role;
use crate::text;

/// What a key means while typing. Characters are text, and Enter and Esc cannot be rebound.
pub(crate) fn action(input: Input) -> Option<Action> {
    match input.code() {
        Some(KeyCode::Enter) => Some(Action::Enter),
        Some(KeyCode::Esc) => Some(Action::Back),
        _ if input.character().is_some() => None,
        _ => input.action(),
    }
}

/// Applies a character, Backspace or Ctrl-U to the text.
pub(crate) fn edit(text: &mut String, input: Input) {
    let Input::Key(key, _) = input else { return };
    if let Some(character) = input.character() {
        text.push(character);
    } else if key.code == KeyCode::Backspace {
        text.pop();
    } else if key.code == KeyCode::Char('u') && key.modifiers == KeyModifiers::CONTROL {
        text.clear();
    }
}

/// A prompt, the end of what has been typed, and a caret.
pub(crate) fn line(prompt: &Styled, typed: &str, width: usize, theme: &Theme) -> Line<'static> {
    let typed = text::tail(typed, width.saturating_sub(prompt.width() + 1));
    let mut line = themed::line(&prompt.clone().and(Role::Strong, typed), theme);
    line.push_span(theme.span(Role::Accent, "▏"));
    line
}
