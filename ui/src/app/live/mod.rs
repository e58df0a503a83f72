//! The planning, applying and result screens: one list and one detail side, over a [`RunProgress`].

mod applying;
mod keys;
mod planning;
mod result;

use std::collections::HashSet;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::labels::{self, Label, Panel};
use super::listing::Listing;
use super::listing::rows::{Key, Row, Tree};
use super::{Header, Hint, Input, Request, Role, Screen, ScreenContext, Theme, layout};
use crate::progress::{
    Address, ApplyProgress, Change, LazyChange, NodeStatus, RunProgress, StepId, StepStatus,
};
pub(super) use result::differences;

/// What can be done about the run on screen. Nothing can be about another tool's.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub stop: bool,
    pub replan: bool,
}

#[derive(Clone, Copy)]
enum Phase<'a> {
    Planning,
    Applying(&'a ApplyProgress),
    /// The end of an apply, or of a plan that failed.
    Result,
}

impl<'a> Phase<'a> {
    fn of(run: &'a RunProgress) -> Self {
        match &run.apply {
            _ if run.finished.is_some() => Self::Result,
            Some(apply) => Self::Applying(apply),
            None if run.has_no_plan() => Self::Result,
            None => Self::Planning,
        }
    }
}

/// What the user has done to the view of one phase.
pub struct Live {
    capabilities: Capabilities,
    listing: Listing,
    /// `t`: the changes found while planning, and otherwise the whole tree of steps.
    other_view: bool,
    tree: Tree,
    shows_diff: bool,
    diff: Option<(Key, usize, Vec<Line<'static>>)>,
}

impl Live {
    pub fn new(capabilities: Capabilities) -> Self {
        Self {
            capabilities,
            listing: Listing::default(),
            other_view: false,
            tree: Tree::default(),
            shows_diff: false,
            diff: None,
        }
    }

    pub fn screen<'a>(&'a mut self, run: &'a RunProgress) -> impl Screen + 'a {
        Showing { live: self, run }
    }

    /// The graph that was drawn is outdated.
    pub(super) fn forget_tree(&mut self) {
        self.tree = Tree::default();
    }
}

struct Showing<'a> {
    live: &'a mut Live,
    run: &'a RunProgress,
}

impl Showing<'_> {
    fn key(&self) -> Option<Key> {
        self.live.listing.key()
    }

    /// Another tool's log has no outline, so there is only what it found.
    fn lists_found(&self) -> bool {
        self.live.other_view || self.run.walk.nodes.is_empty()
    }

    fn step_tree(&self) -> Option<&ApplyProgress> {
        self.run.apply.as_ref().filter(|_| self.live.other_view)
    }

    fn list_rows(&mut self, height: usize) {
        let (run, lists_found, live) = (self.run, self.lists_found(), &mut *self.live);
        let mut rows = live.listing.rows();
        match (
            Phase::of(run),
            run.apply.as_ref().filter(|_| live.other_view),
        ) {
            (_, Some(apply)) => {
                if live.tree.len() != apply.steps.len() {
                    live.tree = applying::tree(apply);
                }
                rows.tree(&live.tree, Key::Step, |_| true);
            }
            (Phase::Planning, _) if lists_found => planning::found_rows(&run.walk, &mut rows),
            (Phase::Planning, _) => {
                if live.tree.len() != run.walk.nodes.len() {
                    live.tree = planning::tree(&run.walk);
                }
                rows.tree(&live.tree, Key::Node, |_| true);
            }
            (Phase::Applying(apply), _) => applying::rows(run, apply, height, &mut rows),
            (Phase::Result, _) => result::rows(run, &mut rows),
        }
        let rows = live
            .listing
            .filtered(rows, |key| Some(address(run, key)?.as_str()));
        let is_tree = live.other_view || run.apply.is_none();
        live.listing.list.set_rows(rows, |rows| match is_tree {
            true => rows.iter().position(|row| is_busy(run, row.key)),
            false => Some(0),
        });
    }

    fn title(&self, theme: &Theme) -> Line<'static> {
        let title = match Phase::of(self.run) {
            _ if self.step_tree().is_some() => "Every step, under what it waits for".to_owned(),
            Phase::Planning if self.lists_found() => "Found so far".to_owned(),
            Phase::Planning => "Resources, under what they need".to_owned(),
            Phase::Applying(apply) => applying::title(apply),
            Phase::Result => "Outcome".to_owned(),
        };
        self.live.listing.title(title, theme)
    }

    fn panels(&mut self, width: usize, context: &ScreenContext) -> Vec<Panel> {
        let (run, key, theme) = (self.run, self.key(), context.theme);
        if let Some(diff) = key
            .filter(|_| self.live.shows_diff)
            .and_then(|key| self.diff(key, width, theme))
        {
            return vec![diff];
        }
        let phase = Phase::of(run);
        let mut panels = match (key, phase, &run.apply) {
            (Some(Key::Diagnostic(index)), ..) => {
                vec![Panel::new(
                    "Detail",
                    "Detail",
                    labels::diagnostic_lines(&run.diagnostics[index], theme),
                )]
            }
            (Some(Key::Step(_)), _, Some(apply)) | (_, Phase::Applying(apply), _) => {
                applying::panels(run, apply, key, width, theme)
            }
            (_, Phase::Planning, _) => planning::panels(run, width, theme),
            _ => result::panels(run, key, theme),
        };
        if matches!(phase, Phase::Result) && self.live.capabilities.replan {
            panels.extend(result::next(run, context));
        }
        panels
    }

    fn diff(&mut self, key: Key, width: usize, theme: &Theme) -> Option<Panel> {
        let (address, change) = document(self.run, key)?;
        if self
            .live
            .diff
            .as_ref()
            .is_none_or(|(known, cells, _)| (*known, *cells) != (key, width))
        {
            self.live.diff = Some((
                key,
                width,
                super::review::diff_lines(&change.0(), width, theme),
            ));
        }
        let (_, _, lines) = self.live.diff.as_ref()?;
        Some(Panel::new("Diff", address.as_str(), lines.clone()))
    }
}

