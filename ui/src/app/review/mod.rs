//! The review screen, with its approval dialog.

mod approval;
mod approval_sections;
mod ask;
mod asking;
mod change_tree;
mod choice;
mod detail;
mod dialog;
mod estate;
mod filter;
mod fix_dialog;
mod fix_lines;
mod fix_menu;
mod fix_twins;
mod fixing;
mod glance;
mod heights;
mod hints;
mod keys;
mod list;
mod name_field;
mod panes;

mod rows;

use std::sync::Arc;
use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::Rect;
use rustc_hash::FxHashSet;

use self::ask::AskPrompt;
use self::change_tree::{ChangeTree, IfGone};
use self::detail::DetailPanes;
use self::dialog::Dialog;
use self::filter::ChangeFilter;
pub(super) use self::fix_dialog::FixDialog;
use self::fix_menu::Offers;
pub(super) use self::fix_menu::draw_offer;
pub use self::fixing::LastFix;
use self::glance::Glance;
pub(super) use self::name_field::NameField;
use super::legend::{self, Mark};
use super::tree::Filter;
use super::{Action, Header, Hint, Input, Refused, Request, Screen, ScreenContext, themed};
use crate::role::Role;

use crate::review::outline::Kind;
use crate::review::trees::{self, Order, Scope};
use crate::review::{EntryId, Review, Styled, diff};

/// What the command says about the plan under review. The default suits a plan that is only being read.
#[derive(Clone, Debug, Default)]
pub struct ReviewSession {
    /// The working directory's name.
    pub name: String,
    pub workspace: String,
    /// What must be typed to approve, if the project file protects the workspace.
    pub protected_name: Option<String>,
    pub can_apply: bool,
    pub can_replan: bool,
    /// How long the apply should take, as in `about 3m`.
    pub estimate: Option<String>,
    /// When the objects were last read, if this plan reuses an earlier refresh.
    pub refreshed_at: Option<Instant>,
    /// The choices that this plan was made with.
    pub skipped: Vec<String>,
    pub kept: Vec<String>,
    /// Present if there is a fix to undo.
    pub last_fix: Option<LastFix>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pane {
    Tree,
    Diff,
    Why,
    Affects,
}

impl Pane {
    const ALL: [Self; 4] = [Self::Tree, Self::Diff, Self::Why, Self::Affects];
}

pub struct ReviewScreen {
    review: Arc<Review>,
    session: ReviewSession,
    planned_at: Instant,
    offers: Offers,
    /// One for each [`Order`], all built at once so that switching takes no time.
    trees: [ChangeTree; 4],
    order: Order,
    filter: ChangeFilter,
    /// For each entry, whether its diff has been on screen.
    opened: Vec<bool>,
    opened_count: usize,
    detail: DetailPanes,
    glance: Glance,
    diff_detail: diff::Detail,
    focus: Pane,
    /// The detail pane on show where there is room for only one.
    tab: Pane,
    zoomed: bool,

    /// The changes that the cursor has jumped away from, for going back.
    jump_history: Vec<EntryId>,
    ask: AskPrompt,
    dialog: Option<Dialog>,
    previews_requested: u64,
    /// Where each [`Pane`] was last drawn.
    areas: [Rect; 4],
}

impl ReviewScreen {
    pub fn new(review: Arc<Review>, session: ReviewSession) -> Self {
        let trees = Order::ALL.map(|order| {
            let mut outline = trees::build(&review, order, Scope::Everything);
            outline.add_deferred(&review);
            outline.add_left_out(&review);
            outline.add_choices(Styled::new(Role::Warning, "Skipped"), &session.skipped);
            outline.add_choices(Styled::new(Role::Warning, "Chosen to keep"), &session.kept);
            ChangeTree::new(outline)
        });
        let mut filter = ChangeFilter::default();
        filter.index(&review);
        Self {
            offers: Offers::of(&review),
            order: Order::best_for(&review),
            opened: vec![false; review.entries.len()],
            review,
            session,
            planned_at: Instant::now(),
            trees,
            filter,
            opened_count: 0,
            detail: DetailPanes::default(),
            glance: Glance::default(),
            diff_detail: diff::Detail::Normal,
            focus: Pane::Tree,
            tab: Pane::Diff,
            zoomed: false,

            jump_history: Vec::new(),
            ask: AskPrompt::default(),
            dialog: None,
            previews_requested: 0,
            areas: Default::default(),
        }
    }

