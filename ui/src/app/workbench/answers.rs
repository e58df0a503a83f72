//! Asking the command for a task, and taking in what it answers.

use super::dialog::{Dialog, Move, Preview};
use super::host::{Answer, Edit, Task};
use super::outline::Key;
use super::screen::StateBrowser;
use crate::app::dialog::Body;

impl StateBrowser {
    pub fn take_task(&mut self) -> Option<Task> {
        self.task.take()
    }

    pub(super) fn start(&mut self, task: Task) {
        let mut asked = None;
        if let Task::Preview(Edit::Move { from, to }) = task.clone() {
            asked = Some(Move { from, to });
        }
        let working = |what: String| Some(Dialog::Working { what, asked });
        self.dialog = match &task {
            Task::Load(workspace) => working(format!("Reading the state of {workspace}")),
            Task::ListWorkspaces => working("Listing the workspaces".into()),
            Task::FindSources => working("Reading the configuration".into()),
            Task::Preview(Edit::Refresh { address, .. }) => working(format!("Reading {address}")),
            Task::Preview(_) => working("Working out the edit".into()),
            // The lock may come first, so the write is under way until the command answers.
            Task::Store | Task::StoreWhenFree | Task::StopWaiting => Some(Dialog::Writing),
            Task::Cancel => None,
        };
        self.task = Some(task);
    }

    pub(super) fn is_writing(&self) -> bool {
        matches!(
            self.dialog,
            Some(Dialog::Writing | Dialog::WaitingForLock(_))
        )
    }

    pub(super) fn expects_answer(&self) -> bool {
        match &self.dialog {
            Some(Dialog::Working { .. } | Dialog::Writing | Dialog::WaitingForLock(_)) => true,
            Some(Dialog::Preview(preview)) => preview.is_being_planned(),
            _ => false,
        }
    }

    pub fn answer(&mut self, answer: Answer) {
        match answer {
            Answer::Loaded(snapshot) => {
                self.set_snapshot(*snapshot);
                self.dialog = None;
            }
            Answer::Workspaces(names) => {
                self.dialog = Some(Dialog::Picker(self.workspace_menu(names)));
            }
            Answer::Sources(sources) => {
                self.snapshot.sources = sources;
                self.dialog = None;
            }
            Answer::Previewed(edit) => {
                let difference = edit.change.as_ref().map(|it| self.state().difference(it));
                self.dialog = Some(Dialog::Preview(Box::new(Preview {
                    difference: difference.unwrap_or_default(),
                    edit: *edit,
                    planned: None,
                    typed: String::new(),
                    body: Body::default(),
                })));
            }
            Answer::Planned(section) => {
                if let Some(Dialog::Preview(preview)) = &mut self.dialog {
                    preview.set_planned(section);
                }
            }
            Answer::WaitingForLock(holder) => {
                let text = format!("Waiting for the state lock, held by {holder}");
                self.dialog = Some(Dialog::WaitingForLock(text));
            }
            Answer::Writing => self.dialog = Some(Dialog::Writing),
            Answer::Locked(outcome) => {
                let body = Body::default();
                self.dialog = Some(Dialog::Locked { outcome, body });
            }
            Answer::Ended(outcome, snapshot) => {
                if let Some(snapshot) = snapshot {
                    self.set_snapshot(*snapshot);
                }
                if let Some(address) = &outcome.address {
                    self.filter.clear();
                    let keys = [Key::of_group(address), Key::of_object(address, None)];
                    _ = keys.into_iter().any(|key| self.tree.select(key));
                }
                let asked = match self.dialog.take() {
                    Some(Dialog::Working { asked, .. }) => asked,
                    _ => None,
                };
                let body = Body::default();
                self.dialog = Some(Dialog::Outcome {
                    outcome,
                    body,
                    asked,
                });
            }
        }
    }
}
