//! A list beside its detail: what the live screens and the state browser are made of.

pub mod detail;
pub mod list;
pub mod rows;

use crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Position, Rect, Spacing};
use ratatui::text::Line;

use super::{Action, Hint, Input, Role, ScreenContext, Theme};
use detail::Detail;
use list::List;
use rows::{Key, Rows};

#[derive(Default)]
pub struct Listing {
    pub list: List,
    pub detail: Detail,
    pub zoomed: bool,
    pub typing: bool,
    filter: String,
}

impl Listing {
    pub fn key(&self) -> Option<Key> {
        self.list.current().map(|row| row.key)
    }

    /// An empty set of rows, to be filled and given to [`Self::filtered`].
    pub fn rows(&self) -> Rows<'_> {
        Rows::new(&self.list.folds, !self.filter.is_empty())
    }

    /// The rows whose text matches the filter, or does not if that starts with `!`.
    pub fn filtered<'a>(
        &self,
        mut rows: Rows,
        text: impl Fn(Key) -> Option<&'a str>,
    ) -> Vec<rows::Row> {
        let wanted = self.filter.strip_prefix('!').unwrap_or(&self.filter);
        let negated = wanted.len() < self.filter.len();
        if !wanted.is_empty() {
            rows.retain(|key| text(key).is_some_and(|text| text.contains(wanted) != negated));
        }
        rows.finish()
    }

    /// The list's title, which gives way to a filter.
    pub fn title(&self, usual: String, theme: &Theme) -> Line<'static> {
        match (self.typing, self.filter.is_empty()) {
            (false, true) => usual.into(),
            (typing, _) => theme
                .span(
                    Role::Match,
                    format!("/{}{}", self.filter, if typing { "▏" } else { "" }),
                )
                .into(),
        }
    }

    /// The places of the list, which takes `percent` of the room, and of the detail.
    pub fn split(
        &self,
        area: Rect,
        percent: u16,
        reads_detail: bool,
        context: &ScreenContext,
    ) -> [Option<Rect>; 2] {
        let sizes = [Constraint::Percentage(percent), Constraint::Fill(1)];
        let layout = if context.is_wide() {
            Layout::horizontal(sizes)
        } else {
            Layout::vertical(sizes)
        };
        match (self.zoomed, reads_detail || self.detail.tab > 0) {
            (false, _) => layout.spacing(Spacing::Overlap(1)).areas(area).map(Some),
            (true, false) => [Some(area), None],
            (true, true) => [None, Some(area)],
        }
    }

    /// Handles moving, folding, scrolling and filtering, and returns any other action.
    pub fn input(&mut self, input: Input) -> Option<Action> {
        if self.typing {
            match input.code()? {
                KeyCode::Enter => self.typing = false,
                KeyCode::Esc => (self.typing, self.filter) = (false, String::new()),
                KeyCode::Backspace => _ = self.filter.pop(),
                _ => self.filter.extend(input.character()),
            }
            return None;
        }
        if let Input::Mouse(mouse) = input {
            self.list.click(Position::new(mouse.column, mouse.row));
        }
        match input.action()? {
            Action::Back if self.zoomed => self.zoomed = false,
            Action::Back if !self.filter.is_empty() => self.filter.clear(),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Filter => self.typing = true,
            Action::DetailDown => self.detail.scroll(1),
            Action::DetailUp => self.detail.scroll(-1),
            Action::NextPane => self.detail.turn(1),
            Action::PreviousPane => self.detail.turn(-1),
            action if self.list.act(action) => self.detail.rewind(),
            action => return Some(action),
        }
        None
    }

    /// A screen's own keys, followed by these.
    pub fn hints(&self, own: impl IntoIterator<Item = Hint>) -> Vec<Hint> {
        if self.typing {
            return vec![
                Hint::footer(Action::Enter, "keep the filter"),
                Hint::footer(Action::Back, "clear it"),
            ];
        }
        let shared = [
            Hint::footer(Action::Filter, "filter"),
            Hint::help(Action::NextPane, "next pane"),
            Hint::help(Action::DetailDown, "scroll it down"),
            Hint::help(Action::DetailUp, "scroll it up"),
            Hint::help(Action::Zoom, "zoom"),
            Hint::help(Action::Fold, "fold"),
            Hint::help(Action::Unfold, "unfold"),
        ];
        let (leaving, staying): (Vec<_>, _) = own
            .into_iter()
            .partition(|hint| hint.action == Action::Quit);
        staying.into_iter().chain(shared).chain(leaving).collect()
    }
}
