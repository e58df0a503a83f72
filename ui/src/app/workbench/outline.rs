//! The rows of the tree: by module, by dependency, or as a search has ranked them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::host::Snapshot;
use crate::address::{Address, declaration, split_key};
use crate::app::tree::Nodes;
use crate::app::tree_with_detail::TreeWithDetail;
use crate::graph::tree_parents;
use crate::review::StoredState;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Module,
    Dependency,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Heading,
    /// A module, or the instances of one resource.
    Group,
    /// The instances of one block in several instances of its module, which no address names.
    Declaration,
    Item(usize),
    /// An address that is in doubt, and has no object.
    Doubt,
}

/// Names a row in every reading of the state, so that the cursor and the folds outlast an edit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key(u64);

impl Key {
    fn of(parts: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        parts.hash(&mut hasher);
        Self(hasher.finish())
    }

    pub(super) fn of_group(address: &str) -> Self {
        Self::of(address)
    }

    pub(super) fn of_object(address: &str, deposed: Option<&str>) -> Self {
        Self::of((address, deposed))
    }

    pub(super) fn of_item(state: &StoredState, at: usize) -> Self {
        let item = &state.items[at];
        Self::of_object(item.address.as_str(), item.deposed_key())
    }
}

pub(super) struct Node {
    pub key: Key,
    pub kind: Kind,
    pub address: Address,
    /// How many objects or outputs it stands for.
    pub count: usize,
    starts_open: bool,
}

#[derive(Default)]
pub(super) struct Outline {
    nodes: Vec<Node>,
    parents: Vec<Option<usize>>,
}

/// An outline on the screen.
#[derive(Default)]
pub(super) struct Listing {
    nodes: FxHashMap<Key, Node>,
    pub view: TreeWithDetail<Key>,
}

impl Outline {
    pub(super) fn new(snapshot: &Snapshot, order: Order) -> Self {
        let state = &snapshot.state;
        let (outputs, objects): (Vec<_>, Vec<_>) =
            (0..state.items.len()).partition(|at| state.items[*at].is_output);
        let mut outline = Self::default();
        outline.add_doubts_without_object(snapshot);
        match order {
            Order::Module => outline.add_by_module(state, &objects),
            Order::Dependency => outline.add_by_dependency(state, &objects),
        }
        outline.add_heading("outputs", state, &outputs);
        outline
    }

    fn add(&mut self, parent: Option<usize>, key: Key, address: Address, kind: Kind) -> usize {
        self.nodes.push(Node {
            key,
            kind,
            address,
            count: 0,
            starts_open: true,
        });
        self.parents.push(parent);
        self.nodes.len() - 1
    }

    fn add_group(&mut self, parent: Option<usize>, address: &str, kind: Kind) -> usize {
        self.add(parent, Key::of_group(address), Address::new(address), kind)
    }

    fn add_item(&mut self, parent: Option<usize>, state: &StoredState, at: usize) -> usize {
        let mut above = parent;
        while let Some(group) = above {
            self.nodes[group].count += 1;
            above = self.parents[group];
        }
        let address = state.items[at].address.clone();
        self.add(parent, Key::of_item(state, at), address, Kind::Item(at))
    }

    pub(super) fn add_heading(&mut self, title: &str, state: &StoredState, items: &[usize]) {
        if items.is_empty() {
            return;
        }
        let heading = self.add_group(None, title, Kind::Heading);
        for item in items {
            self.add_item(Some(heading), state, *item);
        }
    }

    fn add_doubts_without_object(&mut self, snapshot: &Snapshot) {
        if snapshot.doubts.is_empty() {
            return;
        }
        let state = &snapshot.state;
        let items = 0..state.items.len();
        let mut listed: FxHashSet<_> = items.map(|at| Key::of_item(state, at)).collect();
        let mut heading = None;
        for doubt in &snapshot.doubts {
            let key = Key::of_object(&doubt.address, doubt.deposed.as_deref());
            if listed.insert(key) {
                let heading = *heading
                    .get_or_insert_with(|| self.add_group(None, "not in the state", Kind::Heading));
                self.nodes[heading].count += 1;
                self.add(
                    Some(heading),
                    key,
                    Address::new(&doubt.address),
                    Kind::Doubt,
                );
            }
        }
    }