    /// Shows a new plan with the same cursor, folds and filter. Changes that differ are unopened again.
    pub fn replace_plan(&mut self, review: Arc<Review>, session: ReviewSession) {
        let mut old = std::mem::replace(self, Self::new(review, session));
        let revision =
            |review: &Review, id: EntryId| (review.identity(id), review.entries[id].fingerprint);
        let opened = old.review.planned().filter(|id| old.opened[*id]);
        let opened: FxHashSet<_> = opened.map(|id| revision(&old.review, id)).collect();
        for id in self
            .review
            .own_changes()
            .filter(|id| opened.contains(&revision(&self.review, *id)))
        {
            self.opened[id] = true;
            self.opened_count += 1;
        }
        let known = old.review.planned().map(|id| revision(&old.review, id));
        let known: FxHashSet<_> = known.collect();
        let is_fresh = |id: &EntryId| !known.contains(&revision(&self.review, *id));
        let fresh = self.review.own_changes().filter(is_fresh).collect();
        // Somebody who skips one change after another is working down the list.
        let if_gone = if self.session.skipped.len() > old.session.skipped.len() {
            IfGone::Neighbour
        } else {
            IfGone::FirstOf(&fresh)
        };
        for (tree, old_tree) in self.trees.iter_mut().zip(old.trees) {
            tree.inherit(old_tree, if_gone);
        }
        old.filter.index(&self.review);
        self.order = old.order;
        self.diff_detail = old.diff_detail;
        self.filter = old.filter;
        self.focus = old.focus;
        self.tab = old.tab;
        self.zoomed = old.zoomed;
        self.ask = old.ask.for_next_plan();
        self.previews_requested = old.previews_requested;
        self.apply_filter();
    }

    pub(super) fn review(&self) -> &Arc<Review> {
        &self.review
    }

    pub(super) fn awaits_consent(&self) -> bool {
        matches!(self.dialog, Some(Dialog::Approval { .. } | Dialog::Fix(_)))
    }

    /// Closes any dialog, because its plan is out of date. Says what was being typed for, if anything.
    pub(super) fn close_dialog(&mut self) -> Option<Refused> {
        match self.dialog.take()? {
            Dialog::Approval { .. } => Some(Refused::Approval),
            Dialog::Write { .. } | Dialog::Fix(_) | Dialog::UndoFix(_) => Some(Refused::Writing),
            _ => None,
        }
    }

    fn next_ticket(&mut self) -> u64 {
        self.previews_requested += 1;
        self.previews_requested
    }

    fn tree(&self) -> &ChangeTree {
        &self.trees[self.order as usize]
    }

    fn tree_mut(&mut self) -> &mut ChangeTree {
        &mut self.trees[self.order as usize]
    }

    fn is_unopened(&self, id: EntryId) -> bool {
        !self.opened[id] && self.review.entries[id].is_own_change()
    }

