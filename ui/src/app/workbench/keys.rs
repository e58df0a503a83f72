//! What the keys do, in the tree and in each dialog.

use super::dialog::{Dialog, Move};
use super::host::{Edit, Outcome, Task};
use super::menus::{self, Choice};
use super::outline::{Kind, Listing, Order, Outline};
use super::picker::Picker;
use super::screen::StateBrowser;
use crate::app::tree_with_detail::Handled;
use crate::app::{Action, Decision, Hint, Input, Request, ShellEffect, text_field};
use crate::document::Diagnostic;

fn notice(text: impl Into<String>) -> Option<Request> {
    Some(ShellEffect::Notice(text.into()).into())
}

impl StateBrowser {
    pub(super) fn handle(&mut self, input: Input) -> Option<Request> {
        if let Some(dialog) = self.dialog.take() {
            return self.handle_in_dialog(dialog, input);
        }
        if self.filter.is_typing() {
            self.type_search(input);
            return None;
        }
        // The view's own filter looks at addresses alone, so it never gets the key that opens it.
        if input.action() == Some(Action::Filter) {
            self.tree.view.is_zoomed = false;
            self.results.view.is_zoomed = false;
            self.filter.start_typing();
            return None;
        }
        // Every row of the results is a match.
        let step = match input.action() {
            Some(Action::NextMatch) => Some(Action::Down),
            Some(Action::PreviousMatch) => Some(Action::Up),
            _ => None,
        };
        if let Some(step) = step.filter(|_| self.filter.is_active()) {
            self.results.view.tree.act(step);
            return None;
        }
        match self.listing_mut().view.input(input, &|_| None) {
            Handled::Yes => None,
            Handled::Refused(reason) => notice(reason),
            Handled::No(action) => self.act(action),
        }
    }

    fn type_search(&mut self, input: Input) {
        let before = self.filter.describe();
        if let Some(movement) = self.filter.input(input) {
            self.listing_mut().view.tree.act(movement);
        } else if self.filter.describe() != before {
            self.results = Listing::default();
            self.search();
            // The best match is under the first heading.
            self.results.view.tree.act(Action::Down);
        }
    }

    fn act(&mut self, action: Action) -> Option<Request> {
        match action {
            Action::Quit => return Some(Decision::Quit.into()),
            Action::Back => self.go_back(),
            Action::Tree => self.switch_order(),
            Action::Copy => {
                let node = self.listing().selected()?;
                if node.kind == Kind::Heading {
                    return notice("This row has no address.");
                }
                return Some(ShellEffect::Copy(node.address.to_string()).into());
            }
            Action::CopyValue => return self.open(self.value_menu()),
            Action::Links => return self.open(self.link_menu()),
            Action::Notices if self.snapshot.warnings.is_empty() => {
                return notice("There are no warnings.");
            }
            Action::Notices => self.show("Warnings", self.snapshot.warnings.clone()),
            Action::Edit => return self.open_source(),
            Action::Fix => return self.open(self.edit_menu()),
            Action::Undo => self.start(Task::Preview(Edit::Undo)),
            Action::Refresh => match self.refresh_of_selection() {
                Ok(refresh) => self.start(Task::Preview(refresh)),
                Err(reason) => return notice(reason),
            },
            Action::Replan => self.start(Task::Load(self.workspace().to_owned())),
            Action::Workspace => self.start(Task::ListWorkspaces),
            _ => {}
        }
        None
    }

    fn open(&mut self, menu: Result<Picker<Choice>, &'static str>) -> Option<Request> {
        match menu {
            Ok(picker) => self.dialog = Some(Dialog::Picker(picker)),
            Err(reason) => return notice(reason),
        }
        None
    }

    fn show(&mut self, title: &str, diagnostics: Vec<Diagnostic>) {
        self.dialog = Some(Dialog::outcome(Outcome {
            title: title.to_owned(),
            diagnostics,
            ..Outcome::default()
        }));
    }

    /// Leaves a search with the cursor on what was found, or else undoes the last jump.
    fn go_back(&mut self) {
        let mut key = self.listing().selected().map(|node| node.key);
        if self.filter.is_active() {
            self.filter.clear();
        } else {
            key = self.jumps.pop();
        }
        if let Some(key) = key {
            self.tree.select(key);
        }
    }

    fn switch_order(&mut self) {
        let key = self.listing().selected().map(|node| node.key);
        self.order = match self.order {
            Order::Module => Order::Dependency,
            Order::Dependency => Order::Module,
        };
        self.filter.clear();
        self.tree = Listing::default();
        self.tree.set(Outline::new(&self.snapshot, self.order));
        if let Some(key) = key {
            self.tree.select(key);
        }
    }

