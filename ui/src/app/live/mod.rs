//! The planning, applying and result screens, which show a [`RunProgress`] as it changes.

mod apply_panes;
mod applying;
mod differences;
mod diffs;
mod failure;
mod keys;
mod overview;
mod plan_panes;
mod planning;
mod result;
mod reviewed_changes;
mod roots;
mod row_key;
mod timeline;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use rustc_hash::FxHashSet;

use self::row_key::RowKey;
use super::labels::{self, Label};
use super::legend::{self, Mark};
use super::panels::Panel;
use super::tree::TreeView;
use super::tree_with_detail::{Row, TreeWithDetail};
use super::{Action, Header, Hint, Input, Request, Screen, ScreenContext, Theme, themed};
use crate::address::{self, Address};
use crate::progress::{ApplyProgress, RunProgress, StepId};
use crate::role::Role;
pub(super) use differences::differences;
pub(super) use reviewed_changes::ReviewedChanges;

/// What the user can do to the run on screen. Another tool's run allows neither.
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

/// What the tree lists.
#[derive(Clone, Copy)]
enum Content<'a> {
    Declarations,
    ChangesFound,
    RunningSteps(&'a ApplyProgress),
    AllSteps(&'a ApplyProgress),
    Outcomes,
    /// Those of a plan that failed.
    Errors,
}

/// A graph that is on show as a tree, by its size. Its shape does not change from frame to frame.
#[derive(Clone, Copy, PartialEq)]
enum ListedGraph {
    Declarations(usize),
    Steps(usize),
    /// The trees of an estate change with the news of its roots, which this counts.
    Roots(usize),
}

/// The lines of the diff that was opened last, kept because making them can be slow.
struct CachedDiff {
    key: RowKey,
    width: usize,
    lines: Vec<Line<'static>>,
}

/// What the user has done to the screen of one phase.
pub struct Live {
    capabilities: Capabilities,
    view: TreeWithDetail<RowKey>,
    /// Set by the `tree` key. It shows the changes found while planning, and later every step.
    shows_alternative: bool,
    listed_graph: Option<ListedGraph>,
    shows_diff: bool,
    diff: Option<CachedDiff>,
    /// The review of the plan that is applied, if one was shown.
    pub(super) reviewed: Option<ReviewedChanges>,
}

impl Live {
    pub fn new(capabilities: Capabilities) -> Self {
        Self {
            capabilities,
            view: TreeWithDetail::default(),
            shows_alternative: false,
            listed_graph: None,
            shows_diff: false,
            diff: None,
            reviewed: None,
        }
    }

    pub fn screen<'a>(&'a mut self, run: &'a RunProgress) -> impl Screen + 'a {
        LiveScreen { live: self, run }
    }

    /// Drops the rows, with their folds and cursor. The next frame lists them again.
    pub(super) fn forget_tree(&mut self) {
        self.view.tree = TreeView::default();
        self.view.was_moved = false;
        self.listed_graph = None;
    }
}

struct LiveScreen<'a> {
    live: &'a mut Live,
    run: &'a RunProgress,
}

impl<'a> LiveScreen<'a> {
    fn key(&self) -> Option<RowKey> {
        self.live.view.tree.selected_key()
    }

