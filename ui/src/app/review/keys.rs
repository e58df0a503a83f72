//! What each key does on the review screen.

use crossterm::event::MouseEvent;
use ratatui::layout::Position;

use super::dialog::{Dialog, PLAN_FILE};
use super::list::List;
use super::{Pane, ReviewScreen};
use crate::app::tree::Direction;
use crate::app::{Action, Decision, Request, ShellEffect};
use crate::document::Location;
use crate::render;
use crate::review::EntryId;
use crate::review::diff::Detail;
use crate::review::outline::Kind;
use crate::review::trees::Order;

fn notice(text: &str) -> Option<Request> {
    Some(ShellEffect::Notice(text.to_owned()).into())
}

impl ReviewScreen {
    pub(super) fn act(&mut self, action: Action) -> Option<Request> {
        match action {
            Action::Up
            | Action::Down
            | Action::Top
            | Action::Bottom
            | Action::PageUp
            | Action::PageDown
            | Action::HalfPageUp
            | Action::HalfPageDown => self.move_cursor(action),
            Action::DetailUp => self.detail.list(self.tab).scroll_by(-2),
            Action::DetailDown => self.detail.list(self.tab).scroll_by(2),
            Action::Fold | Action::Unfold => self.fold(action),
            Action::Enter => self.enter(),
            Action::Back => self.back(),
            Action::NextPane => self.next_pane(1),
            Action::PreviousPane => self.next_pane(Pane::ALL.len() - 1),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::NextUnopened => return self.step_unopened(Direction::Forward),
            Action::PreviousUnopened => return self.step_unopened(Direction::Backward),
            Action::Filter => {
                self.focus_on(Pane::Tree);
                self.filter.text.start_typing();
            }
            Action::NextMatch => return self.step_match(Direction::Forward),
            Action::PreviousMatch => return self.step_match(Direction::Backward),
            Action::FilterAction => {
                self.filter.next_effect(&self.review);
                self.apply_filter();
            }
            Action::Why => self.focus_on(if self.focus == Pane::Why {
                Pane::Tree
            } else {
                Pane::Why
            }),
            Action::Ask | Action::Skip | Action::Only | Action::Fix | Action::Undo
                if self.review.is_estate() =>
            {
                return notice(&self.needs_root_alone(action));
            }
            Action::Ask => return self.open_prompt(),
            Action::Tree => self.next_order(),
            Action::LessContext => self.set_diff_detail(self.diff_detail.less()),
            Action::MoreContext => self.set_diff_detail(self.diff_detail.more()),
            Action::Reveal => return self.reveal(),
            Action::SelectRange => self.tree_mut().view.toggle_range(),
            Action::Edit => return self.edit(),
            Action::Copy => return self.copy(),
            Action::Notices if self.review.notices.is_empty() => {
                return notice("This plan has no notices.");
            }
            Action::Notices => self.dialog = Some(Dialog::Notices(List::default())),
            Action::Approve => return self.open_approval(),
            Action::Skip | Action::Only | Action::Write | Action::Replan | Action::Refresh
                if !self.session.can_replan =>
            {
                return notice("This plan is open for reading only.");
            }
            Action::Fix | Action::Undo if !self.session.can_replan => {
                return notice("This plan is open for reading only. Fixes need `plan` or `apply`.");
            }
            Action::Fix => return self.open_fix_menu(),
            Action::Undo => return self.undo_fix(),
            Action::Skip => return self.skip_or_undo(),
            Action::Only => return self.keep_only(),
            Action::Write => {
                self.dialog = Some(Dialog::Write {
                    path: PLAN_FILE.to_owned(),
                    overwrites: false,
                })
            }
            Action::Replan | Action::Refresh => {
                return Some(
                    Decision::Replan {
                        refresh: action == Action::Refresh,
                    }
                    .into(),
                );
            }
            Action::Quit | Action::Interrupt => return Some(Decision::Quit.into()),
            _ => {}
        }
        None
    }

    pub(super) fn click(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        let Some(pane) = Pane::ALL
            .into_iter()
            .find(|pane| self.areas[*pane as usize].contains(position))
        else {
            return;
        };
        self.focus_on(pane);
        if pane == Pane::Tree {
            self.tree_mut().view.click(position);
        } else {
            let line = mouse.row - self.areas[pane as usize].y;
            self.detail.list(pane).click(line.into());
        }
    }

