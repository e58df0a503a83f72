//! The state browser: stored objects by module or by dependency, beside their attributes.

use std::collections::{BTreeMap, HashMap};

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::labels::{Label, Panel, say};
use super::listing::Listing;
use super::listing::rows::{Key, Row, Tree};
use super::review::stored_lines;
use super::{
    Action, Decision, Effect, Header, Hint, Input, Request, Role, Screen, ScreenContext, Theme,
    layout,
};
use crate::document::{Module, Output, Resource, State};
use crate::progress::{Address, tree_parents};
use crate::render;
use crate::review::address::{declaration, split_key};
use crate::text::{escape, plural};

enum Kind<'a> {
    /// A module, or the instances of one block.
    Group,
    Object(&'a Resource),
    Outputs(&'a BTreeMap<String, Output>),
}

struct Node<'a> {
    kind: Kind<'a>,
    address: Address,
    /// Its objects, if it is a group.
    count: usize,
    starts_open: bool,
}

#[derive(Default)]
struct Outline<'a> {
    nodes: Vec<Node<'a>>,
    parents: Vec<Option<usize>>,
}

impl<'a> Outline<'a> {
    fn add(&mut self, parent: Option<usize>, address: &str, kind: Kind<'a>, count: usize) -> usize {
        self.nodes.push(Node {
            kind,
            address: Address::new(address),
            count,
            starts_open: true,
        });
        self.parents.push(parent);
        self.nodes.len() - 1
    }

    /// Adds a block's only object, or a closed fold of its several.
    fn add_block(
        &mut self,
        parent: Option<usize>,
        address: &str,
        objects: &[&'a Resource],
    ) -> usize {
        if let [only] = objects {
            return self.add(parent, &only.address, Kind::Object(only), 1);
        }
        let block = self.add(parent, address, Kind::Group, objects.len());
        self.nodes[block].starts_open = false;
        for object in objects {
            self.add(Some(block), &object.address, Kind::Object(object), 1);
        }
        block
    }

    fn add_module(&mut self, parent: Option<usize>, module: &'a Module) {
        let mut resources: Vec<_> = module.resources.iter().collect();
        resources.sort_by_cached_key(|it| (split_key(&it.address).0, it.index.parse::<u64>()));
        for block in resources.chunk_by(|a, b| split_key(&a.address).0 == split_key(&b.address).0) {
            self.add_block(parent, split_key(&block[0].address).0, block);
        }
        for child in &module.child_modules {
            let node = self.add(
                parent,
                &child.address,
                Kind::Group,
                child.all_resources().len(),
            );
            self.add_module(Some(node), child);
        }
    }

    fn add_by_dependency(&mut self, root: &'a Module) {
        let mut blocks = BTreeMap::<_, Vec<_>>::new();
        for resource in root.all_resources() {
            blocks
                .entry(declaration(&resource.address))
                .or_default()
                .push(resource);
        }
        let blocks = Vec::from_iter(blocks);
        let places: HashMap<_, _> = blocks
            .iter()
            .enumerate()
            .map(|(at, (name, _))| (name, at))
            .collect();
        let needs = |block: usize| {
            blocks[block].1[0]
                .depends_on
                .iter()
                .filter_map(|name| places.get(name).copied())
        };
        let nodes: Vec<_> = blocks
            .iter()
            .map(|(name, objects)| self.add_block(None, name, objects))
            .collect();
        for (block, parent) in tree_parents(blocks.len(), needs, |_| true)
            .into_iter()
            .enumerate()
        {
            self.parents[nodes[block]] = parent.map(|parent| nodes[parent]);
            parent
                .into_iter()
                .for_each(|parent| self.nodes[nodes[parent]].starts_open = true);
        }
    }
}

pub struct StateBrowser<'a> {
    state: &'a State,
    by_dependency: bool,
    nodes: Vec<Node<'a>>,
    tree: Tree,
    listing: Listing,
}

impl<'a> StateBrowser<'a> {
    pub fn new(state: &'a State) -> Self {
        Self::arranged(state, false)
    }

    fn arranged(state: &'a State, by_dependency: bool) -> Self {
        let mut outline = Outline::default();
        if let Some(values) = &state.values {
            match by_dependency {
                true => outline.add_by_dependency(&values.root_module),
                false => outline.add_module(None, &values.root_module),
            }
            if !values.outputs.is_empty() {
                outline.add(
                    None,
                    "outputs",
                    Kind::Outputs(&values.outputs),
                    values.outputs.len(),
                );
            }
        }
        let tree = Tree::new(&outline.parents, 0..outline.nodes.len());
        Self {
            state,
            by_dependency,
            nodes: outline.nodes,
            tree,
            listing: Listing::default(),
        }
    }

