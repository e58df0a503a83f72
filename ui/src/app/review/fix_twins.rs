//! Asking which old object a new address is, where the plan cannot tell.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::themed;
use crate::app::dialog::draw_dialog;
use crate::app::{Theme, layout};
use crate::review::{Styled, Twin, TwinAnswers, Twins};
use crate::role::Role;

/// The rows that the frame, the question and the closing lines take.
const MARGIN: usize = 8;

/// The questions about one group of twins, one for each new address.
pub(super) struct TwinQuestions {
    /// The old objects that have not been given away, and the addresses that are still to come.
    left: Twins,
    /// An index into the old objects, or one past them for none. Nothing is selected at first,
    /// because that would be a guess.
    cursor: Option<usize>,
}

impl TwinQuestions {
    /// For the first group with an address that has no answer.
    pub(super) fn next(groups: &[Twins], answers: &TwinAnswers) -> Option<Self> {
        groups.iter().find_map(|group| {
            let mut left = group.clone();
            left.to.retain(|address| !answers.new.contains(address));
            (left.to).retain(|address| answers.moved.iter().all(|(_, to)| to != address));
            let questions = Self { left, cursor: None };
            (!questions.is_done()).then_some(questions)
        })
    }

    pub(super) fn is_done(&self) -> bool {
        self.left.to.is_empty() || self.left.from.is_empty()
    }

    pub(super) fn has_selection(&self) -> bool {
        self.cursor.is_some()
    }

    pub(super) fn move_by(&mut self, rows: isize) {
        let last = self.left.from.len();
        self.cursor = Some(match self.cursor {
            Some(at) => at.saturating_add_signed(rows).min(last),
            None if rows < 0 => last,
            None => 0,
        });
    }

    /// Takes the selected answer, if there is one, and goes on to the next address.
    pub(super) fn answer(&mut self, answers: &mut TwinAnswers) {
        let Some(at) = self.cursor.take() else {
            return;
        };
        let to = self.left.to.remove(0);
        if at < self.left.from.len() {
            answers.moved.push((self.left.from.remove(at).address, to));
        } else {
            answers.new.push(to);
        }
    }

    pub(super) fn draw(&self, frame: &mut Frame, area: Rect, title: &str, theme: &Theme) {
        let width = usize::from(layout::dialog_width(area));
        let question = Styled::plain("Which object is ")
            .and(Role::Strong, &self.left.to[0])
            .and(Role::Text, "?");
        let mut lines = themed::prose(&question, width, theme);
        lines.push(Line::default());
        let count = self.left.from.len() + 1;
        let choice = |at| self.choice_lines(at, self.left.from.get(at), width, theme);
        let room = usize::from(area.height).saturating_sub(MARGIN);
        let page = (room / choice(0).len()).max(1);
        let first = (self.cursor.unwrap_or(0) + 1).saturating_sub(page);
        let end = count.min(first + page);
        lines.extend((first..end).flat_map(choice));
        let position = Styled::new(Role::Dim, layout::scroll_hint(first, count - end));
        lines.push(themed::line(&position, theme));
        let mut closing = "The plan does not show which is which.".to_owned();
        if self.cursor.is_none() {
            closing += " Select one.";
        }
        if self.left.to.len() > 1 {
            closing += &format!(" {} more to ask about.", self.left.to.len() - 1);
        }
        lines.push(themed::line(&Styled::new(Role::Dim, closing), theme));
        draw_dialog(frame, area, title, lines, Role::BorderFocused, theme);
    }

    fn choice_lines(
        &self,
        at: usize,
        twin: Option<&Twin>,
        width: usize,
        theme: &Theme,
    ) -> Vec<Line<'static>> {
        let (mark, role) = if self.cursor == Some(at) {
            ("▸ ", Role::Accent)
        } else {
            ("  ", Role::Text)
        };
        let text = match twin {
            Some(twin) => {
                Styled::new(role, format!("{}  ", twin.address)).and(Role::Dim, &twin.known_as)
            }
            None => Styled::new(role, "None of these: it is new"),
        };
        let mark = Styled::new(role, mark);
        themed::paragraph(&mark, &text, &Styled::default(), width, theme)
    }
}
