//! The text of a row: its address, its marks, and as much of its name and id as fits.

use ratatui::text::{Line, Span};

use super::outline::{Kind, Node};
use super::search;
use crate::address::Address;
use crate::app::Theme;
use crate::app::labels::Label;
use crate::app::tree::Words;
use crate::review::{Item, Leaf};
use crate::role::Role;
use crate::text::{escape, shorten, width};

/// Enough of an id to tell it from its neighbours. An address is abbreviated to leave this much.
const SHORT_ID: usize = 14;
/// The same for an attribute that a search has found, with the start of its value.
const SHORT_MATCH: usize = 26;

pub(super) struct RowText<'a> {
    pub node: &'a Node,
    /// The address, without the modules that the rows above have named.
    pub name: &'a str,
    pub item: Option<&'a Item>,
    pub is_in_doubt: bool,
    /// The value that a search found, and what was searched for.
    pub found: Option<(&'a Leaf, &'a Words)>,
}

impl RowText<'_> {
    pub(super) fn label(&self, cells: usize, theme: &Theme) -> Label {
        let address = Address::new(self.name);
        let count = || theme.span(Role::Dim, self.node.count.to_string());
        let mut right = self.marks(theme);
        match self.node.kind {
            Kind::Heading => return Label::text(Role::Strong, self.name, theme).right(count()),
            Kind::Group | Kind::Declaration => {
                right.push_span(count());
                return Label::of(Vec::new(), &address, Role::Strong).right(right);
            }
            Kind::Item(_) | Kind::Doubt => {}
        }
        let taken = width(&crate::address::short(self.name)) + 2;
        let room = cells.saturating_sub(taken + right.width());
        if let Some((leaf, words)) = self.found {
            let room = room.max(SHORT_MATCH);
            let path = format!("{} = ", shorten(&escape(&leaf.path), room / 2));
            let value = search::excerpt(&leaf.text, words, room.saturating_sub(width(&path)));
            right.push_span(theme.span(Role::Dim, path));
            right.push_span(theme.span(Role::Match, value));
        } else if let Some(item) = self.item {
            let room = room.max(SHORT_ID.saturating_sub(right.width()));
            right.spans.extend(name_and_id(item, room, theme));
        }
        Label::of(Vec::new(), &address, Role::Text).right(right)
    }

    fn marks(&self, theme: &Theme) -> Line<'static> {
        let mut line = Line::default();
        if self.item.is_some_and(Item::is_tainted) {
            line.push_span(theme.span(Role::Error, "tainted  "));
        }
        if self.item.is_some_and(|item| item.deposed_key().is_some()) {
            line.push_span(theme.span(Role::Warning, "deposed  "));
        }
        if self.is_in_doubt {
            line.push_span(theme.span(Role::Warning, "in doubt  "));
        }
        line
    }
}

fn name_and_id(item: &Item, room: usize, theme: &Theme) -> Vec<Span<'static>> {
    let (name, id) = (escape(&item.summary.name), escape(&item.summary.id));
    let span = |role, text: &str, cells| theme.span(role, shorten(text, cells));
    let for_id = room
        .saturating_sub(width(&name) + 2)
        .max(SHORT_ID)
        .min(width(&id));
    let for_name = room.saturating_sub(for_id + 2);
    if room < 2 {
        Vec::new()
    } else if name.is_empty() || name == id {
        vec![span(Role::Dim, &id, room)]
    } else if id.is_empty() {
        vec![span(Role::Accent, &name, room)]
    } else if for_name >= width(&name).min(8) {
        let name = span(Role::Accent, &name, for_name);
        vec![name, "  ".into(), span(Role::Dim, &id, for_id)]
    } else if id.contains(&*name) {
        vec![span(Role::Accent, &name, room)]
    } else {
        vec![span(Role::Dim, &id, room)]
    }
}