    fn focus_on(&mut self, pane: Pane) {
        self.focus = pane;
        self.tab = if pane == Pane::Tree { Pane::Diff } else { pane };
    }

    fn next_pane(&mut self, step: usize) {
        let mut pane = self.focus;
        loop {
            pane = Pane::ALL[(pane as usize + step) % Pane::ALL.len()];
            if pane == Pane::Tree || !self.detail.list(pane).is_empty() {
                return self.focus_on(pane);
            }
        }
    }

    fn move_cursor(&mut self, movement: Action) {
        if self.focus == Pane::Tree {
            self.tree_mut().view.act(movement);
            return;
        }
        let page = self.areas[self.focus as usize].height.max(2) as isize;
        let lines = match movement {
            Action::Up => -1,
            Action::Down => 1,
            Action::Top => isize::MIN / 2,
            Action::Bottom => isize::MAX / 2,
            Action::PageUp => 1 - page,
            Action::PageDown => page - 1,
            Action::HalfPageUp => -page / 2,
            Action::HalfPageDown => page / 2,
            _ => return,
        };
        self.detail.list(self.focus).move_by(lines);
    }

    /// In a side pane, folding a row that is already closed goes back to the tree.
    fn fold(&mut self, action: Action) {
        if self.focus == Pane::Tree {
            self.tree_mut().view.act(action);
            return;
        }
        let should_open = action == Action::Unfold;
        if let Some(row) = self.detail.list(self.focus).target().cloned()
            && row.can_fold
        {
            let is_open = row.starts_open != self.detail.toggled.contains(&row.path);
            if is_open != should_open {
                return self.toggle(row.path);
            }
        }
        if !should_open {
            self.focus_on(Pane::Tree);
        }
    }

    fn toggle(&mut self, path: Vec<usize>) {
        if !self.detail.toggled.remove(&path) {
            self.detail.toggled.insert(path);
        }
        self.detail.invalidate();
    }

    fn enter(&mut self) {
        if self.focus == Pane::Tree {
            let tree = self.tree_mut();
            match tree.node() {
                Some(node)
                    if tree.view.can_fold(node)
                        && tree.outline.entry(node).is_none()
                        && !tree.view.is_open(node) =>
                {
                    tree.view.open(vec![node])
                }
                _ => self.focus_on(Pane::Diff),
            }
            return;
        }
        let Some(target) = self.detail.list(self.focus).target().cloned() else {
            return;
        };
        match target.entry {
            Some(id) => self.jump(id),
            None if target.can_fold => self.toggle(target.path),
            None if target.attribute.is_some() => self.focus_on(Pane::Why),
            None => self.detail.list(self.focus).move_by(1),
        }
    }

    fn back(&mut self) {
        if self.zoomed {
            self.zoomed = false;
        } else if self.focus != Pane::Tree {
            self.focus_on(Pane::Tree);
        } else if self.tree().view.has_range() {
            self.tree_mut().view.clear_range();
        } else if let Some(id) = self.jump_history.pop() {
            self.show(id);
        } else {
            self.filter.clear();
            self.apply_filter();
        }
    }

    /// Goes to another change, and remembers the way back.
    pub(super) fn jump(&mut self, id: EntryId) {
        self.jump_history.extend(self.subject());
        self.show(id);
    }

    fn show(&mut self, id: EntryId) {
        if self.tree().outline.node_of[id].is_some_and(|node| !self.tree().view.passes_filter(node))
        {
            self.filter.clear();
            self.apply_filter();
        }
        if let Some(node) = self.tree().node_showing(id) {
            self.tree_mut().view.select(node);
        }
        self.focus_on(Pane::Tree);
    }

    pub(super) fn apply_filter(&mut self) {
        let matches = self.filter.matches(&self.review);
        self.trees[self.order as usize].set_filter(&self.review, matches.as_deref());
    }

    /// Goes to an unopened change that destroys something, or failing that to any.
    pub(super) fn step_unopened(&mut self, direction: Direction) -> Option<Request> {
        let outline = &self.tree().outline;
        let unopened = || {
            self.tree()
                .view
                .nodes_from_cursor(direction)
                .filter_map(|node| outline.entry(node))
                .filter(|id| self.is_unopened(*id))
        };
        let Some(id) = unopened()
            .find(|id| self.review.entries[*id].effect.destroys())
            .or_else(|| unopened().next())
        else {
            return notice("Every change has been opened.");
        };
        self.show(id);
        self.zoomed = false;
        None
    }

