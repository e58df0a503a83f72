//! The text filter, which means the same on every screen.
//!
//! Every word must occur in a node's text, in any case. A word that starts with `!` must not.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Clear;

use crate::app::{Action, Hint, Input, Theme, text_field};
use crate::review::Styled;
use crate::role::Role;

#[derive(Default)]
pub(crate) struct Filter {
    text: String,
    /// While the filter is being typed, the text that Esc puts back.
    before_typing: Option<String>,
}

/// A filter's words, in lower case.
pub(crate) struct Words {
    pub required: Vec<String>,
    pub forbidden: Vec<String>,
    /// Reused for each text, because a live screen matches all of its rows on every frame.
    lowercase: String,
}

impl Words {
    pub(crate) fn matches(&mut self, text: &str) -> bool {
        if !text.is_ascii() {
            return self.matches_lowercase(&text.to_lowercase());
        }
        text.clone_into(&mut self.lowercase);
        self.lowercase.make_ascii_lowercase();
        self.matches_lowercase(&self.lowercase)
    }

    pub(crate) fn matches_lowercase(&self, text: &str) -> bool {
        self.required.iter().all(|word| text.contains(word))
            && !self.forbidden.iter().any(|word| text.contains(word))
    }
}

impl Filter {
    pub(crate) fn is_active(&self) -> bool {
        !self.text.trim().is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
    }

    pub(crate) fn words(&self) -> Words {
        let mut required = Vec::new();
        let mut forbidden = Vec::new();
        for word in self.text.to_lowercase().split_whitespace() {
            match word.strip_prefix('!') {
                Some("") => {}
                Some(word) => forbidden.push(word.to_owned()),
                None => required.push(word.to_owned()),
            }
        }
        Words {
            required,
            forbidden,
            lowercase: String::new(),
        }
    }

    /// `/subnet !public`, for a title.
    pub(crate) fn describe(&self) -> String {
        format!("/{}", self.text)
    }

    pub(crate) fn start_typing(&mut self) {
        self.before_typing = Some(self.text.clone());
    }

    pub(crate) fn is_typing(&self) -> bool {
        self.before_typing.is_some()
    }

    /// Handles a key while the filter is being typed. Up and down are returned for the tree.
    pub(crate) fn input(&mut self, input: Input) -> Option<Action> {
        match text_field::action(input) {
            Some(Action::Enter) => self.before_typing = None,
            Some(Action::Back) => self.text = self.before_typing.take().unwrap_or_default(),
            action @ Some(Action::Up | Action::Down) => return action,
            _ => text_field::edit(&mut self.text, input),
        }
        None
    }

    pub(crate) fn typing_hints() -> Vec<Hint> {
        vec![
            Hint::footer(Action::Enter, "keep the filter"),
            Hint::footer(Action::Back, "back"),
        ]
    }

    /// While the filter is being typed, draws it over the title of the pane with this inside.
    pub(crate) fn draw_field(&self, frame: &mut Frame, inside: Rect, theme: &Theme) {
        if !self.is_typing() {
            return;
        }
        let field = Rect {
            y: inside.y.saturating_sub(1),
            height: 1,
            ..inside
        };
        let width = usize::from(field.width);
        let prompt = Styled::new(Role::Dim, " Filter (! negates): ");
        let mut line = text_field::line(&prompt, &self.text, width, theme);
        line.push_span(" ".repeat(width.saturating_sub(line.width())));
        frame.render_widget(Clear, field);
        frame.render_widget(line.style(theme.style(Role::Text)), field);
    }
}
