//! The dialog that every fix goes through: its questions, its preview, and the word to write it.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::choice::error_lines;
use super::dialog::Dialog;
use super::fix_lines::{self, Body};
use super::fix_twins::TwinQuestions;
use super::{ReviewScreen, themed};
use crate::app::{
    Action, FixDecision, Hint, Input, Request, ShellEffect, Theme, layout, text_field,
};
use crate::review::{FixMenu, FixPreview, FixRequest, Styled, TwinAnswers};
use crate::role::Role;

/// The engine's errors, each as a summary and its detail.
pub(super) type Errors = Vec<(String, String)>;

pub(super) struct FixDialog {
    request: FixRequest,
    /// Tells the answer to the latest request from that to an earlier one.
    ticket: u64,
    step: Step,
    body: Body,
    /// The operator wants no more questions about twins.
    leaves_twins: bool,
}

enum Step {
    /// The id to adopt is being typed, perhaps after one that was refused.
    Id(Errors),
    Planning,
    Twins(TwinQuestions),
    Refused(Errors),
    Preview(Box<FixPreview>),
    /// A protected workspace's name is being typed.
    Name(Box<FixPreview>, NameField),
}

#[derive(Default)]
pub(super) struct NameField {
    typed: String,
    was_wrong: bool,
}

impl NameField {
    /// Handles a key, and says whether it confirms the right name.
    pub(super) fn input(&mut self, input: Input, name: &str) -> bool {
        if text_field::action(input) != Some(Action::Enter) {
            text_field::edit(&mut self.typed, input);
            return false;
        }
        self.was_wrong = std::mem::take(&mut self.typed).trim() != name;
        !self.was_wrong
    }

    pub(super) fn lines(&self, name: &str, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let warning = if self.was_wrong {
            "That is not its name."
        } else {
            "This edits the state of a PROTECTED workspace."
        };
        let prompt = Styled::plain("Type  ")
            .and(Role::Strong, name)
            .and(Role::Text, "  to go on:  ");
        vec![
            themed::line(&Styled::new(Role::Danger, warning), theme),
            text_field::line(&prompt, &self.typed, width, theme),
        ]
    }
}

impl FixDialog {
    fn go_to(&mut self, step: Step) {
        self.step = step;
        self.body = Body::default();
    }

    pub(super) fn is_typing(&self) -> bool {
        match self.step {
            Step::Id(_) | Step::Name(..) => true,
            // Somebody who already types a better id must not close the dialog with its letters.
            Step::Planning => matches!(self.request, FixRequest::Adopt { .. }),
            _ => false,
        }
    }

    /// What Tab goes back to from a preview.
    fn question(&self, preview: &FixPreview) -> Option<&'static str> {
        match &self.request {
            FixRequest::Adopt { .. } => Some("another id"),
            FixRequest::Moves(answers)
                if *answers != TwinAnswers::default() || !preview.twins.is_empty() =>
            {
                Some("answer again")
            }
            _ => None,
        }
    }

    pub(super) fn hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        let mut add = |action, label| hints.push(Hint::footer(action, label));
        match &self.step {
            Step::Id(_) => add(Action::Enter, "look it up"),
            Step::Planning | Step::Refused(_) => {}
            Step::Twins(questions) => {
                add(Action::Down, "select");
                if questions.has_selection() {
                    add(Action::Enter, "it is this");
                }
                add(Action::NextPane, "leave the rest alone");
            }
            Step::Preview(preview) => {
                if preview.outcome.is_some() {
                    let is_written = preview.replace.is_empty();
                    add(
                        Action::Enter,
                        if is_written {
                            "write and re-plan"
                        } else {
                            "re-plan"
                        },
                    );
                }
                if let Some(label) = self.question(preview) {
                    add(Action::NextPane, label);
                }
            }
            Step::Name(..) => add(Action::Enter, "write and re-plan"),
        }
        add(Action::Back, "cancel");
        if matches!(self.step, Step::Preview(_) | Step::Refused(_)) {
            hints.push(Hint::help(Action::Down, "scroll down"));
            hints.push(Hint::help(Action::Up, "scroll up"));
        }
        hints
    }
}

