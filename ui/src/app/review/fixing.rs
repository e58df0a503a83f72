//! The place of a fix's dialog in the review, and undoing a fix.

use super::ReviewScreen;
use super::dialog::Dialog;
use super::fix_dialog::FixDialog;
use super::name_field::NameField;
use crate::app::{FixDecision, Input, Request, ShellEffect};
use crate::review::{FixPreview, FixRequest};

/// What undoing the last fix would touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastFix {
    InState,
    Elsewhere,
}

impl ReviewScreen {
    pub(in crate::app) fn begin_fix(&mut self, request: FixRequest) -> Option<Request> {
        let name = self.session.protected_name.clone();
        let (dialog, decision) = FixDialog::open(request, name, &mut self.previews_requested);
        self.dialog = Some(Dialog::Fix(dialog));
        decision.map(Request::from)
    }

    /// Takes the answer to a [`FixDecision::Preview`]. It is dropped if that dialog has been closed.
    pub fn show_fix(&mut self, ticket: u64, answer: Result<FixPreview, Vec<(String, String)>>) {
        if let Some(Dialog::Fix(dialog)) = &mut self.dialog {
            dialog.show(ticket, answer);
        }
    }

    /// Handles a key, and puts the dialog back unless the key ends it.
    pub(super) fn fix_input(
        &mut self,
        mut dialog: Box<FixDialog>,
        input: Input,
    ) -> Option<Request> {
        let decision = dialog.input(input, &mut self.previews_requested);
        if matches!(decision, Some(FixDecision::Confirm { .. })) {
            self.tree_mut().view.clear_range();
        }
        if !decision.as_ref().is_some_and(FixDecision::ends_dialog) {
            self.dialog = Some(Dialog::Fix(dialog));
        }
        decision.map(Request::from)
    }

    pub(super) fn undo_fix(&mut self) -> Option<Request> {
        match (self.session.last_fix, &self.session.protected_name) {
            (None, _) => Some(ShellEffect::Notice("There is no fix to undo.".to_owned()).into()),
            (Some(LastFix::InState), Some(name)) => {
                self.dialog = Some(Dialog::UndoFix(NameField::new(name)));
                None
            }
            _ => Some(FixDecision::Undo.into()),
        }
    }
}
