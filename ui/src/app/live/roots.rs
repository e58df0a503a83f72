//! The roots of an estate as the top of each live tree.

use std::ops::Range;

use ratatui::text::Line;
use rustc_hash::FxHashMap;

use super::applying::loose_errors;
use super::row_key::RowKey;
use crate::app::labels::{self, Label, styled_line};
use crate::app::panels::Panel;
use crate::app::tree::Nodes;
use crate::app::{Theme, layout, themed};
use crate::effect::Effect;
use crate::estate::{Standing, list_roots};
use crate::progress::{
    ApplyProgress, ChangeOutcome, RootProgress, RunProgress, StepResult, StepStatus, short_duration,
};
use crate::render::live::roots::account_of;
use crate::review::{Counts, Styled};
use crate::role::Role;
use crate::text::{escape, width};

fn push_root(nodes: &mut Nodes<RowKey>, root: usize, starts_open: bool) {
    let heading = nodes.push(RowKey::Root(root), 0);
    heading.is_group = true;
    heading.starts_open = starts_open;
}

/// Every root, over its `items` as a tree. An item's parent counts only if it is of the same root.
fn over_trees(
    run: &RunProgress,
    mut parents: Vec<Option<usize>>,
    items: impl Fn(&RootProgress) -> Vec<usize>,
    key: fn(usize) -> RowKey,
) -> Nodes<RowKey> {
    // The roots are numbered after the items.
    let first_root = parents.len();
    parents.resize(first_root + run.roots().len(), None);
    let mut root_of = vec![None; first_root];
    let mut listed = Vec::new();
    for (at, root) in run.roots().iter().enumerate() {
        let own = items(root);
        for item in &own {
            root_of[*item] = Some(at);
        }
        for item in &own {
            let parent = parents[*item].filter(|parent| root_of[*parent] == Some(at));
            parents[*item] = parent.or(Some(first_root + at));
        }
        listed.push(first_root + at);
        listed.extend(own);
    }
    let add = |nodes: &mut Nodes<RowKey>, item: usize, depth| match item.checked_sub(first_root) {
        Some(root) => push_root(nodes, root, true),
        None => _ = nodes.push(key(item), depth),
    };
    Nodes::from_parents(&parents, listed.into_iter(), add)
}

/// A root shows its resources while it is being planned, or if that has failed.
pub(super) fn declaration_nodes(run: &RunProgress) -> Nodes<RowKey> {
    let walk = &run.walk;
    let resources = |root: &RootProgress| {
        if !matches!(root.standing, Standing::Planning | Standing::Failed) {
            return Vec::new();
        }
        let nodes = root.nodes.clone();
        let mut resources: Vec<_> = nodes.filter(|at| walk.nodes[*at].is_resource).collect();
        resources.sort_by_key(|node| &walk.nodes[*node].label);
        resources
    };
    over_trees(run, walk.parents(), resources, RowKey::Declaration)
}

pub(super) fn step_nodes(run: &RunProgress, apply: &ApplyProgress) -> Nodes<RowKey> {
    let steps = |root: &RootProgress| root.steps(apply).collect();
    over_trees(run, apply.parents(), steps, RowKey::Step)
}

/// The roots that need somebody come first, then those at work, and those that are through last.
fn by_urgency(run: &RunProgress) -> Vec<usize> {
    let mut order: Vec<_> = (0..run.roots().len()).collect();
    order.sort_by_key(|at| match run.roots()[*at].standing {
        Standing::Failed | Standing::Locked => 0,
        Standing::Planning | Standing::Applying => 1,
        Standing::Blocked { .. } | Standing::Postponed | Standing::Stopped => 2,
        Standing::Waiting | Standing::Planned => 3,
        Standing::Applied if run.roots()[*at].changes.is_empty() => 5,
        Standing::Applied => 4,
    });
    order
}

/// Lists each root over its errors and the rows that `add` gives it. Other errors come first.
fn over_rows(
    run: &RunProgress,
    starts_open: impl Fn(&RootProgress) -> bool,
    add: impl Fn(&mut Nodes<RowKey>, &RootProgress),
) -> Nodes<RowKey> {
    let names = run.roots().iter().map(|root| root.name.full.as_str());
    let mut errors: FxHashMap<_, _> = names.map(|name| (name, Vec::new())).collect();
    let mut nodes = Nodes::default();
    for error in loose_errors(run) {
        let root = run.diagnostics[error].root.as_deref();
        match root.and_then(|root| errors.get_mut(root)) {
            Some(own) => own.push(error),
            None => _ = nodes.push(RowKey::Diagnostic(error), 0),
        }
    }
    for at in by_urgency(run) {
        let root = &run.roots()[at];
        push_root(&mut nodes, at, starts_open(root));
        for error in &errors[root.name.full.as_str()] {
            nodes.push(RowKey::Diagnostic(*error), 1);
        }
        add(&mut nodes, root);
    }
    nodes
}

/// Each root over its failed and running steps.
pub(super) fn running_nodes(run: &RunProgress, apply: &ApplyProgress) -> Nodes<RowKey> {
    let add = |nodes: &mut Nodes<RowKey>, root: &RootProgress| {
        if !matches!(root.standing, Standing::Applied | Standing::Planned) {
            for step in apply.failed.iter().chain(&apply.running) {
                let work = apply.steps[*step].work;
                if work.is_some_and(|(change, _)| root.changes.contains(&change)) {
                    nodes.push(RowKey::Step(*step), 1);
                }
            }
        }
    };
    over_rows(run, |_| true, add)
}

