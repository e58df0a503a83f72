//! Making and undoing a fix on the screen of a plan that has failed.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::legend::Mark;
use super::review::{FixDialog, LastFix, NameField, draw_offer};
use super::{
    Action, Decision, FixDecision, Header, Hint, Input, Request, Screen, ScreenContext, text_field,
};
use crate::document::FixOffer;
use crate::review::{FixPreview, FixRequest, Styled, TwinAnswers};
use crate::role::Role;

/// What can be done about a failed plan.
#[derive(Default)]
pub struct FailureFixes {
    /// Its kind is `config`, `moves` or `state-moves`.
    pub offer: Option<FixOffer>,
    /// Whether the plan was found to get further with `-allow-deferral`.
    pub offers_rounds: bool,
    pub last_fix: Option<LastFix>,
    /// What must be typed before the state is edited.
    pub protected_name: Option<String>,
}

#[derive(Default)]
pub(super) struct FixingFailure {
    pub fixes: FailureFixes,
    last_ticket: u64,
    dialog: Option<Dialog>,
}

enum Dialog {
    Fix(Box<FixDialog>),
    Undo(NameField),
}

impl FixingFailure {
    /// Says whether a dialog was open.
    pub(super) fn withdraw(&mut self) -> bool {
        self.fixes = FailureFixes::default();
        self.dialog.take().is_some()
    }

    /// Takes the answer to a [`FixDecision::Preview`]. It is dropped if that dialog has been closed.
    pub(super) fn show(&mut self, ticket: u64, answer: Result<FixPreview, Vec<(String, String)>>) {
        if let Some(Dialog::Fix(dialog)) = &mut self.dialog {
            dialog.show(ticket, answer);
        }
    }

    fn offered(&self) -> Option<FixRequest> {
        let kind = &self.fixes.offer.as_ref()?.kind;
        let moves = FixRequest::Moves(TwinAnswers::default());
        let all = [FixRequest::Config, moves, FixRequest::StateMoves];
        all.into_iter().find(|it| it.offered_as() == Some(kind))
    }

    fn begin_fix(&mut self) -> Option<FixDecision> {
        let name = self.fixes.protected_name.clone();
        let (dialog, decision) = FixDialog::open(self.offered()?, name, &mut self.last_ticket);
        self.dialog = Some(Dialog::Fix(dialog));
        decision
    }

    fn begin_undo(&mut self) -> Option<FixDecision> {
        match (self.fixes.last_fix?, &self.fixes.protected_name) {
            (LastFix::InState, Some(name)) => {
                self.dialog = Some(Dialog::Undo(NameField::new(name)));
                None
            }
            _ => Some(FixDecision::Undo),
        }
    }
}

/// The screen of a failed plan, with the offer above it and the dialog over it.
pub(super) struct WithFixes<'a> {
    pub screen: &'a mut dyn Screen,
    pub fixing: &'a mut FixingFailure,
}

impl Screen for WithFixes<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        self.screen.header(context)
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let mut rest = area;
        if let Some(offer) = &self.fixing.fixes.offer {
            let key = context.keymap.label(Action::Fix);
            let how = Styled::new(Role::Dim, " · ").and(Role::Key, key);
            rest = draw_offer(frame, area, &offer.summary, &how, context.theme);
        }
        if self.fixing.fixes.offers_rounds {
            let key = context.keymap.label(Action::AllowDeferral);
            let how = Styled::new(Role::Dim, " · ").and(Role::Key, key);
            let summary = "plan in rounds, and defer what cannot be planned yet";
            rest = draw_offer(frame, rest, summary, &how, context.theme);
        }
        self.screen.draw(frame, rest, context);
        match &mut self.fixing.dialog {
            Some(Dialog::Fix(dialog)) => dialog.draw(frame, area, context.theme),
            Some(Dialog::Undo(field)) => field.draw_for_undo(frame, area, context.theme),
            None => {}
        }
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        let fixing = &mut *self.fixing;
        let action = input.action().filter(|_| !self.screen.is_typing());
        let decision = match (&mut fixing.dialog, action) {
            (Some(Dialog::Fix(dialog)), _) => dialog.input(input, &mut fixing.last_ticket),
            (Some(Dialog::Undo(_)), _) if text_field::action(input) == Some(Action::Back) => {
                Some(FixDecision::Cancel)
            }
            (Some(Dialog::Undo(field)), _) => field.input(input).then_some(FixDecision::Undo),
            (None, Some(Action::Fix)) if fixing.fixes.offer.is_some() => fixing.begin_fix(),
            (None, Some(Action::Undo)) if fixing.fixes.last_fix.is_some() => fixing.begin_undo(),
            (None, Some(Action::AllowDeferral)) if fixing.fixes.offers_rounds => {
                return Some(Decision::AllowDeferral.into());
            }
            (None, _) => return self.screen.input(input, context),
        }?;
        match decision {
            FixDecision::Cancel => fixing.dialog = None,
            // The next `u` may be about another fix, which needs the workspace's name.
            FixDecision::Confirm { .. } | FixDecision::Undo => _ = fixing.withdraw(),
            FixDecision::List { .. } | FixDecision::Preview { .. } => {}
        }
        Some(decision.into())
    }

    fn hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        match &self.fixing.dialog {
            Some(Dialog::Fix(dialog)) => return dialog.hints(),
            Some(Dialog::Undo(_)) => {
                let undo = Hint::footer(Action::Enter, "undo");
                return vec![undo, Hint::footer(Action::Back, "back")];
            }
            None if self.screen.is_typing() => {}
            None => {
                let fixes = &self.fixing.fixes;
                hints.extend((fixes.offer.as_ref()).map(|_| Hint::footer(Action::Fix, "fix")));
                if fixes.offers_rounds {
                    hints.push(Hint::footer(Action::AllowDeferral, "plan in rounds"));
                }
                hints.extend((fixes.last_fix).map(|_| Hint::footer(Action::Undo, "undo fix")));
            }
        }
        hints.extend(self.screen.hints());
        hints
    }

    fn legend(&self) -> Vec<Mark> {
        self.screen.legend()
    }

    fn is_typing(&self) -> bool {
        match &self.fixing.dialog {
            Some(Dialog::Fix(dialog)) => dialog.is_typing(),
            Some(Dialog::Undo(_)) => true,
            None => self.screen.is_typing(),
        }
    }
}
