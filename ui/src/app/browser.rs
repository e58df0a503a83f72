//! The state browser: stored objects by module or by dependency, beside their attributes.

use std::collections::BTreeMap;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use rustc_hash::FxHashMap;

use super::labels::{Label, styled_line};
use super::legend::{self, Mark};
use super::panels::{Arrangement, Panel};
use super::tree::Nodes;
use super::tree_with_detail::{Handled, Row, TreeWithDetail};
use super::{
    Action, Decision, Header, Hint, Input, Request, Screen, ScreenContext, ShellEffect, Theme,
    themed,
};
use crate::address::{Address, declaration, split_key};
use crate::document::{Module, Output, Resource, State};
use crate::graph::tree_parents;
use crate::render;
use crate::role::Role;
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
    /// How many objects or outputs it stands for.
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
        let places: FxHashMap<_, _> = blocks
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
            if let Some(parent) = parent {
                self.nodes[nodes[parent]].starts_open = true;
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Module,
    Dependency,
}

pub struct StateBrowser<'a> {
    state: &'a State,
    order: Order,
    /// A row's key is an index into these.
    nodes: Vec<Node<'a>>,
    view: TreeWithDetail<usize>,
}

impl Node<'_> {
    /// Under its module, a row need not name it again.
    fn name(&self, order: Order) -> &str {
        match order {
            Order::Module => self.address.short().1,
            Order::Dependency => self.address.as_str(),
        }
    }

    /// The filter looks only at objects.
    fn search_text(&self) -> Option<&str> {
        match self.kind {
            Kind::Object(_) => Some(self.address.as_str()),
            _ => None,
        }
    }
}

impl<'a> StateBrowser<'a> {
    pub fn new(state: &'a State) -> Self {
        let mut browser = Self {
            state,
            order: Order::Module,
            nodes: Vec::new(),
            view: TreeWithDetail::default(),
        };
        browser.arrange(Order::Module);
        browser
    }

    fn arrange(&mut self, order: Order) {
        let mut outline = Outline::default();
        if let Some(values) = &self.state.values {
            match order {
                Order::Module => outline.add_module(None, &values.root_module),
                Order::Dependency => outline.add_by_dependency(&values.root_module),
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
        let Outline { nodes, parents } = outline;
        let tree = Nodes::from_parents(&parents, 0..nodes.len(), |tree, at, depth| {
            let added = tree.push(at, depth);
            added.starts_open = nodes[at].starts_open;
            added.is_group = matches!(nodes[at].kind, Kind::Group);
        });
        self.view.tree = Default::default();
        self.view.set_nodes(tree, &|at| nodes[at].search_text());
        self.nodes = nodes;
        self.order = order;
    }

    fn selected(&self) -> Option<&Node<'a>> {
        Some(&self.nodes[self.view.tree.selected_key()?])
    }

    fn panels(&self, width: usize, theme: &Theme) -> Vec<Panel> {
        let Some(node) = self.selected() else {
            let lines = vec![styled_line(Role::Dim, "Nothing is listed.", theme)];
            return vec![Panel::new("State", "State", lines)];
        };
        let lines = match node.kind {
            Kind::Group => vec![styled_line(
                Role::Dim,
                format!("{}.", plural(node.count, "object")),
                theme,
            )],
            Kind::Outputs(outputs) => {
                let text = render::state::outputs(outputs);
                text.lines().map(|line| line.to_owned().into()).collect()
            }
            Kind::Object(object) => themed::stored_lines(object, width, theme),
        };
        let mut panels = vec![Panel::new("Attributes", node.address.as_str(), lines)];
        if let Kind::Object(object) = node.kind
            && !object.depends_on.is_empty()
        {
            let lines = object
                .depends_on
                .iter()
                .map(|need| escape(need).into_owned().into());
            panels.push(Panel::new("Depends on", "Depends on", lines.collect()));
        }
        panels
    }
}

fn label(node: &Node, order: Order, theme: &Theme) -> Label {
    let (role, note) = match node.kind {
        Kind::Object(object) if object.tainted => (Role::Text, theme.span(Role::Error, "tainted")),
        Kind::Object(object) if object.deposed_key.is_some() => {
            (Role::Text, theme.span(Role::Warning, "deposed"))
        }
        Kind::Object(_) => (Role::Text, "".into()),
        _ => (Role::Strong, theme.span(Role::Dim, node.count.to_string())),
    };
    let address = Address::new(node.name(order));
    Label::of(Vec::new(), &address, role).right(note)
}

impl Screen for StateBrowser<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        let objects = self
            .nodes
            .iter()
            .filter(|node| matches!(node.kind, Kind::Object(_)));
        Header {
            badge: "STATE".into(),
            role: Role::Accent,
            middle: Line::default(),
            right: styled_line(Role::Dim, plural(objects.count(), "object"), context.theme),
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let areas = self.view.split(area, 42, true, context);
        if let Some(area) = areas.tree {
            let title = match self.order {
                Order::Module => "Objects by module",
                Order::Dependency => "Objects by dependency",
            };
            let label = |row: Row<usize>| label(&self.nodes[row.key], self.order, theme);
            let name = |at: usize| Some(self.nodes[at].name(self.order));
            self.view
                .draw_tree(frame, area, title.into(), theme, &label, &name);
        }
        if let Some(area) = areas.panels {
            let panels = self.panels(area.width.saturating_sub(4).into(), theme);
            let arrangement = if context.is_wide() {
                Arrangement::Stacked
            } else {
                Arrangement::Tabs
            };
            self.view
                .panels
                .draw(frame, area, panels, arrangement, theme);
        }
    }

    fn input(&mut self, input: Input, _: &ScreenContext) -> Option<Request> {
        match self.view.input(input, &|at| self.nodes[at].search_text()) {
            Handled::Refused(reason) => Some(ShellEffect::Notice(reason.to_owned()).into()),
            Handled::No(Action::Copy) => {
                Some(ShellEffect::Copy(self.selected()?.address.to_string()).into())
            }
            Handled::No(Action::Quit) => Some(Decision::Quit.into()),
            Handled::No(Action::Tree) => {
                self.arrange(match self.order {
                    Order::Module => Order::Dependency,
                    Order::Dependency => Order::Module,
                });
                None
            }
            Handled::Yes | Handled::No(_) => None,
        }
    }

    fn hints(&self) -> Vec<Hint> {
        let other_order = match self.order {
            Order::Module => "by dependency",
            Order::Dependency => "by module",
        };
        self.view.hints([
            Hint::footer(Action::Tree, other_order),
            Hint::footer(Action::Copy, "copy the address"),
            Hint::footer(Action::Quit, "quit"),
        ])
    }

    fn legend(&self) -> Vec<Mark> {
        legend::state()
    }

    fn is_typing(&self) -> bool {
        self.view.filter.is_typing()
    }
}
