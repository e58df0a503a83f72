//! The dialogs over the browser, and how they are drawn.

use std::time::SystemTime;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::host::{EditPreview, Outcome, Section};
use super::menus::Choice;
use super::picker::Picker;
use crate::app::dialog::{Body, draw_dialog};
use crate::app::labels::{diagnostic_lines, spinner};
use crate::app::{Action, Hint, Theme, layout, text_field, themed};
use crate::document::Severity;
use crate::review::Styled;
use crate::review::diff::Row;
use crate::role::Role;
use crate::text::escape;

/// If a preview lists more than this, all its sentences come first, so that no list hides one.
const FEW_ENTRIES: usize = 10;

pub(super) enum Dialog {
    Picker(Picker<Choice>),
    Move(Move),
    /// A task is under way.
    Working {
        what: String,
        /// The move to come back to, if it is refused.
        asked: Option<Move>,
    },
    /// The state is being written, which cannot be cancelled.
    Writing,
    /// The same task, while another run has the lock.
    WaitingForLock(String),
    /// A confirmed edit was refused the lock, and is kept.
    Locked {
        outcome: Outcome,
        body: Body,
    },
    Preview(Box<Preview>),
    Outcome {
        outcome: Outcome,
        body: Body,
        asked: Option<Move>,
    },
}

#[derive(Clone)]
pub(super) struct Move {
    pub from: String,
    pub to: String,
}

pub(super) struct Preview {
    pub edit: EditPreview,
    pub difference: Vec<Row>,
    /// What the next plan does, once that is known.
    pub planned: Option<Section>,
    pub typed: String,
    pub body: Body,
}

impl Preview {
    pub(super) fn expected_answer(&self) -> &str {
        self.edit.protected_name.as_deref().unwrap_or("yes")
    }

    pub(super) fn is_being_planned(&self) -> bool {
        self.edit.is_being_planned && self.planned.is_none()
    }

    pub(super) fn set_planned(&mut self, planned: Section) {
        self.planned = Some(planned);
        self.body.invalidate();
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let width = usize::from(layout::dialog_width(area));
        self.body.lay_out(width, || {
            let sections = self.edit.sections.iter().chain(&self.planned);
            let mut lines = section_lines(&Vec::from_iter(sections), width, theme);
            lines.extend(themed::lines(&self.difference, width, theme));
            lines
        });
        let mut foot = Vec::new();
        if self.is_being_planned() {
            let text = theme.span(Role::Dim, "Planning with this edit. You need not wait.");
            foot.push(Line::from(vec![spinner(SystemTime::now(), theme), text]));
        }
        let mut prompt = Styled::default();
        let mut role = Role::Accent;
        if self.edit.protected_name.is_some() {
            prompt = Styled::new(Role::Danger, "PROTECTED").and(Role::Text, " ");
            role = Role::Error;
        }
        let prompt = (prompt.and(Role::Text, "Type "))
            .and(Role::Key, self.expected_answer())
            .and(Role::Text, " to store it: ");
        foot.push(text_field::line(&prompt, &self.typed, width, theme));
        (self.body).draw(frame, area, (&self.edit.title, role), foot, theme);
    }
}

impl Dialog {
    pub(super) fn outcome(outcome: Outcome) -> Self {
        Self::Outcome {
            outcome,
            body: Body::default(),
            asked: None,
        }
    }

    pub(super) fn draw(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let width = usize::from(layout::dialog_width(area));
        match self {
            Self::Picker(picker) => picker.draw(frame, area, theme),
            Self::Preview(preview) => preview.draw(frame, area, theme),
            Self::Move(Move { from, to }) => {
                let lead = |text| Styled::new(Role::Dim, text);
                let mut lines = themed::prose(&lead("From ").and(Role::Text, from), width, theme);
                lines.push(text_field::line(&lead("To   "), to, width, theme));
                draw_dialog(frame, area, "Move", lines, Role::Accent, theme);
            }
            Self::Working { what, .. } | Self::WaitingForLock(what) => {
                draw_wait(frame, area, what, theme)
            }
            Self::Writing => draw_wait(frame, area, "Storing the state", theme),
            Self::Outcome { outcome, body, .. } | Self::Locked { outcome, body } => {
                body.lay_out(width, || outcome_lines(outcome, width, theme));
                let mut severities = outcome.diagnostics.iter().map(|it| it.severity);
                let role = if severities.any(|it| it == Severity::Error) {
                    Role::Error
                } else {
                    Role::Accent
                };
                body.draw(frame, area, (&outcome.title, role), Vec::new(), theme);
            }
        }
    }

    pub(super) fn hints(&self) -> Vec<Hint> {
        let hints: &[_] = match self {
            Self::Picker(_) => &[(Action::Enter, "choose"), (Action::Back, "back")],
            Self::Move(_) => &[(Action::Enter, "preview"), (Action::Back, "back")],
            Self::Working { .. } => &[(Action::Back, "cancel")],
            Self::Writing => &[(Action::Interrupt, "unlock and leave")],
            Self::WaitingForLock(_) => &[(Action::Back, "stop waiting")],
            Self::Locked { .. } => &[
                (Action::Enter, "wait for the lock, and store"),
                (Action::Back, "drop the edit"),
            ],
            Self::Preview(_) => &[(Action::Enter, "store"), (Action::Back, "back")],
            Self::Outcome { .. } => &[(Action::Back, "close")],
        };
        let hints = hints.iter();
        hints
            .map(|(action, label)| Hint::footer(*action, label))
            .collect()
    }
}

fn draw_wait(frame: &mut Frame, area: Rect, what: &str, theme: &Theme) {
    let line = Line::from(vec![spinner(SystemTime::now(), theme), escape(what).into()]);
    let lines = layout::wrap(line, layout::dialog_width(area).into());
    draw_dialog(frame, area, "", lines, Role::Accent, theme);
}

fn section_lines(sections: &[&Section], width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let is_long = sections.iter().map(|it| it.list.len()).sum::<usize>() > FEW_ENTRIES;
    let (mut lines, mut lists) = (Vec::new(), Vec::new());
    for section in sections {
        let role = if section.is_warning {
            Role::Warning
        } else {
            Role::Strong
        };
        let is_list_next = !is_long && !section.list.is_empty();
        let text = section.text.trim_end_matches('.');
        let text = format!("{text}{}", if is_list_next { ':' } else { '.' });
        lines.extend(themed::prose(&Styled::new(role, text), width, theme));
        let entries = (section.list.iter())
            .flat_map(|entry| layout::wrap(format!("  {}", escape(entry)).into(), width));
        if is_list_next {
            lines.extend(entries);
        } else if !section.list.is_empty() {
            lists.extend([Line::default(), theme.span(role, section.list_name).into()]);
            lists.extend(entries);
        }
    }
    lines.extend(lists);
    lines
}

fn outcome_lines(outcome: &Outcome, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for sentence in &outcome.sentences {
        lines.extend(themed::prose(&Styled::plain(sentence), width, theme));
    }
    for diagnostic in &outcome.diagnostics {
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        let unwrapped = diagnostic_lines(diagnostic, theme).into_iter();
        lines.extend(unwrapped.flat_map(|line| layout::wrap(line, width)));
    }
    lines
}
