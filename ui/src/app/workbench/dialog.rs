//! The dialogs over the browser, and how they are drawn.

use std::time::SystemTime;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::host::{EditPreview, Outcome, Section};
use super::menus::Choice;
use super::picker::Picker;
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
    Writing(String),
    Preview(Box<Preview>),
    Outcome {
        outcome: Outcome,
        page: Page,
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
    pub page: Page,
}

/// Text that scrolls. It is wrapped once for each width, for a list may have every object in it.
#[derive(Default)]
pub(super) struct Page {
    lines: Vec<Line<'static>>,
    width: usize,
    scroll: usize,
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
        self.page.width = 0;
    }

    fn lines(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let mut lines = Vec::new();
        let mut sections: Vec<_> = self.edit.sections.iter().chain(&self.planned).collect();
        let sentence = |section: &Section, text: &str| {
            let role = if section.is_warning {
                Role::Warning
            } else {
                Role::Strong
            };
            themed::prose(&Styled::new(role, text), width, theme)
        };
        if sections.iter().map(|it| it.list.len()).sum::<usize>() > FEW_ENTRIES {
            for section in &sections {
                let text = section.text.trim_end_matches([':', '.']);
                lines.extend(sentence(section, &format!("{text}.")));
            }
            lines.push(Line::default());
            sections.retain(|section| !section.list.is_empty());
        }
        for section in sections {
            lines.extend(sentence(section, &section.text));
            for entry in &section.list {
                lines.extend(layout::wrap(format!("  {}", escape(entry)).into(), width));
            }
        }
        lines.extend(themed::lines(&self.difference, width, theme));
        lines
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let width = usize::from(layout::dialog_width(area));
        if self.page.width != width {
            (self.page.lines, self.page.width) = (self.lines(width, theme), width);
        }
        let mut foot = vec![Line::default()];
        if self.is_being_planned() {
            let text = theme.span(Role::Dim, "Planning with this edit. You need not wait.");
            foot = vec![Line::from(vec![spinner(SystemTime::now(), theme), text])];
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
        (self.page).draw(frame, area, (&self.edit.title, role), foot, theme);
    }
}

impl Page {
    pub(super) fn scroll(&mut self, lines: isize) {
        self.scroll = self.scroll.saturating_add_signed(lines);
    }

    /// `foot` stays in view.
    fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        (title, role): (&str, Role),
        foot: Vec<Line<'static>>,
        theme: &Theme,
    ) {
        let room = usize::from(area.height).saturating_sub(2 + foot.len());
        let overflows = self.lines.len() > room;
        let shown = room.saturating_sub(overflows.into()).min(self.lines.len());
        self.scroll = self.scroll.min(self.lines.len() - shown);
        let mut lines = self.lines[self.scroll..][..shown].to_vec();
        if overflows {
            let hint = layout::scroll_hint(self.scroll, self.lines.len() - self.scroll - shown);
            lines.push(theme.span(Role::Dim, hint).into());
        }
        lines.extend(foot);
        draw_lines(frame, area, (title, role), lines, theme);
    }
}

impl Dialog {
    pub(super) fn outcome(outcome: Outcome) -> Self {
        Self::Outcome {
            outcome,
            page: Page::default(),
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
                draw_lines(frame, area, ("Move", Role::Accent), lines, theme);
            }
            Self::Working { what, .. } | Self::Writing(what) => {
                let text = escape(what).into_owned();
                let line = Line::from(vec![spinner(SystemTime::now(), theme), text.into()]);
                draw_lines(
                    frame,
                    area,
                    ("", Role::Accent),
                    layout::wrap(line, width),
                    theme,
                );
            }
            Self::Outcome { outcome, page, .. } => {
                if page.width != width {
                    (page.lines, page.width) = (outcome_lines(outcome, width, theme), width);
                }
                let mut severities = outcome.diagnostics.iter().map(|it| it.severity);
                let role = if severities.any(|it| it == Severity::Error) {
                    Role::Error
                } else {
                    Role::Accent
                };
                page.draw(frame, area, (&outcome.title, role), Vec::new(), theme);
            }
        }
    }

    pub(super) fn hints(&self) -> Vec<Hint> {
        let hints: &[_] = match self {
            Self::Picker(_) => &[(Action::Enter, "choose"), (Action::Back, "back")],
            Self::Move(_) => &[(Action::Enter, "preview"), (Action::Back, "back")],
            Self::Working { .. } => &[(Action::Back, "cancel")],
            Self::Writing(_) => &[(Action::Interrupt, "unlock and leave")],
            Self::Preview(_) => &[(Action::Enter, "store"), (Action::Back, "back")],
            Self::Outcome { .. } => &[(Action::Back, "close")],
        };
        let hints = hints.iter();
        hints
            .map(|(action, label)| Hint::footer(*action, label))
            .collect()
    }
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

fn draw_lines(
    frame: &mut Frame,
    area: Rect,
    (title, role): (&str, Role),
    lines: Vec<Line<'static>>,
    theme: &Theme,
) {
    let inside = layout::dialog(frame, area, escape(title), lines.len() as u16, role, theme);
    frame.render_widget(Paragraph::new(lines), inside);
}
