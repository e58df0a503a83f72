//! Asking for a protected workspace's name, before its state is edited.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::themed;
use crate::app::dialog::draw_dialog;
use crate::app::{Action, Input, Theme, layout, text_field};
use crate::review::Styled;
use crate::role::Role;

pub(in crate::app) struct NameField {
    name: String,
    typed: String,
    was_wrong: bool,
}

impl NameField {
    pub(in crate::app) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            typed: String::new(),
            was_wrong: false,
        }
    }

    /// Handles a key, and says whether it confirms the right name.
    pub(in crate::app) fn input(&mut self, input: Input) -> bool {
        if text_field::action(input) != Some(Action::Enter) {
            text_field::edit(&mut self.typed, input);
            return false;
        }
        self.was_wrong = std::mem::take(&mut self.typed).trim() != self.name;
        !self.was_wrong
    }

    pub(super) fn lines(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let warning = if self.was_wrong {
            "That is not its name."
        } else {
            "This edits the state of a PROTECTED workspace."
        };
        let prompt = Styled::plain("Type  ")
            .and(Role::Strong, &self.name)
            .and(Role::Text, "  to go on:  ");
        vec![
            themed::line(&Styled::new(Role::Danger, warning), theme),
            text_field::line(&prompt, &self.typed, width, theme),
        ]
    }

    pub(in crate::app) fn draw_for_undo(&self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let lines = self.lines(layout::dialog_width(area).into(), theme);
        draw_dialog(
            frame,
            area,
            "Undo the last fix",
            lines,
            Role::Warning,
            theme,
        );
    }
}