/// Each root over its changes, the worst first. `height` is the most rows that the tree can show.
pub(super) fn outcome_nodes(
    run: &RunProgress,
    outcomes: &[ChangeOutcome],
    height: usize,
) -> Nodes<RowKey> {
    let all_fit = run.roots().len() + outcomes.len() < height;
    let add = |nodes: &mut Nodes<RowKey>, root: &RootProgress| {
        let mut changes: Vec<_> = root.changes.clone().collect();
        changes.sort_by_key(|id| outcomes[*id]);
        // Such a root starts open, and what it has done would push the others out of sight.
        if !all_fit && root.standing.is_own_trouble() {
            changes.retain(|id| outcomes[*id] != ChangeOutcome::Done);
        }
        for id in changes {
            nodes.push(RowKey::Change(id), 1);
        }
    };
    over_rows(run, |root| all_fit || root.standing.is_own_trouble(), add)
}

/// How many roots are through the current phase, and how many there are.
pub(super) fn progress(run: &RunProgress) -> (usize, usize) {
    let goal = match run.apply {
        Some(_) => Standing::Applied,
        None => Standing::Planned,
    };
    let through = run.roots_that(|standing| *standing == goal);
    (through.len(), run.roots().len())
}

fn found(run: &RunProgress, nodes: Range<usize>) -> Counts {
    let changes = nodes.flat_map(|node| &run.walk.changes_of[node]);
    let effects = changes.map(|at| Effect::of_action(run.walk.changes[*at].action));
    effects.filter(|effect| *effect != Effect::Read).collect()
}

/// The roots that must still be planned, or applied, before this one.
fn awaited<'a>(run: &'a RunProgress, root: &RootProgress) -> Vec<&'a str> {
    let needs = root.needs.iter().filter_map(|need| run.roots().get(*need));
    let is_pending = |need: &&RootProgress| match need.standing {
        Standing::Planned => run.apply.is_some(),
        Standing::Waiting | Standing::Planning | Standing::Applying => true,
        _ => false,
    };
    let pending = needs.filter(is_pending);
    pending.map(|need| need.name.full.as_str()).collect()
}

fn is_waiting(run: &RunProgress, root: &RootProgress) -> bool {
    root.standing == Standing::Waiting
        || (root.standing == Standing::Planned && run.apply.is_some())
}

/// What is said of a root at the end of its row.
fn note(run: &RunProgress, root: &RootProgress) -> Styled {
    if root.lock_wait.is_some() {
        return Styled::new(Role::Warning, "waiting for the lock");
    }
    if root.standing.reason().is_some() {
        return Styled::new(root.standing.role(), root.label());
    }
    let Some(apply) = &run.apply else {
        return found(run, root.nodes.clone()).compact();
    };
    if root.is_busy() {
        let is_done =
            |step: &usize| apply.steps[*step].status == StepStatus::Ended(StepResult::Done);
        let done = root.steps(apply).filter(is_done).count();
        return Styled::plain(format!("{done}/{}", root.steps(apply).count()));
    }
    let needed = (root.changes.clone()).filter(|id| apply.why_set_aside(*id).is_none());
    let mut counts: Counts = needed.map(|id| apply.changes[id].effect()).collect();
    counts += root.earlier.counts;
    // Nearly every root reads another, which changes nothing.
    counts.without(Effect::Read, usize::MAX).compact()
}

pub(super) fn label(run: &RunProgress, at: usize, cells: usize, theme: &Theme) -> Label {
    let root = &run.roots()[at];
    let role = root.standing.role();
    let (mark, name_role) = match root.standing {
        _ if is_waiting(run, root) => (theme.span(Role::Dim, "○ "), Role::Text),
        _ if root.is_busy() => (labels::spinner(run.now, theme), Role::Accent),
        Standing::Planned | Standing::Applied => (theme.span(role, "✓ "), Role::Accent),
        Standing::Failed | Standing::Locked => (theme.span(role, "✗ "), role),
        _ => (theme.span(role, "· "), role),
    };
    let note = note(run, root).shortened(cells / 2);
    let room = cells.saturating_sub(width("○  ") + note.width());
    let name = layout::shorten_left(&escape(&root.name.full), room);
    let aside = match (awaited(run, root).first(), root.took(run.now)) {
        (Some(need), _) if is_waiting(run, root) => format!("on {}", escape(need)),
        (_, Some(took)) => short_duration(took),
        _ => String::new(),
    };
    let label = Label {
        start: vec![mark, theme.span(name_role, name)],
        ..Label::default()
    };
    label.aside(aside).right(themed::line(&note, theme))
}

pub(super) fn panel(run: &RunProgress, at: usize, theme: &Theme) -> Panel {
    let root = &run.roots()[at];
    let standing = match &run.finished {
        Some(_) => account_of(run, root),
        None if is_waiting(run, root) => Styled::new(Role::Dim, "waiting"),
        None => Styled::new(root.standing.role(), root.standing.label()),
    };
    let mut lines = vec![themed::line(&standing, theme)];
    let mut say = |text: &str| lines.push(Line::from(escape(text).into_owned()));
    if let Some(holder) = &root.lock_wait {
        say(&format!("Waiting for the state lock: {holder}"));
    }
    if let Some(reason) = root.standing.reason() {
        say(&reason);
    }
    let awaited = awaited(run, root);
    if is_waiting(run, root) && !awaited.is_empty() {
        say(&format!("Waits for {}.", list_roots(&awaited)));
    }
    if let Some(state) = root.result.as_ref().and_then(|it| it.state.as_ref())
        && root.standing == Standing::Applied
    {
        lines.push(styled_line(Role::Dim, escape(state), theme));
    }
    let errors = run.errors();
    for error in errors.filter(|error| error.root.as_ref() == Some(&root.name.full)) {
        lines.extend(labels::diagnostic_lines(error, theme));
    }
    Panel::new("Root", escape(&root.name.full).into_owned(), lines)
}
