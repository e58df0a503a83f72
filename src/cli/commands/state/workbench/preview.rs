//! From the edit that the screen asks for to its preview.

use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::Status;
use planwalk_ui::app::workbench::{Answer, Edit, Outcome};

use super::edits::{self, Drafted};
use super::jobs::Job;
use super::message::Message;
use super::reading::Shown;
use super::undo::{Undoable, undo};
use super::{next_plan, refresh};

/// The preview is sent at once, and the result is what planning the edit has found.
pub(super) fn preview(
    shown: &Shown,
    edit: Edit,
    last_edit: Option<Undoable>,
    job: &Job<Message>,
) -> Result<Message, Diagnostics> {
    let Shown { workspace, state } = shown;
    let protected_name = workspace.protected_name()?;
    let say = |sentence: String| {
        let outcome = Outcome {
            sentences: vec![sentence],
            ..Outcome::default()
        };
        Ok(Message::Answer(Answer::Ended(outcome, None)))
    };
    let Drafted {
        draft,
        mut preview,
        subjects,
        others,
    } = match (edit, last_edit) {
        (Edit::Move { from, to }, _) => edits::rename(state, &from, &to)?,
        (Edit::Remove(address), _) => edits::remove(state, &address)?,
        (Edit::Taint(address), _) => edits::set_status(state, &address, Status::Tainted)?,
        (Edit::Untaint(address), _) => edits::set_status(state, &address, Status::Ready)?,
        (Edit::Refresh { address, deposed }, _) => {
            match refresh::refresh(shown, &address, deposed.as_deref(), job)? {
                Some(drafted) => drafted,
                None => return say(format!("{address} is just as the state has it.")),
            }
        }
        (Edit::Undo, Some(last)) => undo(state, &last)?,
        (Edit::Undo, None) => {
            return say(format!(
                "There is no edit of workspace {} to undo.",
                workspace.name
            ));
        }
    };
    preview.protected_name = protected_name;
    if subjects.is_empty() {
        return Ok(Message::Drafted(
            draft,
            Answer::Previewed(Box::new(preview)),
        ));
    }
    preview
        .sections
        .extend(next_plan::blocks(workspace, &subjects));
    preview.sections.extend(workspace.variables_warning(state));
    preview.is_being_planned = true;
    let edited = draft.edited.clone();
    job.send(Message::Drafted(
        draft,
        Answer::Previewed(Box::new(preview)),
    ));
    let planned = next_plan::planned(workspace, &edited, &[subjects, others].concat(), job);
    Ok(Message::Answer(Answer::Planned(planned)))
}