    fn step_match(&mut self, direction: Direction) -> Option<Request> {
        match self.tree_mut().view.select_match(direction) {
            Ok(()) => None,
            Err(reason) => notice(reason),
        }
    }

    fn next_order(&mut self) {
        let tree = self.tree();
        let first_below = || {
            tree.outline
                .subtree(tree.node()?)
                .find_map(|node| tree.outline.entry(node))
        };
        let stays_on = self.subject().or_else(first_below);
        let is_on_fold = tree
            .node()
            .is_some_and(|node| tree.outline.entry(node).is_none());
        self.order = Order::ALL[(self.order as usize + 1) % Order::ALL.len()];
        self.apply_filter();
        if let Some(id) = stays_on {
            self.show(id);
            if !is_on_fold && let Some(node) = self.tree().outline.node_of[id] {
                self.tree_mut().view.select(node);
            }
        }
        self.detail.invalidate();
    }

    fn set_diff_detail(&mut self, context: Detail) {
        self.diff_detail = context;
        self.detail.toggled.clear();
        self.detail.invalidate();
    }

    fn reveal(&mut self) -> Option<Request> {
        let diff = &mut self.detail.diff;
        if self.focus != Pane::Diff {
            diff.select(|target| target.secret.is_some());
        }
        let Some(secret) = diff.target().and_then(|target| target.secret) else {
            return notice("There is no secret under the cursor.");
        };
        self.focus_on(Pane::Diff);
        self.detail.reveal = match self.detail.reveal {
            Some(_) => None,
            None => Some(secret),
        };
        self.detail.invalidate();
        None
    }

    /// The place of the cause of a change's row in the tree, or of the one cause of a fold.
    fn cause_under_cursor(&self) -> Option<Location> {
        let tree = self.tree();
        let node = tree.node().filter(|_| self.focus == Pane::Tree)?;
        if !matches!(
            tree.outline.nodes[node].kind,
            Kind::Entry(_) | Kind::Fold { .. }
        ) {
            return None;
        }
        let members = tree.outline.members(node);
        let mut places = members.iter().map(|id| self.review.cause_location(*id));
        let first = places.next()??;
        places.all(|it| it == Some(first)).then(|| first.clone())
    }

    fn edit(&mut self) -> Option<Request> {
        let pointed = match self.focus {
            Pane::Tree if self.subject().is_some() => None,
            Pane::Diff if self.detail.attribute.is_some() => self.detail.why.target(),
            pane => self.detail.list(pane).target(),
        };
        let (location, entry) = pointed.map_or((None, None), |target| {
            (target.location.clone(), target.entry)
        });
        let declared = || self.review.location(entry.or(self.subject())?).cloned();
        match self.cause_under_cursor().or(location).or_else(declared) {
            Some(location) => Some(
                ShellEffect::Edit {
                    file: location.file.into(),
                    line: location.line,
                }
                .into(),
            ),
            None => notice("No source line is known for this."),
        }
    }

    /// From the tree, addresses. From the other panes, the diff with its causes.
    fn copy(&self) -> Option<Request> {
        let review = &self.review;
        let text = match self.subject() {
            Some(id) if self.focus != Pane::Tree => render::why::text(review, id, None, false),
            _ => {
                let changes = self.tree().selected_changes().into_iter();
                let addresses: Vec<_> = changes
                    .map(|id| crate::text::escape(review.address(id)))
                    .collect();
                addresses.join("\n")
            }
        };
        if text.is_empty() {
            notice("There is nothing here to copy.")
        } else {
            Some(ShellEffect::Copy(text).into())
        }
    }

    fn open_approval(&mut self) -> Option<Request> {
        if !self.session.can_apply {
            return notice("This command only shows the plan. `planwalk apply` can carry it out.");
        }
        if self.review.is_errored() {
            return notice("A plan that failed cannot be applied.");
        }
        if self.review.is_denied() && self.review.is_estate() {
            return notice(
                "The plan is denied. Edit and re-plan, or leave its root out with -root.",
            );
        }
        if self.review.is_denied() {
            return notice("The plan is denied. Skip what is denied, or edit and re-plan.");
        }
        self.dialog = Some(Dialog::Approval(Default::default()));
        None
    }
}
