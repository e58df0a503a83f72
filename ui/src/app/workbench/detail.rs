//! The panels beside the row under the cursor.

use ratatui::text::Line;

use super::outline::{Key, Kind, Node, resource_of};
use super::screen::StateBrowser;
use super::search;
use crate::address::declaration;
use crate::app::labels::styled_line;
use crate::app::panels::Panel;
use crate::app::{Theme, themed};
use crate::document::Location;
use crate::role::Role;
use crate::text::{escape, plural};

/// A panel is laid out for every frame. The list of links has them all.
const MOST_LINKS: usize = 50;
const MOST_MATCHES: usize = 5;

impl StateBrowser {
    pub(super) fn panels(&self, width: usize, theme: &Theme) -> Vec<Panel> {
        let Some(node) = self.listing().selected() else {
            let text = if self.filter.is_active() {
                "Nothing matches. Secrets are not searched."
            } else {
                "The state is empty."
            };
            let lines = vec![styled_line(Role::Dim, text, theme)];
            return vec![Panel::new("State", "State", lines)];
        };
        let mut lines = self.remarks(node, theme);
        if let Kind::Item(at) = node.kind {
            lines.extend(self.match_lines(at, width, theme));
            lines.extend(themed::lines(&self.state().rows(at), width, theme));
        }
        let title = escape(node.address.as_str());
        let mut panels = vec![Panel::new("Attributes", title, lines)];
        if let Some(at) = self.selected_resource() {
            let (stored, absent) = self.links.dependencies(self.state(), at);
            let dependents = self.links.dependents(self.state(), at);
            panels.extend(self.link_panel("Depends on", &stored, &absent, theme));
            panels.extend(self.link_panel("Dependents", &dependents, &[], theme));
        }
        panels
    }

    pub(super) fn source_of(&self, node: &Node) -> Option<&Location> {
        let sources = self.snapshot.sources.as_ref().ok()?;
        sources.get(&declaration(node.address.as_str()))
    }

    fn remarks(&self, node: &Node, theme: &Theme) -> Vec<Line<'static>> {
        let mut lines = Vec::new();
        let mut say = |role, text: &str| lines.push(styled_line(role, escape(text), theme));
        if let Some(Location { file, line, .. }) = self.source_of(node) {
            say(Role::Source, &format!("{file}:{line}"));
        } else if self.snapshot.sources.is_ok() && node.kind != Kind::Heading {
            say(
                Role::Warning,
                "The configuration has no block for this address.",
            );
        }
        for doubt in &self.snapshot.doubts {
            if Key::of_object(&doubt.address, doubt.deposed.as_deref()) == node.key {
                say(Role::Warning, &doubt.message);
            }
        }
        match node.kind {
            Kind::Item(at) => {
                let item = &self.state().items[at];
                if let Some(key) = item.deposed_key() {
                    say(Role::Warning, &format!("Deposed object {key}."));
                }
                if item.lacks_schema() {
                    let text = "Without its provider's schema any attribute may be a secret, so \
                                only the id and ARN are shown and searched.";
                    say(Role::Warning, text);
                }
            }
            Kind::Doubt => {}
            Kind::Heading => say(Role::Dim, &format!("{} listed.", node.count)),
            _ => say(Role::Dim, &format!("{}.", plural(node.count, "object"))),
        }
        lines
    }

    fn match_lines(&self, at: usize, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let words = self.filter.words();
        let mut lines = Vec::new();
        if !self.filter.is_active() {
            return lines;
        }
        let leaves = search::matching_leaves(self.state(), at, &words);
        for leaf in leaves.iter().take(MOST_MATCHES) {
            lines.push(Line::from(vec![
                theme.span(Role::Dim, format!("Found in {}: ", escape(&leaf.path))),
                theme.span(Role::Match, search::excerpt(&leaf.text, &words, width)),
            ]));
        }
        if leaves.len() > MOST_MATCHES {
            let rest = format!("and in {} more", leaves.len() - MOST_MATCHES);
            lines.push(styled_line(Role::Dim, rest, theme));
        }
        lines
    }

    fn link_panel(
        &self,
        name: &'static str,
        resources: &[usize],
        absent: &[&str],
        theme: &Theme,
    ) -> Option<Panel> {
        let stored = resources.iter().take(MOST_LINKS);
        let mut lines: Vec<_> = stored
            .map(|at| styled_line(Role::Text, escape(resource_of(self.state(), *at)), theme))
            .collect();
        if resources.len() > MOST_LINKS {
            let rest = format!("and {} more", resources.len() - MOST_LINKS);
            lines.push(styled_line(Role::Dim, rest, theme));
        }
        for name in absent {
            let text = format!("{} (not in the state)", escape(name));
            lines.push(styled_line(Role::Dim, text, theme));
        }
        (!lines.is_empty()).then(|| Panel::new(name, name, lines))
    }
}