impl Screen for Showing<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        match Phase::of(self.run) {
            Phase::Planning => planning::header(self.run, context),
            Phase::Applying(apply) => applying::header(self.run, apply, context),
            Phase::Result => result::header(self.run, context),
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let (run, theme) = (self.run, context.theme);
        let share = if run.apply.is_some() { 57 } else { 50 };
        let [left, right] = self
            .live
            .listing
            .split(area, share, self.live.shows_diff, context);
        self.list_rows(usize::from(left.unwrap_or(area).height.saturating_sub(2)));
        if let Some(left) = left {
            let path = run
                .apply
                .as_ref()
                .filter(|_| run.stop.is_none())
                .map(|apply| apply.longest_path(run.now));
            let path = path.filter(|_| run.finished.is_none()).unwrap_or_default();
            let mut title = self.title(theme);
            if !path.is_empty() {
                title.push_span(theme.span(Role::Dim, " · * longest path"));
            }
            let inner = layout::pane(frame, left, title, true, theme);
            self.live
                .listing
                .list
                .draw(frame, inner, theme, |row| label(run, row, &path, theme));
        }
        if let Some(right) = right {
            let panels = self.panels(usize::from(right.width.saturating_sub(4)), context);
            self.live.listing.detail.draw(
                frame,
                right,
                panels,
                !context.is_wide() || self.live.listing.zoomed,
                theme,
            );
        }
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        keys::input(self, input, context)
    }

    fn hints(&self) -> Vec<Hint> {
        keys::hints(self)
    }

    fn is_typing(&self) -> bool {
        self.live.listing.typing
    }
}

fn label(run: &RunProgress, row: &Row, path: &HashSet<StepId>, theme: &Theme) -> Label {
    match (row.key, Phase::of(run), &run.apply) {
        (Key::Diagnostic(index), ..) => labels::diagnostic_label(&run.diagnostics[index], theme),
        (Key::Step(_), _, Some(apply)) | (_, Phase::Applying(apply), _) => {
            applying::label(run, apply, row, path, theme)
        }
        (_, Phase::Planning, _) => planning::label(run, row, theme),
        _ => result::label(run, row, theme),
    }
}

fn is_busy(run: &RunProgress, key: Key) -> bool {
    match (key, &run.apply) {
        (Key::Node(node), _) => run.walk.status[node] == NodeStatus::Running,
        (Key::Step(step), Some(apply)) => apply.steps[step].status == StepStatus::Running,
        _ => false,
    }
}

fn change(run: &RunProgress, key: Key) -> Option<&Change> {
    let apply = run.apply.as_ref()?;
    match key {
        Key::Step(step) | Key::Slow(step) => apply.change_of(step),
        Key::Change(change) => Some(&apply.changes[change]),
        _ => None,
    }
}

fn address(run: &RunProgress, key: Key) -> Option<&Address> {
    match key {
        Key::Node(node) => Some(&run.walk.nodes[node].label),
        Key::Found(found) => Some(&run.walk.changes[found].address),
        _ => Some(&change(run, key)?.address),
    }
}

/// The change whose diff a row opens. A declaration opens its first.
fn document(run: &RunProgress, key: Key) -> Option<(&Address, &LazyChange)> {
    let found = match key {
        Key::Node(node) => &run.walk.changes[*run.walk.changes_of[node].first()?],
        Key::Found(found) => &run.walk.changes[found],
        _ => return change(run, key).and_then(|it| Some((&it.address, it.document.as_ref()?))),
    };
    Some((&found.address, found.change.as_ref()?))
}
