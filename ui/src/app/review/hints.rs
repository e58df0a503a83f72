//! The keys that work on the review screen right now.

use super::{Pane, ReviewScreen};
use crate::app::{Action, Hint};
use crate::review::outline::Kind;

impl ReviewScreen {
    pub(super) fn pane_hints(&self) -> Vec<Hint> {
        let mut hints = self.footer_hints();
        hints.extend(self.help_hints());
        hints
    }

    fn footer_hints(&self) -> Vec<Hint> {
        let in_tree = self.focus == Pane::Tree;
        let can_replan = self.session.can_replan;
        let can_choose = can_replan && !self.review.is_estate();
        let mut hints = Vec::new();
        let mut add = |action, label| hints.push(Hint::footer(action, label));
        // A narrow footer drops its hints from the end, and this one must stay.
        if self.review.is_denied() {
            add(Action::Notices, "why denied");
        }
        if can_replan && !self.offers.all.is_empty() {
            add(Action::Fix, "fixes");
        }
        if self.session.last_fix.is_some() {
            add(Action::Undo, "undo fix");
        }
        if in_tree {
            if self.filter.is_active() {
                add(Action::Back, "clear filter");
            }
            if self.opened_count < self.review.own_counts().planned() {
                add(Action::NextUnopened, "next unopened");
            }
        } else {
            add(Action::Back, "back");
            add(
                Action::Enter,
                if self.focus == Pane::Diff {
                    "open"
                } else {
                    "go there"
                },
            );
        }
        if self.detail.diff.has(|target| target.secret.is_some()) {
            add(Action::Reveal, "show secret");
        }
        if self.focus != Pane::Why {
            add(Action::Why, "why");
        }
        if in_tree && can_choose {
            add(
                Action::Skip,
                if self.is_on_choice() {
                    "undo choice"
                } else {
                    "skip"
                },
            );
        }
        if can_choose && self.tree().view.has_range() {
            add(Action::Only, "keep only");
        }
        if in_tree {
            add(Action::Tree, "tree");
            add(Action::Filter, "filter");
        } else {
            add(Action::Zoom, "zoom");
        }
        if !self.review.is_foreign() {
            add(Action::Edit, "edit");
        }
        if can_replan {
            add(Action::Replan, "re-plan");
        }
        if self.session.can_apply && !self.review.is_errored() && !self.review.is_denied() {
            add(Action::Approve, "approve…");
        }
        add(Action::Quit, "quit");
        hints
    }

    fn help_hints(&self) -> Vec<Hint> {
        let in_tree = self.focus == Pane::Tree;
        let can_replan = self.session.can_replan;
        let can_choose = can_replan && !self.review.is_estate();
        let mut hints = Vec::new();
        let mut add = |action, label| hints.push(Hint::help(action, label));
        add(Action::Fold, "fold");
        add(Action::Unfold, "unfold");
        if in_tree {
            add(Action::Enter, "go to the diff");
        }
        add(Action::NextPane, "next pane");
        if in_tree {
            add(Action::Zoom, "zoom the pane");
        }
        add(Action::DetailDown, "scroll the detail down");
        add(Action::DetailUp, "scroll the detail up");
        add(Action::PreviousUnopened, "previous unopened");
        add(Action::FilterAction, "filter by action");
        if self.filter.is_active() {
            add(Action::NextMatch, "next match");
            add(Action::PreviousMatch, "previous match");
        }
        if can_choose {
            add(Action::Ask, "ask for a planned value");
        }
        add(Action::LessContext, "show less of the diff");
        add(Action::MoreContext, "show more of the diff");
        if in_tree {
            add(Action::SelectRange, "select a range");
        }
        if can_choose && self.offers.all.is_empty() {
            add(Action::Fix, "fixes");
        }
        if can_choose && !self.tree().view.has_range() {
            add(Action::Only, "keep only this");
        }
        add(
            Action::Copy,
            if in_tree {
                "copy addresses"
            } else {
                "copy the diff"
            },
        );
        if can_replan {
            add(Action::Write, "write plan or Markdown");
            add(Action::Refresh, "refresh and re-plan");
        }
        if !self.review.notices.is_empty() && !self.review.is_denied() {
            add(Action::Notices, "notices");
        }
        hints
    }

    /// Whether the cursor is on an earlier choice, or on the heading over such choices.
    fn is_on_choice(&self) -> bool {
        let nodes = &self.tree().outline.nodes;
        (self.tree().node())
            .is_some_and(|node| matches!(nodes[nodes[node].end - 1].kind, Kind::Choice(_)))
    }
}