    fn open_source(&mut self) -> Option<Request> {
        if let Err(errors) = &self.snapshot.sources {
            self.show("The configuration cannot be loaded", errors.clone());
            return None;
        }
        let Some(location) = self.source_of(self.listing().selected()?) else {
            return notice("The configuration has no block for this.");
        };
        let (file, line) = (location.file.clone().into(), location.line);
        Some(ShellEffect::Edit { file, line }.into())
    }

    fn choose(&mut self, choice: Choice) -> Option<Request> {
        match choice {
            Choice::Nothing => {}
            Choice::Jump(at) => {
                let from = self.listing().selected().map(|node| node.key);
                self.jumps.extend(from);
                self.select_resource(at);
            }
            Choice::Copy(text) => return Some(ShellEffect::Copy(text).into()),
            Choice::AskBeforeCopying(leaf) => return self.open(Ok(menus::secret_menu(leaf))),
            Choice::Workspace(name) => self.start(Task::Load(name)),
            Choice::AskWhereToMove(from) => {
                let to = from.clone();
                self.dialog = Some(Dialog::Move(Move { from, to }));
            }
            Choice::Edit(edit) => self.start(Task::Preview(edit)),
        }
        None
    }

    /// The dialog has been taken, and is put back unless the key closes it.
    fn handle_in_dialog(&mut self, mut dialog: Dialog, input: Input) -> Option<Request> {
        let action = match dialog {
            Dialog::Move(_) | Dialog::Preview(_) => text_field::action(input),
            _ => input.action(),
        };
        let mut request = None;
        match (&mut dialog, action) {
            (Dialog::WaitingForLock(_), Some(Action::Back | Action::Quit)) => {
                self.start(Task::StopWaiting);
                return None;
            }
            (Dialog::Writing, _) => request = notice("Wait until the state is written."),
            (Dialog::Locked { .. }, Some(Action::Enter)) => {
                self.start(Task::StoreWhenFree);
                return None;
            }
            (Dialog::Outcome { asked, .. }, Some(Action::Back | Action::Enter | Action::Quit)) => {
                self.dialog = asked.take().map(Dialog::Move);
                return None;
            }
            (_, Some(Action::Back | Action::Quit)) => {
                self.task = Some(Task::Cancel);
                return None;
            }
            (Dialog::Picker(_), Some(Action::Enter)) => {
                let Dialog::Picker(picker) = dialog else {
                    return None;
                };
                return self.choose(picker.into_choice()?);
            }
            (Dialog::Picker(picker), Some(action)) => picker.move_cursor(action),
            (Dialog::Move(Move { from, to }), Some(Action::Enter)) => {
                let (from, to) = (from.clone(), to.trim().to_owned());
                self.start(Task::Preview(Edit::Move { from, to }));
                return None;
            }
            (Dialog::Move(Move { to, .. }), _) => text_field::edit(to, input),
            (Dialog::Preview(preview), Some(Action::Enter)) => {
                if preview.typed.trim() == preview.expected_answer() {
                    self.start(Task::Store);
                    return None;
                }
                preview.typed.clear();
                request = notice(format!("Type {} to store it.", preview.expected_answer()));
            }
            (Dialog::Preview(preview), _) => {
                text_field::edit(&mut preview.typed, input);
                preview.body.scroll(action);
            }
            (Dialog::Outcome { body, .. } | Dialog::Locked { body, .. }, _) => body.scroll(action),
            _ => {}
        }
        self.dialog = Some(dialog);
        request
    }

    pub(super) fn key_hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        if self.filter.is_active() {
            hints.push(Hint::footer(Action::Back, "end the search"));
        } else if !self.jumps.is_empty() {
            hints.push(Hint::footer(Action::Back, "jump back"));
        }
        if self.snapshot.has_edit_to_undo {
            hints.push(Hint::footer(Action::Undo, "undo"));
        }
        let other_order = match self.order {
            Order::Module => "by dependency",
            Order::Dependency => "by module",
        };
        hints.extend([
            Hint::footer(Action::Filter, "search"),
            Hint::footer(Action::Fix, "move, remove, taint"),
            Hint::footer(Action::Refresh, "refresh"),
            Hint::footer(Action::Links, "links"),
            Hint::footer(Action::CopyValue, "copy a value"),
            Hint::footer(Action::Edit, "source"),
            Hint::footer(Action::Workspace, "workspace"),
            Hint::help(Action::Replan, "read the state again"),
            Hint::help(Action::Notices, "warnings"),
            Hint::footer(Action::Tree, other_order),
            Hint::footer(Action::Copy, "copy the address"),
        ]);
        let shared = self
            .listing()
            .view
            .hints([Hint::footer(Action::Quit, "quit")]);
        hints.extend(
            shared
                .into_iter()
                .filter(|hint| hint.action != Action::Filter),
        );
        hints
    }
}