    fn node(&self, key: Key) -> Option<&Node<'a>> {
        match key {
            Key::Node(node) => self.nodes.get(node),
            _ => None,
        }
    }

    fn list_rows(&mut self) {
        let mut rows = self.listing.rows();
        rows.tree(&self.tree, Key::Node, |node| self.nodes[node].starts_open);
        let object = |key| {
            self.node(key)
                .filter(|node| matches!(node.kind, Kind::Object(_)))
        };
        let rows = self
            .listing
            .filtered(rows, |key| Some(object(key)?.address.as_str()));
        self.listing.list.set_rows(rows, |_| None);
    }

    fn panels(&self, width: usize, theme: &Theme) -> Vec<Panel> {
        let Some(node) = self.listing.key().and_then(|key| self.node(key)) else {
            return vec![Panel::new(
                "State",
                "State",
                vec![say(Role::Dim, "Nothing is listed.", theme)],
            )];
        };
        let (lines, needs) = match node.kind {
            Kind::Group => (
                vec![say(
                    Role::Dim,
                    format!("{}.", plural(node.count, "object")),
                    theme,
                )],
                &[][..],
            ),
            Kind::Outputs(outputs) => (
                render::state::outputs(outputs)
                    .lines()
                    .map(|line| line.to_owned().into())
                    .collect(),
                &[][..],
            ),
            Kind::Object(object) => (stored_lines(object, width, theme), &object.depends_on[..]),
        };
        let mut panels = vec![Panel::new("Attributes", node.address.as_str(), lines)];
        if !needs.is_empty() {
            let lines = needs.iter().map(|need| escape(need).into_owned().into());
            panels.push(Panel::new("Depends on", "Depends on", lines.collect()));
        }
        panels
    }
}

fn label(node: &Node, row: &Row, by_dependency: bool, theme: &Theme) -> Label {
    let note = match node.kind {
        Kind::Object(Resource { tainted: true, .. }) => theme.span(Role::Error, "tainted"),
        Kind::Object(Resource {
            deposed_key: Some(_),
            ..
        }) => theme.span(Role::Warning, "deposed"),
        Kind::Object(_) => "".into(),
        _ => theme.span(Role::Dim, node.count.to_string()),
    };
    let role = if matches!(node.kind, Kind::Object(_)) {
        Role::Text
    } else {
        Role::Strong
    };
    // Under its module, a row need not name it again.
    let address = match row.parent.is_some() && !by_dependency {
        true => Address::new(node.address.short().1),
        false => node.address.clone(),
    };
    Label::of(Vec::new(), &address, role).right(note)
}

impl Screen for StateBrowser<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        let objects = self
            .nodes
            .iter()
            .filter(|node| matches!(node.kind, Kind::Object(_)));
        let right = say(Role::Dim, plural(objects.count(), "object"), context.theme);
        Header {
            badge: "STATE".into(),
            role: Role::Accent,
            middle: Line::default(),
            right,
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        self.list_rows();
        let [left, right] = self.listing.split(area, 42, true, context);
        if let Some(left) = left {
            let title = if self.by_dependency {
                "Objects by dependency"
            } else {
                "Objects by module"
            };
            let inner = layout::pane(
                frame,
                left,
                self.listing.title(title.into(), theme),
                true,
                theme,
            );
            self.listing
                .list
                .draw(frame, inner, theme, |row| match row.key {
                    Key::Node(node) => label(&self.nodes[node], row, self.by_dependency, theme),
                    _ => Label::default(),
                });
        }
        if let Some(right) = right {
            let panels = self.panels(usize::from(right.width.saturating_sub(4)), theme);
            self.listing
                .detail
                .draw(frame, right, panels, !context.is_wide(), theme);
        }
    }

    fn input(&mut self, input: Input, _: &ScreenContext) -> Option<Request> {
        match self.listing.input(input)? {
            Action::Tree => *self = Self::arranged(self.state, !self.by_dependency),
            Action::Copy => {
                return Some(
                    Effect::Copy(self.node(self.listing.key()?)?.address.to_string()).into(),
                );
            }
            Action::Quit => return Some(Decision::Quit.into()),
            _ => {}
        }
        None
    }

    fn hints(&self) -> Vec<Hint> {
        self.listing.hints([
            Hint::footer(
                Action::Tree,
                if self.by_dependency {
                    "by module"
                } else {
                    "by dependency"
                },
            ),
            Hint::footer(Action::Copy, "copy the address"),
            Hint::footer(Action::Quit, "quit"),
        ])
    }

    fn is_typing(&self) -> bool {
        self.listing.typing
    }
}
