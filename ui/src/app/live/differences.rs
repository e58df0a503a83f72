//! How a new plan differs from what the apply before it left undone.

use ratatui::text::Line;
use rustc_hash::FxHashMap;

use crate::app::Theme;
use crate::app::labels::{self, styled_line};
use crate::document::Action as Planned;
use crate::effect::Effect;
use crate::progress::Change;
use crate::role::Role;
use crate::text::plural;

/// How many differences from what was left are named.
const DIFFERENCES_LISTED: usize = 10;

pub(crate) fn differences(
    left: &[Change],
    planned: &[Change],
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut was: FxHashMap<_, _> = left
        .iter()
        .map(|it| ((&it.address, it.deposed.is_some()), it.action))
        .collect();
    let line = |change: &Change, role, note: String| {
        let address = format!("{}  ", change.address).into();
        Line::from(vec![
            labels::sign(change.effect(), change.symbol(), theme),
            address,
            theme.span(role, note),
        ])
    };
    let same = |a: Planned, b: Planned| a == b || (a.is_replace() && b.is_replace());
    let mut lines = Vec::new();
    let mut kept = 0;
    for change in planned {
        match was.remove(&(&change.address, change.deposed.is_some())) {
            Some(action) if same(action, change.action) => kept += 1,
            Some(action) => {
                let now = change.effect().verb();
                let was = match action {
                    Planned::NoOp => "a move or import",
                    action => Effect::of_action(action).verb(),
                };
                lines.push(line(
                    change,
                    Role::Warning,
                    format!("{now}, where {was} was left"),
                ));
            }
            None => lines.push(line(change, Role::Warning, "new".to_owned())),
        }
    }
    let gone = left
        .iter()
        .filter(|it| was.contains_key(&(&it.address, it.deposed.is_some())));
    lines.extend(gone.map(|change| line(change, Role::Dim, "no longer needed".to_owned())));
    let count = lines.len();
    lines.truncate(DIFFERENCES_LISTED);
    if count > lines.len() {
        lines.push(styled_line(
            Role::Dim,
            format!("    and {} more", count - lines.len()),
            theme,
        ));
    }
    let first = match count {
        0 => format!(
            "This plan is exactly what was left: {}.",
            plural(kept, "change")
        ),
        _ => format!(
            "Of {} left, {kept} planned again as before. What differs:",
            plural(left.len(), "change")
        ),
    };
    lines.insert(0, first.into());
    lines
}