    fn content(&self) -> Content<'a> {
        let run = self.run;
        let is_alternative = self.live.shows_alternative;
        match (Phase::of(run), &run.apply) {
            (_, Some(apply)) if is_alternative => Content::AllSteps(apply),
            // Another tool's log has no graph, so there is only what it found.
            (Phase::Planning, _)
                if is_alternative || (run.walk.nodes.is_empty() && !run.is_estate()) =>
            {
                Content::ChangesFound
            }
            (Phase::Planning, _) => Content::Declarations,
            (Phase::Applying(apply), _) => Content::RunningSteps(apply),
            (Phase::Result, None) => Content::Errors,
            (Phase::Result, _) => Content::Outcomes,
        }
    }

    fn update_nodes(&mut self, height: usize) {
        let run = self.run;
        let content = self.content();
        let graph = match content {
            Content::Declarations | Content::AllSteps(_) if run.is_estate() => {
                Some(ListedGraph::Roots(run.root_events))
            }
            Content::Declarations => Some(ListedGraph::Declarations(run.walk.nodes.len())),
            Content::AllSteps(apply) => Some(ListedGraph::Steps(apply.steps.len())),
            _ => None,
        };
        if graph.is_some() && graph == self.live.listed_graph {
            return;
        }
        self.live.listed_graph = graph;
        let nodes = match content {
            Content::Declarations if run.is_estate() => roots::declaration_nodes(run),
            Content::RunningSteps(apply) if run.is_estate() => roots::running_nodes(run, apply),
            Content::AllSteps(apply) if run.is_estate() => roots::step_nodes(run, apply),
            Content::Declarations => planning::declaration_nodes(&run.walk),
            Content::ChangesFound => planning::found_nodes(&run.walk),
            Content::RunningSteps(apply) => applying::running_nodes(run, apply, height),
            Content::AllSteps(apply) => applying::step_nodes(apply),
            Content::Outcomes => result::nodes(run, height),
            Content::Errors => failure::nodes(run),
        };
        self.live.view.set_nodes(nodes, &|key| key.search_text(run));
    }

    /// Until the user moves the cursor, it stays on the first row, or in a graph on the first that
    /// is running. Under a filter, it stays among the matches.
    fn follow_run(&mut self) {
        let is_graph = self.live.listed_graph.is_some();
        let view = &mut self.live.view;
        if view.was_moved {
            return;
        }
        let tree = &view.tree;
        let is_wanted = |node: &usize| {
            (!tree.is_filtered() || tree.is_match(*node))
                && (!is_graph || tree.nodes()[*node].key.is_running(self.run))
        };
        if let Some(node) = tree.rows().iter().copied().find(is_wanted) {
            view.tree.select(node);
        }
    }

    fn draw_tree(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let (run, theme) = (self.run, context.theme);
        let mut title = Line::from(match self.content() {
            Content::Declarations if run.is_estate() => "Roots, in the order of their links".into(),
            Content::RunningSteps(_) if run.is_estate() => {
                let (applied, all) = roots::progress(run);
                format!("Roots: {applied} of {all} applied")
            }
            Content::Declarations => "Resources, each under what it depends on".to_owned(),
            Content::ChangesFound => "Changes found so far".to_owned(),
            Content::RunningSteps(apply) => applying::title(apply),
            Content::AllSteps(_) => "Every step, under what it waits for".to_owned(),
            Content::Outcomes => "Outcome".to_owned(),
            Content::Errors => "Errors".to_owned(),
        });
        let longest_path = match Phase::of(run) {
            Phase::Applying(apply) if run.stop.is_none() => apply.longest_path(run.now),
            _ => FxHashSet::default(),
        };
        if !longest_path.is_empty() {
            title.push_span(theme.span(Role::Dim, " · * longest path"));
        }
        let can_adopt = self.live.capabilities.replan && !run.is_estate();
        let adopt_key = can_adopt.then(|| context.keymap.label(Action::Fix));
        let label = |row: Row<RowKey>| {
            let key = adopt_key
                .as_ref()
                .filter(|_| row.key.failed_create(run).is_some());
            let mut label = label(run, row, &longest_path, theme);
            // The heading above the row names its root.
            if let Some((address, _)) = &mut label.address
                && run.is_estate()
                && row
                    .parent
                    .is_some_and(|parent| !matches!(parent, RowKey::Group(_)))
            {
                *address = Address::new(address::local(address.as_str()));
            }
            if let Some(key) = key {
                label.aside = format!("exists? {key} adopts");
            }
            label
        };
        let address = |key: RowKey| Some(key.address(run)?.as_str());
        (self.live.view).draw_tree(frame, area, title, theme, &label, &address);
    }

    fn panels(&mut self, width: usize, context: &ScreenContext) -> Vec<Panel> {
        let run = self.run;
        let theme = context.theme;
        let key = self.key();
        if self.live.shows_diff
            && let Some(diff) = self.diff(width, theme)
        {
            return vec![diff];
        }
        let phase = Phase::of(run);
        let mut panels = match (key, phase) {
            (Some(RowKey::Diagnostic(index)), _) => vec![failure::detail(run, index, theme)],
            (Some(RowKey::Root(root)), Phase::Planning)
                if !run.roots()[root].is_busy() || run.roots()[root].lock_wait.is_some() =>
            {
                let mut panels = vec![roots::panel(run, root, theme)];
                panels.extend(planning::panels(run, width, theme));
                panels
            }
            (_, Phase::Planning) => planning::panels(run, width, theme),
            _ => Vec::new(),
        };
        if matches!(phase, Phase::Result) && self.live.capabilities.replan {
            panels.extend(result::next(run, context));
        }
        panels
    }

    fn diff(&mut self, width: usize, theme: &Theme) -> Option<Panel> {
        let key = self.key()?;
        let (address, document) = key.diffed_change(self.run)?;
        let reviewed = self.live.reviewed.as_ref();
        let cache = &mut self.live.diff;
        cache.take_if(|diff| diff.key != key || diff.width != width);
        let diff = cache.get_or_insert_with(|| CachedDiff {
            key,
            width,
            lines: themed::lines(
                &diffs::rows(document, key.change(self.run), reviewed),
                width,
                theme,
            ),
        });
        Some(Panel::new("Diff", address.as_str(), diff.lines.clone()))
    }
}

impl Screen for LiveScreen<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        match Phase::of(self.run) {
            Phase::Planning => planning::header(self.run, context),
            Phase::Applying(apply) => applying::header(self.run, apply, context),
            Phase::Result => result::header(self.run, context),
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        match &self.run.apply {
            Some(apply) => self.draw_apply(frame, area, apply, context),
            None => self.draw_plan(frame, area, context),
        }
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        keys::input(self, input, context)
    }

    fn hints(&self) -> Vec<Hint> {
        keys::hints(self)
    }

    fn legend(&self) -> Vec<Mark> {
        match self.content() {
            Content::Declarations | Content::ChangesFound => legend::planning(),
            Content::Errors => legend::failed_plan(),
            _ => legend::applying(),
        }
    }

    fn is_typing(&self) -> bool {
        self.live.view.filter.is_typing()
    }
}

fn label(
    run: &RunProgress,
    row: Row<RowKey>,
    longest_path: &FxHashSet<StepId>,
    theme: &Theme,
) -> Label {
    match (row.key, Phase::of(run), &run.apply) {
        (RowKey::Root(root), ..) => roots::label(run, root, row.width, theme),
        (_, Phase::Result, None) => failure::label(run, row, theme),
        (RowKey::Diagnostic(index), ..) => labels::diagnostic_label(&run.diagnostics[index], theme),
        (RowKey::Step(_), _, Some(apply)) | (_, Phase::Applying(apply), _) => {
            applying::label(run, apply, row, longest_path, theme)
        }
        (_, Phase::Planning, _) => planning::label(run, row.key, theme),
        _ => result::label(run, row, theme),
    }
}
