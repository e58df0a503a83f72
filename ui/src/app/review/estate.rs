//! What the review screen says about the roots of an estate.

use ratatui::text::Line;

use super::approval_sections::{labelled, state_and_files};
use super::{ReviewScreen, themed};
use crate::app::{Action, Theme, labels, layout};
use crate::estate::list_roots;
use crate::review::{Counts, Review, Styled};
use crate::role::Role;

/// The errors of a root that the Diff pane shows. Leaving the screen prints them all.
const MOST_ERRORS: usize = 20;

impl ReviewScreen {
    /// The names of the roots that an apply would change, if the plan is an estate's.
    pub(super) fn changing_roots(&self) -> Option<Vec<&str>> {
        let review = &self.review;
        let roots = review.estate_roots().iter().enumerate();
        let changing = roots.filter(|(at, _)| review.root_has_changes(*at));
        let names = changing.map(|(_, root)| root.name.full.as_str());
        review.is_estate().then(|| names.collect())
    }

    /// The answer to a key that works only on the plan of one root.
    pub(super) fn needs_root_alone(&self, action: Action) -> String {
        let what = match action {
            Action::Skip => "Skipping",
            Action::Only => "Keeping",
            Action::Ask => "Asking",
            _ => "A fix or a replace",
        };
        let tree = self.tree();
        let root = tree
            .node()
            .and_then(|at| tree.outline.nodes[at].estate_root);
        match root.map(|root| &self.review.estate_roots()[root].name) {
            Some(name) => format!(
                "{what} needs the root opened alone: run planwalk in {}.",
                name.full
            ),
            None => format!("{what} needs the root opened alone, without -all."),
        }
    }
}

/// Where a root stands, where it applies, and which roots it is linked to.
pub(super) fn root_lines(
    review: &Review,
    at: usize,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let roots = review.estate_roots();
    let root = &roots[at];
    let mut lines = themed::prose(&review.root_summary(at, Counts::worded), width, theme);
    if let Some(reason) = root.standing.reason() {
        let text = format!("{reason} It has no plan, so what it would change is not known.");
        lines.extend(themed::prose(&Styled::plain(text), width, theme));
    }
    for error in root.errors.iter().take(MOST_ERRORS) {
        let text = labels::diagnostic_lines(error, theme).into_iter();
        lines.extend(text.flat_map(|line| layout::wrap(line, width)));
    }

    let mut rows = Vec::new();
    if let Some(destination) = &root.destination {
        rows = state_and_files(destination, destination.state());
        let providers = destination.brief_providers().join(", ");
        rows.push(("Providers", Styled::plain(providers)));
    }
    let before = root.needs.iter().map(|need| &roots[*need]);
    let before: Vec<_> = before.map(|it| it.name.full.as_str()).collect();
    let after = roots.iter().filter(|other| other.needs.contains(&at));
    let after: Vec<_> = after.map(|it| it.name.full.as_str()).collect();
    rows.push(("After", Styled::new(Role::Text, list_roots(&before))));
    rows.push(("Before", Styled::new(Role::Text, list_roots(&after))));
    rows.retain(|(_, value)| !value.is_empty());
    lines.extend(labelled(rows, width, theme));
    lines
}
