//! The line that a question is typed on, and the questions before it.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

/// The history is kept in memory only, because what people type may hold secrets.
#[derive(Default)]
pub(super) struct QuestionLine {
    input: Input,
    history: Vec<String>,
    /// The entry of the history that is on the line, and what was being typed before.
    recalled: Option<(usize, String)>,
}

impl QuestionLine {
    pub(super) fn text(&self) -> &str {
        self.input.value()
    }

    /// The text before the cursor, and the text after it.
    pub(super) fn halves(&self) -> (&str, &str) {
        let text = self.text();
        let cursor = text.char_indices().nth(self.input.cursor());
        text.split_at(cursor.map_or(text.len(), |(at, _)| at))
    }

    /// Puts `new` in the place of what stands between byte `start` and the cursor.
    pub(super) fn replace_from(&mut self, start: usize, new: &str) {
        let (before, after) = self.halves();
        let before = format!("{}{new}", before.get(..start).unwrap_or(before));
        self.input = Input::new(format!("{before}{after}")).with_cursor(before.chars().count());
    }

    /// Empties the line into the history.
    pub(super) fn take(&mut self) -> String {
        let text = self.input.value_and_reset().trim().to_owned();
        self.recalled = None;
        if !text.is_empty() {
            self.history.retain(|earlier| *earlier != text);
            self.history.push(text.clone());
        }
        text
    }

    /// Says whether the key is one that edits.
    pub(super) fn edit(&mut self, key: KeyEvent) -> bool {
        use KeyCode::{Char, Down, Left, Right, Up};
        const ALT: KeyModifiers = KeyModifiers::ALT;
        const CONTROL: KeyModifiers = KeyModifiers::CONTROL;
        let request = match (key.code, key.modifiers) {
            (Up, _) | (Char('p'), CONTROL) => {
                self.recall_earlier();
                return true;
            }
            (Down, _) | (Char('n'), CONTROL) => {
                self.recall_later();
                return true;
            }
            (Left | Char('b'), ALT) => Some(InputRequest::GoToPrevWord),
            (Right | Char('f'), ALT) => Some(InputRequest::GoToNextWord),
            (Char('d'), ALT) => Some(InputRequest::DeleteNextWord),
            (Char('d'), CONTROL) => Some(InputRequest::DeleteNextChar),
            _ => to_input_request(&Event::Key(key)),
        };
        request.map(|request| self.input.handle(request)).is_some()
    }

    fn recall_earlier(&mut self) {
        let (at, draft) =
            (self.recalled.take()).unwrap_or_else(|| (self.history.len(), self.text().to_owned()));
        let at = at.saturating_sub(1);
        if let Some(earlier) = self.history.get(at) {
            self.input = Input::new(earlier.clone());
            self.recalled = Some((at, draft));
        }
    }

    fn recall_later(&mut self) {
        let Some((at, draft)) = self.recalled.take() else {
            return;
        };
        match self.history.get(at + 1) {
            Some(later) => {
                self.input = Input::new(later.clone());
                self.recalled = Some((at + 1, draft));
            }
            None => self.input = Input::new(draft),
        }
    }
}
