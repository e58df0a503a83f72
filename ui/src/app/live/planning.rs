//! The planning screen: the configuration's tree, filling in as the plan walks.

use ratatui::text::Line;

use super::row_key::{Group, RowKey};
use crate::app::labels::{self, Label, styled_line};
use crate::app::panels::Panel;
use crate::app::tree::Nodes;

use crate::address::Address;
use crate::app::{Header, ScreenContext, Theme, abbreviate, layout, themed};
use crate::effect::Effect;
use crate::progress::{NodeStatus, PlanProgress, RunProgress, between, duration};
use crate::review::Counts;
use crate::role::Role;
use crate::text::{escape, plural};

/// More waiting rows than any terminal shows.
const WAITING_LISTED: usize = 100;
/// Room for the calls of the default parallelism.
const WORKING_ROOM: usize = 10;

/// Every resource, under the one that ends its longest chain of dependencies.
pub(super) fn declaration_nodes(walk: &PlanProgress) -> Nodes<RowKey> {
    let mut resources: Vec<_> = walk.resources().collect();
    resources.sort_by_key(|node| &walk.nodes[*node].label);
    Nodes::from_parents(
        &walk.parents(),
        resources.into_iter(),
        |nodes, node, depth| {
            nodes.push(RowKey::Declaration(node), depth);
        },
    )
}

pub(super) fn found_nodes(walk: &PlanProgress) -> Nodes<RowKey> {
    let mut nodes = Nodes::default();
    for change in 0..walk.changes.len() {
        nodes.push(RowKey::Found(change), 0);
    }
    if walk.unchanged > 0 {
        nodes.push(RowKey::Group(Group::Unchanged), 0);
    }
    nodes
}

pub(super) fn header(run: &RunProgress, context: &ScreenContext) -> Header {
    let theme = context.theme;
    let found: Counts = run
        .walk
        .changes
        .iter()
        .map(|found| Effect::of_action(found.action))
        .collect();
    let (total, more) = run.walk.total();
    let ((done, total), unit) = match (run.is_estate(), more) {
        (true, _) => (super::roots::progress(run), " roots"),
        (false, true) => ((run.walk.done(), total), "+"),
        (false, false) => ((run.walk.done(), total), ""),
    };
    let mut middle = labels::bar(done, total, context);
    middle.push_span(format!(" {done}/{total}{unit}"));
    middle.push_span(theme.span(Role::Dim, format!("  {}", duration(run.elapsed()))));
    let mut right = Line::default();
    if found.planned() > 0 && run.planned.is_none() {
        right.push_span(theme.span(
            Role::Dim,
            if context.is_wide() {
                "so far:  "
            } else {
                "so far: "
            },
        ));
    }
    let counts = if context.is_wide() {
        found.worded()
    } else {
        found.compact()
    };
    right.spans.extend(themed::line(&counts, theme).spans);
    let (badge, role) = match (&run.planned, &run.lock_wait, run.stop) {
        (Some(_), ..) => ("PLANNED", Role::Accent),
        (.., Some(_)) => ("STOPPING", Role::Warning),
        (_, Some(_), _) => ("WAITING", Role::Warning),
        _ => ("PLANNING", Role::Accent),
    };
    Header {
        badge: badge.into(),
        role,
        middle,
        right,
    }
}

pub(super) fn label(run: &RunProgress, key: RowKey, theme: &Theme) -> Label {
    let walk = &run.walk;
    match key {
        RowKey::Found(change) => {
            let found = &walk.changes[change];
            let effect = Effect::of_action(found.action);
            Label::of(
                vec![labels::sign(effect, effect.symbol_for(found.action), theme)],
                &found.address,
                Role::Text,
            )
        }
        RowKey::Declaration(node) => node_label(run, node, theme),
        _ => Label::text(
            Role::Dim,
            format!("    {} unchanged", walk.unchanged),
            theme,
        ),
    }
}

fn node_label(run: &RunProgress, node: usize, theme: &Theme) -> Label {
    let walk = &run.walk;
    let (mark, role) = match walk.status[node] {
        NodeStatus::Waiting => (theme.span(Role::Dim, "○ "), Role::Dim),
        NodeStatus::Running => (labels::spinner(run.now, theme), Role::Strong),
        NodeStatus::Done => (theme.span(Role::Success, "✓ "), Role::Text),
        NodeStatus::Failed => (theme.span(Role::Error, "✗ "), Role::Error),
        NodeStatus::Skipped => (theme.span(Role::Dim, "· "), Role::Dim),
    };
    let mut label = Label::of(vec![mark], &walk.nodes[node].label, role);
    let instances = match (walk.instances[node], walk.status[node]) {
        (None | Some(1), _) => String::new(),
        (Some(all), NodeStatus::Running) => format!(" {}/{all}", walk.planned[node].min(all)),
        (Some(all), _) => format!(" × {all}"),
    };
    label.end.push(theme.span(Role::Dim, instances));
    label.right(changes_found(walk, node, theme))
}

