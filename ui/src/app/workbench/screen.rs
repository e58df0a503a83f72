//! What the browser holds, and how it is laid out.

use std::cell::RefCell;

use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dialog::Dialog;
use super::host::{Snapshot, Task};
use super::links::Links;
use super::outline::{Key, Kind, Listing, Node, Order, Outline, resource_of};
use super::rows::RowText;
use super::search;
use crate::app::labels::styled_line;
use crate::app::legend::{self, Mark};
use crate::app::panels::Arrangement;
use crate::app::tree::Filter;
use crate::app::tree_with_detail::Row;
use crate::app::{Action, Header, Hint, Input, Request, Screen, ScreenContext, Theme};
use crate::review::{Leaf, StoredState};
use crate::role::Role;
use crate::text::{escape, plural};

pub struct StateBrowser {
    pub(super) snapshot: Snapshot,
    pub(super) links: Links,
    /// The objects in doubt, and their resources.
    in_doubt: FxHashSet<Key>,
    pub(super) order: Order,
    pub(super) tree: Listing,
    pub(super) filter: Filter,
    /// Shown in place of the tree while the filter is active.
    pub(super) results: Listing,
    /// What the search found in each item whose row has been drawn.
    found: RefCell<FxHashMap<usize, Option<Leaf>>>,
    /// The rows from which links were followed.
    pub(super) jumps: Vec<Key>,
    pub(super) dialog: Option<Dialog>,
    pub(super) task: Option<Task>,
}

impl StateBrowser {
    /// Whoever shows it carries out [`Self::take_task`], and calls [`Self::answer`].
    pub fn new(snapshot: Snapshot) -> Self {
        let mut browser = Self {
            snapshot: Snapshot::of(StoredState::default()),
            links: Links::default(),
            in_doubt: FxHashSet::default(),
            order: Order::Module,
            tree: Listing::default(),
            filter: Filter::default(),
            results: Listing::default(),
            found: RefCell::default(),
            jumps: Vec::new(),
            dialog: None,
            task: None,
        };
        browser.set_snapshot(snapshot);
        browser
    }

    pub(super) fn set_snapshot(&mut self, snapshot: Snapshot) {
        self.links = Links::new(&snapshot.state);
        self.in_doubt.clear();
        for doubt in &snapshot.doubts {
            let resource = Key::of_group(crate::address::split_key(&doubt.address).0);
            let object = Key::of_object(&doubt.address, doubt.deposed.as_deref());
            self.in_doubt.extend([resource, object]);
        }
        self.snapshot = snapshot;
        self.tree.set(Outline::new(&self.snapshot, self.order));
        self.search();
    }

    pub(super) fn search(&mut self) {
        self.found.get_mut().clear();
        let mut results = Outline::default();
        if self.filter.is_active() {
            results = search::results(self.state(), &self.filter.words());
        }
        self.results.set(results);
    }

    pub(super) fn state(&self) -> &StoredState {
        &self.snapshot.state
    }

    pub(super) fn workspace(&self) -> &str {
        &self.snapshot.destination.workspace
    }

    pub(super) fn listing(&self) -> &Listing {
        if self.filter.is_active() {
            &self.results
        } else {
            &self.tree
        }
    }

    pub(super) fn listing_mut(&mut self) -> &mut Listing {
        if self.filter.is_active() {
            &mut self.results
        } else {
            &mut self.tree
        }
    }

    pub(super) fn selected_item(&self) -> Option<usize> {
        match self.listing().selected()?.kind {
            Kind::Item(at) => Some(at),
            _ => None,
        }
    }

    /// The object under the cursor, or the first of the resource there.
    pub(super) fn selected_resource(&self) -> Option<usize> {
        let node = self.listing().selected()?;
        match node.kind {
            Kind::Item(at) if !self.state().items[at].is_output => Some(at),
            Kind::Group => self.links.find(self.state(), node.address.as_str()),
            _ => None,
        }
    }