impl ReviewScreen {
    /// Opens the dialog of a fix at a step that waits for a key, as after a re-plan that was made for it.
    pub fn offer_fix(&mut self, request: FixRequest) {
        if matches!(request, FixRequest::Adopt { .. }) {
            self.begin_fix(request);
            return;
        }
        let menu = FixMenu {
            for_plan: vec![request],
            ..FixMenu::default()
        };
        self.show_menu_of(String::new(), Some(menu));
    }

    pub(super) fn begin_fix(&mut self, request: FixRequest) -> Option<Request> {
        let asks_for_id = matches!(request, FixRequest::Adopt { .. });
        let mut dialog = FixDialog {
            request,
            ticket: 0,
            step: Step::Id(Vec::new()),
            body: Body::default(),
            leaves_twins: false,
        };
        let request = (!asks_for_id).then(|| self.plan_fix(&mut dialog));
        self.dialog = Some(Dialog::Fix(Box::new(dialog)));
        request
    }

    fn plan_fix(&mut self, dialog: &mut FixDialog) -> Request {
        dialog.ticket = self.next_ticket();
        dialog.go_to(Step::Planning);
        let (ticket, request) = (dialog.ticket, dialog.request.clone());
        FixDecision::Preview { ticket, request }.into()
    }

    /// Takes the answer to a [`FixDecision::Preview`]. It is dropped if that dialog has been closed.
    pub fn show_fix(&mut self, ticket: u64, answer: Result<FixPreview, Errors>) {
        let Some(Dialog::Fix(dialog)) = &mut self.dialog else {
            return;
        };
        if dialog.ticket != ticket {
            return;
        }
        let step = match (answer, &dialog.request) {
            (Err(errors), FixRequest::Adopt { .. }) => Step::Id(errors),
            (Err(errors), _) => Step::Refused(errors),
            (Ok(preview), FixRequest::Moves(answers)) if !dialog.leaves_twins => {
                match TwinQuestions::next(&preview.twins, answers) {
                    Some(questions) => Step::Twins(questions),
                    None => Step::Preview(Box::new(preview)),
                }
            }
            (Ok(preview), _) => Step::Preview(Box::new(preview)),
        };
        dialog.go_to(step);
    }

    /// Handles a key, and puts the dialog back unless the key ends it.
    pub(super) fn fix_input(
        &mut self,
        mut dialog: Box<FixDialog>,
        input: Input,
        action: Option<Action>,
    ) -> Option<Request> {
        if action == Some(Action::Back) || (action == Some(Action::Quit) && !dialog.is_typing()) {
            return Some(FixDecision::Cancel.into());
        }
        let confirm = FixDecision::Confirm {
            ticket: dialog.ticket,
        };
        let name = self.session.protected_name.clone().unwrap_or_default();
        let rows = rows_to_move(action, dialog.body.page().max(1));
        let mut plans_again = false;
        match (&mut dialog.step, &mut dialog.request, action) {
            (Step::Id(_), FixRequest::Adopt { id, .. }, Some(Action::Enter)) => {
                *id = id.trim().to_owned();
                plans_again = true;
            }
            (Step::Id(_), FixRequest::Adopt { id, .. }, _) => text_field::edit(id, input),
            (Step::Twins(questions), FixRequest::Moves(answers), Some(Action::Enter)) => {
                questions.answer(answers);
                // One answer can settle other twins, so the engine is asked after each group.
                plans_again = questions.is_done();
            }
            (Step::Twins(_), _, Some(Action::NextPane)) => {
                dialog.leaves_twins = true;
                plans_again = true;
            }
            (Step::Twins(questions), ..) if rows != 0 => questions.move_by(rows),
            // Only what has been on the screen can be confirmed.
            (Step::Preview(preview), _, Some(Action::Enter))
                if preview.outcome.is_some() && dialog.body.was_drawn() =>
            {
                if name.is_empty() || preview.state_edits.is_empty() {
                    self.tree_mut().view.clear_range();
                    return Some(confirm.into());
                }
                dialog.step = Step::Name(std::mem::take(preview), NameField::default());
            }
            (Step::Preview(_), FixRequest::Adopt { .. }, Some(Action::NextPane)) => {
                dialog.go_to(Step::Id(Vec::new()));
            }
            (Step::Preview(_), FixRequest::Moves(answers), Some(Action::NextPane)) => {
                *answers = TwinAnswers::default();
                dialog.leaves_twins = false;
                plans_again = true;
            }
            (Step::Name(_, field), ..) => {
                let is_confirmed = field.input(input, &name);
                if is_confirmed {
                    return Some(confirm.into());
                }
            }
            _ => {}
        }
        if input.character().is_none() || !dialog.is_typing() {
            dialog.body.scroll_by(rows);
        }
        let request = plans_again.then(|| self.plan_fix(&mut dialog));
        self.dialog = Some(Dialog::Fix(dialog));
        request
    }