    /// Marks the change under the cursor as opened, or every member of a fold of identical changes.
    fn mark_opened(&mut self) {
        let Some(node) = self.tree().node() else {
            return;
        };
        let outline = &self.tree().outline;
        if matches!(
            outline.nodes[node].kind,
            Kind::Entry(_) | Kind::Fold { identical: true }
        ) {
            for id in outline.members(node) {
                self.opened_count += usize::from(self.is_unopened(id));
                self.opened[id] = true;
            }
        }
    }
}

impl Screen for ReviewScreen {
    fn header(&self, context: &ScreenContext) -> Header {
        let review = &self.review;
        let mut right = if context.is_wide() {
            review.own_counts().worded()
        } else {
            review.own_counts().spaced()
        };
        if right.width() > usize::from(context.width) / 2 {
            right = review.own_counts().compact();
        }
        if right.is_empty() {
            right = Styled::new(
                Role::Dim,
                if review.has_changes() {
                    "only the state changes"
                } else if review.has_unplanned_roots() {
                    ""
                } else if !review.deferred().is_empty() {
                    "nothing to apply yet"
                } else {
                    "no changes"
                },
            );
        }
        if !review.notices.is_empty() {
            right.push(Role::Warning, format!("  ! {}", review.notices.len()));
        }
        let flag = if review.is_errored() {
            "FAILED"
        } else if review.is_denied() {
            "DENIED"
        } else if review.has_unplanned_roots() {
            "INCOMPLETE"
        } else if review.is_partial() {
            "PARTIAL"
        } else {
            ""
        };
        let round = match review.rounds_before() {
            0 => String::new(),
            before => format!("ROUND {} ", before + 1),
        };
        let mut flag = Styled::new(Role::Warning, (round + flag).trim_end());
        if let Some(count) = review.left_out_count() {
            flag.push(Role::Warning, format!(" {count} left out"));
        }
        if !review.deferred().is_empty() {
            let gap = if flag.is_empty() { "" } else { " " };
            flag.push(
                Role::Warning,
                format!("{gap}{} deferred", review.deferred_count()),
            );
        }
        let mut middle = themed::line(&flag, context.theme);
        let age = self
            .session
            .refreshed_at
            .map(|at| context.now.saturating_duration_since(at).as_secs() / 60);
        if let Some(minutes) = age.filter(|minutes| *minutes > 0 && context.is_wide()) {
            middle.push_span(
                context
                    .theme
                    .span(Role::Dim, format!(" refreshed {minutes}m ago")),
            );
        }
        Header {
            badge: "REVIEW".to_owned(),
            role: Role::Accent,
            middle,
            right: themed::line(&right, context.theme),
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        if self.ask.is_open {
            return self.draw_with_prompt(frame, area, context);
        }
        let below = self.draw_offers(frame, area, context);
        self.draw_panes(frame, below, context);
        if let Some(mut dialog) = self.dialog.take() {
            self.draw_dialog(frame, area, &mut dialog, context);
            self.dialog = Some(dialog);
        }
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        if input.action() != Some(Action::Reveal) && self.detail.reveal.take().is_some() {
            self.detail.invalidate();
        }
        if self.ask.is_open {
            return self.ask.input(input);
        }
        if let Some(dialog) = self.dialog.take() {
            return self.dialog_input(dialog, input, context);
        }
        if self.filter.text.is_typing() {
            match self.filter.text.input(input) {
                Some(movement) => _ = self.tree_mut().view.act(movement),
                None => self.apply_filter(),
            }
            return None;
        }
        // Keys can arrive faster than frames, so bring the panes up to date before acting on them.
        self.refresh_detail(context.theme);
        match input {
            Input::Key(_, action) => self.act(action?),
            Input::Mouse(mouse) => {
                self.click(mouse);
                None
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match &self.dialog {
            _ if self.ask.is_open => self.ask.hints(),
            Some(dialog) => dialog.hints(),
            None if self.filter.text.is_typing() => Filter::typing_hints(),
            None => self.pane_hints(),
        }
    }

    fn legend(&self) -> Vec<Mark> {
        legend::review()
    }

    fn is_typing(&self) -> bool {
        self.ask.is_open
            || self.filter.text.is_typing()
            || self.dialog.as_ref().is_some_and(Dialog::is_typing)
    }

    fn takes_paste(&self) -> bool {
        self.ask.is_open
    }

    fn paste(&mut self, text: &str) -> Result<(), &'static str> {
        self.ask.paste(text)
    }
}