    /// Leaves any search, and puts the cursor on the resource that starts with this item.
    pub(super) fn select_resource(&mut self, at: usize) {
        let group = Key::of_group(resource_of(self.state(), at));
        let item = Key::of_item(self.state(), at);
        self.filter.clear();
        _ = self.tree.select(group) || self.tree.select(item);
    }

    fn draw_rows(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let is_searching = self.filter.is_active();
        let title = match self.order {
            _ if is_searching => styled_line(Role::Match, self.filter.describe(), theme),
            Order::Module => "Objects by module".into(),
            Order::Dependency => "Objects by dependency".into(),
        };
        let names_modules = is_searching || self.order == Order::Dependency;
        let (nodes, view) = if is_searching {
            self.results.parts()
        } else {
            self.tree.parts()
        };
        let (state, words) = (&self.snapshot.state, self.filter.words());
        let label = |row: Row<Key>| {
            let node = &nodes[&row.key];
            let mut found = self.found.borrow_mut();
            let mut text = RowText {
                node,
                name: name(node, names_modules),
                item: None,
                is_in_doubt: self.in_doubt.contains(&row.key),
                found: None,
            };
            if let Kind::Item(at) = node.kind {
                text.item = Some(&state.items[at]);
                if is_searching {
                    let leaf = found
                        .entry(at)
                        .or_insert_with(|| search::reason(state, at, &words));
                    text.found = leaf.as_ref().map(|leaf| (leaf, &words));
                }
            }
            text.label(row.width, theme)
        };
        let names = |key: Key| Some(name(&nodes[&key], names_modules));
        view.draw_tree(frame, area, title, theme, &label, &names);
        (self.filter).draw_field(frame, area.inner(Margin::new(2, 1)), theme);
    }
}

/// Under its module, a row need not name it again.
fn name(node: &Node, names_modules: bool) -> &str {
    if names_modules || node.kind == Kind::Heading {
        node.address.as_str()
    } else {
        node.address.short().1
    }
}

impl Screen for StateBrowser {
    fn header(&self, context: &ScreenContext) -> Header {
        let (theme, snapshot) = (context.theme, &self.snapshot);
        let mut middle = Line::default();
        if self.workspace() != snapshot.selected_workspace {
            let text = format!("{} stays selected  ", escape(&snapshot.selected_workspace));
            middle.push_span(theme.span(Role::Warning, text));
        }
        if !snapshot.warnings.is_empty() {
            let key = context.keymap.label(Action::Notices);
            let text = format!("{} ({key})", plural(snapshot.warnings.len(), "warning"));
            middle.push_span(theme.span(Role::Warning, text));
        }
        let objects = self.state().items.partition_point(|item| !item.is_output);
        Header {
            badge: "STATE".into(),
            role: Role::Accent,
            middle,
            right: styled_line(Role::Dim, plural(objects, "object"), theme),
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let (percent, arrangement) = if context.is_wide() {
            (56, Arrangement::Stacked)
        } else {
            (50, Arrangement::Tabs)
        };
        let areas = self.listing().view.split(area, percent, true, context);
        if let Some(area) = areas.tree {
            self.draw_rows(frame, area, theme);
        }
        if let Some(area) = areas.panels {
            let panels = self.panels(area.width.saturating_sub(4).into(), theme);
            let view = &mut self.listing_mut().view;
            view.panels.draw(frame, area, panels, arrangement, theme);
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.draw(frame, area, theme);
        }
    }

    fn input(&mut self, input: Input, _: &ScreenContext) -> Option<Request> {
        self.handle(input)
    }

    fn hints(&self) -> Vec<Hint> {
        match &self.dialog {
            Some(dialog) => dialog.hints(),
            None if self.filter.is_typing() => Filter::typing_hints(),
            None => self.key_hints(),
        }
    }

    fn legend(&self) -> Vec<Mark> {
        legend::state()
    }

    fn is_typing(&self) -> bool {
        self.filter.is_typing() || matches!(self.dialog, Some(Dialog::Move(_) | Dialog::Preview(_)))
    }
}
