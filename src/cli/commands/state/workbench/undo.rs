//! The edits that were stored from this screen, and taking the last one back.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_ui::app::workbench::Section;

use super::edits::{self, Draft, Drafted};
use super::reading::Shown;

/// By workspace, the oldest first.
#[derive(Default)]
pub(super) struct UndoHistory(BTreeMap<String, Vec<Undoable>>);

#[derive(Clone)]
pub(super) struct Undoable {
    done: String,
    before: Arc<State>,
    after: Arc<State>,
}

impl UndoHistory {
    pub(super) fn last(&self, shown: &Shown) -> Option<&Undoable> {
        self.0.get(&shown.workspace.name)?.last()
    }

    /// Notes that `draft` has turned what was shown into `stored`.
    pub(super) fn record(&mut self, shown: &Shown, draft: &Draft, stored: Arc<State>) {
        let edits = self.0.entry(shown.workspace.name.clone()).or_default();
        if !draft.is_undo {
            return edits.push(Undoable {
                done: draft.done.clone(),
                before: shown.state.clone(),
                after: stored,
            });
        }
        // The state is back where the edit before left it, but under a new serial.
        if let (Some(undone), Some(earlier)) = (edits.pop(), edits.last_mut())
            && earlier.after.is_same_snapshot(&undone.before)
        {
            earlier.after = stored;
        }
    }
}

pub(super) fn undo(state: &State, last: &Undoable) -> Result<Drafted, Diagnostic> {
    if !state.is_same_snapshot(&last.after) {
        return Err(
            Diagnostic::error("The state has changed since that edit").detail(format!(
                "Undoing it would discard what was written after serial {}. The edit was: {}.",
                last.after.serial, last.done
            )),
        );
    }
    let text = format!(
        "Puts the state back as it was at serial {}, before this edit.",
        last.before.serial
    );
    let sections = vec![Section::new(text).listing("Undone", vec![last.done.clone()])];
    let done = format!("Undid \"{}\"", last.done);
    Ok(Drafted {
        draft: Draft {
            is_undo: true,
            ..Draft::new(State::clone(&last.before), "state-undo", done)
        },
        preview: edits::preview("Undo".to_owned(), sections),
        subjects: Vec::new(),
        others: Vec::new(),
    })
}
