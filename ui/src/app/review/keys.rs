//! What each key does on the review screen.

use crossterm::event::MouseEvent;
use ratatui::layout::Position;

use super::choice::Keep;
use super::dialog::{Dialog, PLAN_FILE};
use super::list::List;
use super::{Pane, ReviewScreen};
use crate::app::{Action, Decision, Effect, Hint, Request};
use crate::render;
use crate::review::EntryId;
use crate::review::diff::Detail;
use crate::review::outline::Kind;
use crate::review::trees::Order;

fn notice(text: &str) -> Option<Request> {
    Some(Effect::Notice(text.to_owned()).into())
}

impl ReviewScreen {
    pub(super) fn act(&mut self, action: Action) -> Option<Request> {
        let page = self.areas[self.focus as usize].height.max(2) as isize;
        match action {
            Action::Up => self.move_by(-1),
            Action::Down => self.move_by(1),
            Action::Top => self.move_by(isize::MIN / 2),
            Action::Bottom => self.move_by(isize::MAX / 2),
            Action::PageUp => self.move_by(1 - page),
            Action::PageDown => self.move_by(page - 1),
            Action::HalfPageUp => self.move_by(-page / 2),
            Action::HalfPageDown => self.move_by(page / 2),
            Action::DetailUp => self.detail.list(self.tab).scroll_by(-2),
            Action::DetailDown => self.detail.list(self.tab).scroll_by(2),
            Action::Fold => self.fold(false),
            Action::Unfold => self.fold(true),
            Action::Enter => self.enter(),
            Action::Back => self.back(),
            Action::NextPane => self.next_pane(1),
            Action::PreviousPane => self.next_pane(Pane::ALL.len() - 1),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::NextUnopened => return self.step_unopened(true),
            Action::PreviousUnopened => return self.step_unopened(false),
            Action::Filter => {
                self.focus_on(Pane::Tree);
                self.dialog = Some(Dialog::Filter {
                    before: self.filter.text.clone(),
                });
            }
            Action::NextMatch => return self.step_match(true),
            Action::PreviousMatch => return self.step_match(false),
            Action::FilterAction => {
                self.filter.next_action(&self.review);
                self.apply_filter();
            }
            Action::Why => self.focus_on(if self.focus == Pane::Why {
                Pane::Tree
            } else {
                Pane::Why
            }),
            Action::Tree => self.next_order(),
            Action::LessContext | Action::MoreContext => {
                self.change_context(action == Action::MoreContext)
            }
            Action::Reveal => return self.reveal(),
            Action::SelectRange => {
                self.anchor = self.tree().node().filter(|_| self.anchor.is_none())
            }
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
            Action::Skip => return self.choose(Keep::AllBut),
            Action::Only => return self.choose(Keep::Only),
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
        let row = usize::from(mouse.row - self.areas[pane as usize].y);
        self.focus_on(pane);
        if pane != Pane::Tree {
            return self.detail.list(pane).click(row);
        }
        let tree = self.tree_mut();
        match tree.rows.get(tree.offset + row).copied() {
            Some(node) if tree.node() == Some(node) => tree.set_open(node, !tree.is_open(node)),
            Some(node) => tree.go_to(node),
            None => {}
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

    fn move_by(&mut self, rows: isize) {
        match self.focus {
            Pane::Tree => self.tree_mut().move_by(rows),
            pane => self.detail.list(pane).move_by(rows),
        }
    }

    fn fold(&mut self, open: bool) {
        if self.focus != Pane::Tree {
            let target = self
                .detail
                .list(self.focus)
                .target()
                .filter(|target| target.can_fold)
                .cloned();
            match target {
                Some(row)
                    if (row.starts_open != self.detail.toggled.contains(&row.path)) != open =>
                {
                    self.toggle(row.path)
                }
                _ if !open => self.focus_on(Pane::Tree),
                _ => {}
            }
            return;
        }
        let tree = self.tree_mut();
        let Some(node) = tree.node() else { return };
        match (
            tree.has_children(node),
            tree.is_open(node) == open,
            tree.outline.nodes[node].parent,
        ) {
            (true, false, _) => tree.set_open(node, open),
            (true, true, _) if open => tree.move_by(1),
            (_, _, Some(parent)) if !open => tree.go_to(parent),
            _ => {}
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
                    if tree.has_children(node)
                        && tree.outline.entry(node).is_none()
                        && !tree.is_open(node) =>
                {
                    tree.set_open(node, true)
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
        } else if self.anchor.is_some() {
            self.anchor = None;
        } else if let Some(id) = self.trail.pop() {
            self.show(id);
        } else {
            self.filter.clear();
            self.apply_filter();
        }
    }

    /// Goes to another change, and remembers the way back.
    pub(super) fn jump(&mut self, id: EntryId) {
        self.trail.extend(self.subject());
        self.show(id);
    }

    fn show(&mut self, id: EntryId) {
        if self.tree().outline.node_of[id].is_some_and(|node| !self.tree().is_shown(node)) {
            self.filter.clear();
            self.apply_filter();
        }
        if let Some(node) = self.tree().place_of(id) {
            self.tree_mut().go_to(node);
        }
        self.focus_on(Pane::Tree);
    }

    pub(super) fn apply_filter(&mut self) {
        let (review, matches) = (self.review.clone(), self.filter.matches(&self.review));
        self.tree_mut().filter(&review, matches.as_deref());
        self.anchor = None;
    }

    /// The nodes after the cursor, or before it, coming round again at the end.
    fn onward(&self, forward: bool) -> impl Iterator<Item = usize> + use<> {
        let (count, from) = (
            self.tree().outline.nodes.len(),
            self.tree().node().unwrap_or(0),
        );
        (1..=count).map(move |step| if forward { from + step } else { from + count - step } % count)
    }

    pub(super) fn step_unopened(&mut self, forward: bool) -> Option<Request> {
        let outline = &self.tree().outline;
        let unopened = || {
            self.onward(forward)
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

    fn step_match(&mut self, forward: bool) -> Option<Request> {
        let Some(node) = self
            .onward(forward)
            .find(|node| self.tree().is_match(*node))
        else {
            return notice(if self.filter.is_active() {
                "Nothing matches."
            } else {
                "There is no filter."
            });
        };
        self.tree_mut().go_to(node);
        None
    }

    fn next_order(&mut self) {
        let (tree, subject) = (self.tree(), self.subject());
        let first_below = || {
            tree.outline
                .subtree(tree.node()?)
                .find_map(|node| tree.outline.entry(node))
        };
        let stays_on = subject.or_else(first_below);
        let is_on_fold = tree
            .node()
            .is_some_and(|node| tree.outline.entry(node).is_none());
        self.order = Order::ALL[(self.order as usize + 1) % Order::ALL.len()];
        self.apply_filter();
        if let Some(id) = stays_on {
            self.show(id);
            if let Some(node) = self.tree().outline.node_of[id].filter(|_| !is_on_fold) {
                self.tree_mut().go_to(node);
            }
        }
        self.detail.invalidate();
    }

    fn change_context(&mut self, more: bool) {
        self.context = match (self.context, more) {
            (Detail::Least, true) | (Detail::Full, false) => Detail::Normal,
            (_, true) => Detail::Full,
            (_, false) => Detail::Least,
        };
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
        self.detail.reveal = Some(secret).filter(|_| self.detail.reveal.is_none());
        self.detail.invalidate();
        None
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
        match location.or_else(declared) {
            Some(location) => Some(
                Effect::Edit {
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
        let (review, tree) = (&self.review, self.tree());
        let text = match self.subject().filter(|_| self.focus != Pane::Tree) {
            Some(id) => render::why::text(review, id, None, false),
            None => {
                let anchor = self.anchor.map_or(tree.cursor, |anchor| {
                    tree.rows.partition_point(|row| *row < anchor)
                });
                let selection = tree.selection(anchor, tree.cursor).into_iter();
                selection
                    .map(|id| crate::text::escape(review.address(id)))
                    .collect::<Vec<_>>()
                    .join("\n")
            }
        };
        if text.is_empty() {
            notice("There is nothing here to copy.")
        } else {
            Some(Effect::Copy(text).into())
        }
    }

    fn open_approval(&mut self) -> Option<Request> {
        match () {
            _ if !self.session.can_apply => {
                notice("This command only shows the plan. `planwalk apply` can carry it out.")
            }
            _ if self.review.is_errored() => notice("A plan that failed cannot be applied."),
            _ => {
                self.dialog = Some(Dialog::Approval {
                    typed: String::new(),
                    refused: false,
                });
                None
            }
        }
    }

    pub(super) fn pane_hints(&self) -> Vec<Hint> {
        let (session, in_tree) = (&self.session, self.focus == Pane::Tree);
        let tree = self.tree();
        let on_choice = tree.node().is_some_and(|node| {
            matches!(
                tree.outline.nodes[tree.outline.nodes[node].end - 1].kind,
                Kind::Choice(_)
            )
        });
        let has_secret = self.detail.diff.has(|target| target.secret.is_some());
        let can_edit = !self.review.is_foreign();
        let (footer, help) = (Hint::footer, Hint::help);
        let hints = [
            (!in_tree, footer(Action::Back, "back")),
            (
                !in_tree,
                footer(
                    Action::Enter,
                    if self.focus == Pane::Diff {
                        "open"
                    } else {
                        "go there"
                    },
                ),
            ),
            (
                in_tree && self.filter.is_active(),
                footer(Action::Back, "clear filter"),
            ),
            (
                in_tree && self.opened_count < self.review.counts.planned(),
                footer(Action::NextUnopened, "next unopened"),
            ),
            (has_secret, footer(Action::Reveal, "show secret")),
            (self.focus != Pane::Why, footer(Action::Why, "why")),
            (
                in_tree && session.can_replan,
                footer(Action::Skip, if on_choice { "undo choice" } else { "skip" }),
            ),
            (
                self.anchor.is_some() && session.can_replan,
                footer(Action::Only, "keep only"),
            ),
            (in_tree, footer(Action::Tree, "tree")),
            (in_tree, footer(Action::Filter, "filter")),
            (!in_tree, footer(Action::Zoom, "zoom")),
            (can_edit, footer(Action::Edit, "edit")),
            (session.can_replan, footer(Action::Replan, "re-plan")),
            (
                session.can_apply && !self.review.is_errored(),
                footer(Action::Approve, "approve…"),
            ),
            (true, footer(Action::Quit, "quit")),
            (true, help(Action::Down, "down")),
            (true, help(Action::Up, "up")),
            (true, help(Action::Top, "top")),
            (true, help(Action::Bottom, "bottom")),
            (true, help(Action::HalfPageDown, "half a page down")),
            (true, help(Action::HalfPageUp, "half a page up")),
            (true, help(Action::Fold, "fold")),
            (true, help(Action::Unfold, "unfold")),
            (in_tree, help(Action::Enter, "go in")),
            (true, help(Action::NextPane, "next pane")),
            (in_tree, help(Action::Zoom, "zoom the pane")),
            (true, help(Action::DetailDown, "scroll the detail down")),
            (true, help(Action::DetailUp, "scroll the detail up")),
            (true, help(Action::PreviousUnopened, "previous unopened")),
            (true, help(Action::FilterAction, "filter by action")),
            (
                self.filter.is_active(),
                help(Action::NextMatch, "next match"),
            ),
            (
                self.filter.is_active(),
                help(Action::PreviousMatch, "previous match"),
            ),
            (true, help(Action::LessContext, "less context")),
            (true, help(Action::MoreContext, "more context")),
            (in_tree, help(Action::SelectRange, "select a range")),
            (
                self.anchor.is_none() && session.can_replan,
                help(Action::Only, "keep only this"),
            ),
            (
                true,
                help(
                    Action::Copy,
                    if in_tree {
                        "copy addresses"
                    } else {
                        "copy the diff"
                    },
                ),
            ),
            (
                session.can_replan,
                help(Action::Write, "write plan or Markdown"),
            ),
            (
                session.can_replan,
                help(Action::Refresh, "refresh and re-plan"),
            ),
            (
                !self.review.notices.is_empty(),
                help(Action::Notices, "notices"),
            ),
        ];
        hints
            .into_iter()
            .filter_map(|(works, hint)| works.then_some(hint))
            .collect()
    }
}