    pub(super) fn draw_fix(
        &self,
        frame: &mut Frame,
        area: Rect,
        dialog: &mut FixDialog,
        theme: &Theme,
    ) {
        let width = usize::from(layout::dialog_width(area));
        let prose = |role, text: &str| themed::prose(&Styled::new(role, text), width, theme);
        let title = dialog.request.title();
        let body = &mut dialog.body;
        let mut role = Role::BorderFocused;
        let mut closing;
        match &dialog.step {
            Step::Twins(questions) => return questions.draw(frame, area, &title, theme),
            Step::Planning => {
                let text = match &dialog.request {
                    FixRequest::Adopt { id, .. } if !id.is_empty() => {
                        format!(
                            "Asking the provider for {id}… Some go on trying for a minute if there is no such object."
                        )
                    }
                    _ => "Planning this fix…".to_owned(),
                };
                closing = prose(Role::Text, &text);
                closing.extend(prose(Role::Dim, "Nothing is written until you confirm."));
            }
            Step::Id(errors) => {
                body.lay_out(width, || error_lines(errors, width, theme));
                closing = Vec::new();
                if errors.is_empty() {
                    closing = prose(
                        Role::Dim,
                        "Give the object's id, or none to have it looked for.",
                    );
                }
                if let FixRequest::Adopt { id, .. } = &dialog.request {
                    closing.push(text_field::line(&Styled::plain("Id:  "), id, width, theme));
                }
            }
            Step::Refused(errors) => {
                role = Role::Warning;
                body.lay_out(width, || error_lines(errors, width, theme));
                closing = prose(Role::Text, "That fix cannot be made. Nothing was written.");
            }
            Step::Preview(preview) | Step::Name(preview, _) => {
                body.lay_out(width, || fix_lines::preview(preview, width, theme));
                closing = fix_lines::outcome(preview, width, theme);
                if (preview.outcome.iter()).any(|outcome| outcome.warning.is_some()) {
                    role = Role::Destroy;
                }
            }
        }
        if let (Step::Name(_, field), Some(name)) = (&dialog.step, &self.session.protected_name) {
            closing.extend(field.lines(name, width, theme));
        }
        body.draw(frame, area, (&title, role), closing, theme);
    }

    pub(super) fn undo_fix(&mut self) -> Option<Request> {
        match self.session.last_fix {
            None => Some(ShellEffect::Notice("There is no fix to undo.".to_owned()).into()),
            Some(LastFix::InState) if self.session.protected_name.is_some() => {
                self.dialog = Some(Dialog::UndoFix(NameField::default()));
                None
            }
            Some(_) => Some(FixDecision::Undo.into()),
        }
    }
}

/// What undoing the last fix would touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastFix {
    InState,
    Elsewhere,
}

pub(super) fn rows_to_move(action: Option<Action>, page: isize) -> isize {
    match action {
        Some(Action::Up) => -1,
        Some(Action::Down) => 1,
        Some(Action::PageUp | Action::HalfPageUp) => -page,
        Some(Action::PageDown | Action::HalfPageDown) => page,
        Some(Action::Top) => isize::MIN,
        Some(Action::Bottom) => isize::MAX,
        _ => 0,
    }
}
