//! The dialog that every fix goes through: its questions, its preview, and the word to write it.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::choice::error_lines;
use super::fix_twins::TwinQuestions;
use super::name_field::NameField;
use super::{fix_lines, themed};
use crate::app::dialog::{Body, rows_to_move};
use crate::app::{Action, FixDecision, Hint, Input, Theme, layout, text_field};
use crate::review::{FixPreview, FixRequest, Styled, TwinAnswers};
use crate::role::Role;

const TWINS_IN_A_PAGE: isize = 10;

/// The engine's errors, each as a summary and its detail.
type Errors = Vec<(String, String)>;

pub(in crate::app) struct FixDialog {
    request: FixRequest,
    /// What must be typed before the state is edited.
    protected_name: Option<String>,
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

impl FixDialog {
    /// `last_ticket` counts the screen's requests. A fix that needs an id asks for that first.
    pub(in crate::app) fn open(
        request: FixRequest,
        protected_name: Option<String>,
        last_ticket: &mut u64,
    ) -> (Box<Self>, Option<FixDecision>) {
        let asks_for_id = matches!(request, FixRequest::Adopt { .. });
        let mut dialog = Box::new(Self {
            request,
            protected_name,
            ticket: 0,
            step: Step::Id(Vec::new()),
            body: Body::default(),
            leaves_twins: false,
        });
        let decision = (!asks_for_id).then(|| dialog.plan(last_ticket));
        (dialog, decision)
    }

    fn plan(&mut self, last_ticket: &mut u64) -> FixDecision {
        *last_ticket += 1;
        self.ticket = *last_ticket;
        self.go_to(Step::Planning);
        FixDecision::Preview {
            ticket: self.ticket,
            request: self.request.clone(),
        }
    }

    fn go_to(&mut self, step: Step) {
        self.step = step;
        self.body = Body::default();
    }

    pub(in crate::app) fn is_typing(&self) -> bool {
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

    pub(in crate::app) fn hints(&self) -> Vec<Hint> {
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

    /// Takes the answer to a [`FixDecision::Preview`], unless a later one has been asked for.
    pub(in crate::app) fn show(&mut self, ticket: u64, answer: Result<FixPreview, Errors>) {
        if self.ticket != ticket {
            return;
        }
        let step = match (answer, &self.request) {
            (Err(errors), FixRequest::Adopt { .. }) => Step::Id(errors),
            (Err(errors), _) => Step::Refused(errors),
            (Ok(preview), FixRequest::Moves(answers)) if !self.leaves_twins => {
                match TwinQuestions::next(&preview.twins, answers) {
                    Some(questions) => Step::Twins(questions),
                    None => Step::Preview(Box::new(preview)),
                }
            }
            (Ok(preview), _) => Step::Preview(Box::new(preview)),
        };
        self.go_to(step);
    }

    /// The dialog is to be closed if the decision [ends it](FixDecision::ends_dialog).
    pub(in crate::app) fn input(
        &mut self,
        input: Input,
        last_ticket: &mut u64,
    ) -> Option<FixDecision> {
        let mut action = text_field::action(input);
        if !self.is_typing() {
            action = action.or(input.action());
        }
        if action == Some(Action::Back) || (action == Some(Action::Quit) && !self.is_typing()) {
            return Some(FixDecision::Cancel);
        }
        let confirm = FixDecision::Confirm {
            ticket: self.ticket,
        };
        let rows = rows_to_move(action, TWINS_IN_A_PAGE);
        let mut plans_again = false;
        match (&mut self.step, &mut self.request, action) {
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
                self.leaves_twins = true;
                plans_again = true;
            }
            (Step::Twins(questions), ..) if rows != 0 => questions.move_by(rows),
            // Only what has been on the screen can be confirmed.
            (Step::Preview(preview), _, Some(Action::Enter))
                if preview.outcome.is_some() && self.body.was_drawn() =>
            {
                let Some(name) = &self.protected_name else {
                    return Some(confirm);
                };
                if preview.state_edits.is_empty() {
                    return Some(confirm);
                }
                self.step = Step::Name(std::mem::take(preview), NameField::new(name));
            }
            (Step::Preview(_), FixRequest::Adopt { .. }, Some(Action::NextPane)) => {
                self.go_to(Step::Id(Vec::new()));
            }
            (Step::Preview(_), FixRequest::Moves(answers), Some(Action::NextPane)) => {
                *answers = TwinAnswers::default();
                self.leaves_twins = false;
                plans_again = true;
            }
            (Step::Name(_, field), ..) if rows == 0 => {
                return field.input(input).then_some(confirm);
            }
            _ => {}
        }
        self.body.scroll(action);
        plans_again.then(|| self.plan(last_ticket))
    }

    pub(in crate::app) fn draw(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let width = usize::from(layout::dialog_width(area));
        let prose = |role, text: &str| themed::prose(&Styled::new(role, text), width, theme);
        let title = self.request.title();
        let body = &mut self.body;
        let mut role = Role::BorderFocused;
        let mut closing;
        match &self.step {
            Step::Twins(questions) => return questions.draw(frame, area, &title, theme),
            Step::Planning => {
                let text = match &self.request {
                    FixRequest::Adopt { id, .. } if !id.is_empty() => {
                        format!(
                            "Asking the provider for {id}… Some go on trying for a minute if there is no such object."
                        )
                    }
                    FixRequest::Config => "Reading the objects, and asking their providers…".into(),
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
                if let FixRequest::Adopt { id, .. } = &self.request {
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
        if let Step::Name(_, field) = &self.step {
            closing.extend(field.lines(width, theme));
        }
        body.draw(frame, area, (&title, role), closing, theme);
    }
}