/// `-/+1 -1`, for the instances of one block.
pub(super) fn changes_found(walk: &PlanProgress, node: usize, theme: &Theme) -> Line<'static> {
    let counts: Counts = walk.changes_of[node]
        .iter()
        .map(|change| Effect::of_action(walk.changes[*change].action))
        .collect();
    themed::line(&counts.compact(), theme)
}

/// The last changes that were found, for a panel of at most `height` lines.
pub(super) fn found_panel(run: &RunProgress, width: usize, height: usize, theme: &Theme) -> Panel {
    let found = &run.walk.changes;
    let line = |change: usize| {
        let others = abbreviate::near(found, change).iter();
        let others = others.map(|other| other.address.as_str());
        label(run, RowKey::Found(change), theme).fit_among(others, Line::default(), width, theme)
    };
    let recent = found.len().saturating_sub(height)..found.len();
    let title = format!("{} found so far", plural(found.len(), "change"));
    Panel {
        follows: true,
        ..Panel::extra(title, recent.map(line).collect())
    }
}

pub(super) fn panels(run: &RunProgress, width: usize, theme: &Theme) -> Vec<Panel> {
    if let Some(holder) = &run.lock_wait {
        let mut lines = vec![styled_line(
            Role::Warning,
            "Somebody else holds the state lock.",
            theme,
        )];
        lines.extend(
            holder
                .lines()
                .map(|line| Line::from(escape(line).into_owned())),
        );
        return vec![Panel::new("Lock", "Waiting for the lock", lines)];
    }
    let working = run.active.iter().enumerate().map(|(at, call)| {
        let start = vec![
            labels::spinner(run.now, theme),
            labels::verb(call.work.verb, theme),
        ];
        let usual = run.usual(&call.work);
        let timing = labels::timing(between(call.since, run.now), usual, theme);
        let others = abbreviate::near(&run.active, at).iter();
        let others = others.map(|other| other.work.address.as_str());
        Label::of(start, &call.work.address, Role::Text)
            .right(timing)
            .fit_among(others, Line::default(), width, theme)
    });
    let mut working: Vec<_> = working.collect();
    let walk = &run.walk;
    let is_busy = |node: &usize| walk.status[*node] == NodeStatus::Running;
    let others = (0..walk.nodes.len())
        .filter(is_busy)
        .filter(|node| !walk.nodes[*node].is_resource);
    working.extend(others.take(WAITING_LISTED).map(|node| {
        Line::from(vec![
            labels::spinner(run.now, theme),
            walk.nodes[node].label.to_string().into(),
        ])
    }));
    let title = format!("Working {}", working.len());

    if working.is_empty() && walk.done() == 0 {
        working.push(styled_line(
            Role::Dim,
            "Getting ready. No object has been read yet.",
            theme,
        ));
    }
    let working = Panel {
        min_lines: WORKING_ROOM,
        ..Panel::new("Working", title, working)
    };
    vec![working, waiting_panel(walk, width, theme)]
}

/// What a resource waits for goes on a line of its own rather than cut either name.
fn waiting_panel(walk: &PlanProgress, width: usize, theme: &Theme) -> Panel {
    let waiting: Vec<_> = (walk.resources())
        .filter(|node| walk.status[*node] == NodeStatus::Waiting)
        .collect();
    let mut lines = Vec::new();
    for (at, &node) in waiting.iter().enumerate().take(WAITING_LISTED) {
        let others = abbreviate::near(&waiting, at).iter();
        let others = others.map(|other| walk.nodes[*other].label.as_str());
        let name = abbreviate::address(walk.nodes[node].label.as_str(), others, width, Role::Text);
        let mut line = themed::line(&name, theme);
        let reason = walk.waits_for(node).map(|need| on(&walk.nodes[need].label));
        let reason = styled_line(Role::Dim, reason.unwrap_or_default(), theme);
        if reason.width() > 0 && line.width() + 2 + reason.width() > width {
            lines.push(std::mem::take(&mut line));
        }
        lines.push(layout::row(line, reason, width));
    }
    Panel {
        stretches: true,
        ..Panel::new("Waiting", format!("Waiting {}", waiting.len()), lines)
    }
}

/// `on aws_subnet.public`.
pub(super) fn on(address: &Address) -> String {
    format!("on {}", address.short().1)
}