    /// Adds a block's only object, or a closed fold of its several.
    fn add_block(&mut self, parent: Option<usize>, state: &StoredState, items: &[usize]) -> usize {
        if let [only] = items {
            return self.add_item(parent, state, *only);
        }
        let resource = resource_of(state, items[0]);
        let block = if items.iter().all(|at| resource_of(state, *at) == resource) {
            self.add_group(parent, resource, Kind::Group)
        } else {
            self.add_group(parent, &declaration(resource), Kind::Declaration)
        };
        self.nodes[block].starts_open = false;
        for item in items {
            self.add_item(Some(block), state, *item);
        }
        block
    }

    fn add_by_module(&mut self, state: &StoredState, objects: &[usize]) {
        let mut modules: Vec<usize> = Vec::new();
        for block in objects.chunk_by(|a, b| resource_of(state, *a) == resource_of(state, *b)) {
            let module = state.items[block[0]].module;
            while module.is_some_and(|module| module >= modules.len()) {
                let (address, caller) = &state.modules[modules.len()];
                let parent = caller.map(|caller| modules[caller]);
                modules.push(self.add_group(parent, address.as_str(), Kind::Group));
            }
            self.add_block(module.map(|module| modules[module]), state, block);
        }
    }

    fn add_by_dependency(&mut self, state: &StoredState, objects: &[usize]) {
        let mut blocks = BTreeMap::<_, Vec<_>>::new();
        for at in objects {
            let name = declaration(state.items[*at].address.as_str());
            blocks.entry(name).or_default().push(*at);
        }
        let blocks = Vec::from_iter(blocks);
        let places: FxHashMap<_, _> = (blocks.iter().enumerate())
            .map(|(at, (name, _))| (name, at))
            .collect();
        let needs = |block: usize| {
            let names = state.items[blocks[block].1[0]].dependencies().iter();
            names.filter_map(|name| places.get(name).copied())
        };
        let nodes: Vec<_> = (blocks.iter())
            .map(|(_, items)| self.add_block(None, state, items))
            .collect();
        let parents = tree_parents(blocks.len(), needs, |_| true);
        for (block, parent) in parents.into_iter().enumerate() {
            self.parents[nodes[block]] = parent.map(|parent| nodes[parent]);
            if let Some(parent) = parent {
                self.nodes[nodes[parent]].starts_open = true;
            }
        }
    }
}

/// An item's address without its last key.
pub(super) fn resource_of(state: &StoredState, at: usize) -> &str {
    split_key(state.items[at].address.as_str()).0
}

impl Listing {
    pub(super) fn set(&mut self, Outline { nodes, parents }: Outline) {
        let tree = Nodes::from_parents(&parents, 0..nodes.len(), |tree, at, depth| {
            let added = tree.push(nodes[at].key, depth);
            added.starts_open = nodes[at].starts_open;
            added.is_group = !matches!(nodes[at].kind, Kind::Item(_) | Kind::Doubt);
        });
        self.view.tree.set_nodes(tree, None);
        self.nodes = nodes.into_iter().map(|node| (node.key, node)).collect();
    }

    /// The nodes apart from the view, which changes as it is drawn.
    pub(super) fn parts(&mut self) -> (&FxHashMap<Key, Node>, &mut TreeWithDetail<Key>) {
        (&self.nodes, &mut self.view)
    }

    pub(super) fn selected(&self) -> Option<&Node> {
        self.nodes.get(&self.view.tree.selected_key()?)
    }

    /// Says whether there is such a row.
    pub(super) fn select(&mut self, key: Key) -> bool {
        let nodes = self.view.tree.nodes();
        let Some(node) = nodes.all().find(|node| nodes[*node].key == key) else {
            return false;
        };
        self.view.tree.select(node);
        self.view.panels.scroll_to_start();
        true
    }
}
