//! The four ways to arrange a plan's changes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::hash_of;
use super::outline::{Builder, Kind, Outline};
use super::{Counts, EntryId, Review, Root, Styled, estate_tree};
use crate::address;
use crate::effect::Effect;
use crate::role::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Cause,
    Module,
    Dependency,
    Apply,
}

impl Order {
    pub(crate) const ALL: [Self; 4] = [Self::Cause, Self::Module, Self::Dependency, Self::Apply];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Module => "module",
            Self::Dependency => "dependency",
            Self::Apply => "apply order",
        }
    }

    /// A plan that only creates or only destroys has no causes worth showing, so it opens by dependency.
    pub(crate) fn best_for(review: &Review) -> Self {
        let mut roots = review
            .own_changes()
            .map(|id| review.entries[id].cause.root)
            .peekable();
        let is_uniform = roots.peek().is_some()
            && roots.all(|root| matches!(root, Root::Added | Root::Destroying | Root::Untraced));
        let changes_in_place =
            review.counts.of(Effect::Update) + review.counts.of(Effect::Replace) > 0;
        if is_uniform && !changes_in_place {
            Self::Dependency
        } else {
            Self::Cause
        }
    }
}

/// New instances of one block are listed one by one up to this many.
const FEW: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Changes,
    /// Unchanged objects too.
    Everything,
}

pub fn build(review: &Review, order: Order, scope: Scope) -> Outline {
    let mut tree = Builder::new(review);
    match order {
        Order::Cause => by_cause(review, &mut tree),
        Order::Module => by_module(review, &mut tree),
        Order::Dependency => by_dependency(review, &mut tree),
        Order::Apply => by_stage(review, &mut tree),
    }
    let having = |effect| {
        review
            .ids()
            .filter(|id| review.entries[*id].effect == effect)
            .collect::<Vec<_>>()
    };
    let (opened, drifted): (Vec<_>, Vec<_>) = (having(Effect::Drift).into_iter())
        .partition(|id| !review.entries[*id].outside_wildcards.is_empty());
    if !opened.is_empty() {
        let label = Styled::new(Role::Warning, "Wildcards added outside");
        let group = tree.add(None, Kind::Group(label, Some(Root::Drift)));
        for id in opened {
            tree.add(Some(group), Kind::Entry(id));
        }
    }
    if review.changed_outputs().next().is_some() {
        tree.add(None, Kind::Outputs);
    }
    if review.root_reads().next().is_some() {
        let group = tree.add_secondary(Styled::new(Role::Dim, "Reads of other roots"));
        for id in review.root_reads() {
            tree.add(Some(group), Kind::Entry(id));
        }
    }
    let unchanged = having(Effect::Unchanged);
    if !drifted.is_empty() {
        let label = review.root_label(Root::Refreshed);
        let group = if review.is_refresh_only() {
            tree.add(None, Kind::Group(label, Some(Root::Refreshed)))
        } else {
            tree.add_secondary(Styled::new(Role::Dim, label.to_string()))
        };
        Forest::flat(review).add_to(&mut tree, Some(group), drifted);
    }

    if scope == Scope::Everything && !unchanged.is_empty() {
        let group = tree.add_secondary(Styled::new(Role::Dim, "Unchanged"));
        for id in unchanged {
            tree.add(Some(group), Kind::Entry(id));
        }
    }
    let outline = tree.finish();
    if review.is_estate() {
        return estate_tree::by_root(review, &outline);
    }
    outline
}

/// Changes, each under at most one other.
struct Forest<'a> {
    review: &'a Review,
    children: FxHashMap<EntryId, Vec<EntryId>>,
    /// The number of descendants of each change that has any.
    sizes: FxHashMap<EntryId, usize>,
    /// The changes with a descendant that destroys data.
    above_data_loss: FxHashSet<EntryId>,
}

impl<'a> Forest<'a> {
    fn flat(review: &'a Review) -> Self {
        Self {
            review,
            children: FxHashMap::default(),
            sizes: FxHashMap::default(),
            above_data_loss: FxHashSet::default(),
        }
    }

    /// Also gives the changes that have no parent. `parent` must not loop.
    fn new(
        review: &'a Review,
        parent: impl Fn(EntryId) -> Option<EntryId>,
    ) -> (Self, Vec<EntryId>) {
        let mut forest = Self::flat(review);
        let mut roots = Vec::new();
        for id in review.own_changes() {
            let is_in_same_root =
                |other: &EntryId| review.estate_root_of(*other) == review.estate_root_of(id);
            let is_listed = |other: &EntryId| !review.entries[*other].reads_root;
            match parent(id).filter(is_in_same_root).filter(is_listed) {
                Some(parent) => forest.children.entry(parent).or_default().push(id),
                None => roots.push(id),
            }
        }
        let mut downward: Vec<_> = roots
            .iter()
            .copied()
            .filter(|id| forest.children.contains_key(id))
            .collect();
        let mut next = 0;
        while let Some(&id) = downward.get(next) {
            downward.extend(
                forest.children[&id]
                    .iter()
                    .filter(|id| forest.children.contains_key(id)),
            );
            next += 1;
        }
        for id in downward.into_iter().rev() {
            let size = forest.children[&id]
                .iter()
                .map(|child| 1 + forest.size(*child))
                .sum();
            forest.sizes.insert(id, size);
            if forest.loses_data(&forest.children[&id]) {
                forest.above_data_loss.insert(id);
            }
        }
        (forest, roots)
    }

    fn size(&self, id: EntryId) -> usize {
        self.sizes.get(&id).copied().unwrap_or(0)
    }

    /// Whether any of these changes, or of their descendants, destroys data.
    fn loses_data(&self, ids: &[EntryId]) -> bool {
        let entries = &self.review.entries;
        (ids.iter()).any(|id| entries[*id].loses_data || self.above_data_loss.contains(id))
    }

    /// Adds `roots` and all their descendants under `parent`, folding similar siblings.
    fn add_to(&self, tree: &mut Builder, parent: Option<usize>, roots: Vec<EntryId>) {
        let mut pending = vec![(parent, roots)];
        while let Some((parent, siblings)) = pending.pop() {
            for members in self.fold(siblings) {
                let fingerprint = |id: &EntryId| self.review.entries[*id].fingerprint;
                let identical = members
                    .iter()
                    .all(|id| fingerprint(id) == fingerprint(&members[0]));
                let parent = match members.len() {
                    1 => parent,
                    _ => Some(tree.add(parent, Kind::Fold { identical })),
                };
                for id in members {
                    let node = tree.add(parent, Kind::Entry(id));
                    pending.extend(
                        self.children
                            .get(&id)
                            .map(|below| (Some(node), below.clone())),
                    );
                }
            }
        }
    }

    /// Sorts siblings into rows: the dangerous first, and single changes before folds.
    fn fold(&self, siblings: Vec<EntryId>) -> Vec<Vec<EntryId>> {
        let review = self.review;
        let mut sets: Vec<Vec<EntryId>> = Vec::new();
        let mut known = FxHashMap::default();
        for id in siblings {
            let entry = &review.entries[id];
            let key = match entry.effect {
                Effect::Destroy => match &review.resource(id).action_reason {
                    Some(reason) if review.deposed(id).is_none() => hash_of(reason),
                    _ => hash_of((entry.effect, entry.declaration)),
                },
                Effect::Create | Effect::Read => hash_of((entry.effect, entry.declaration)),
                _ => entry.fingerprint,
            };
            // What holds data folds only with other instances of its own block.
            let block = entry.loses_data.then_some(entry.declaration);
            let key = (
                key,
                block,
                review.estate_root_of(id),
                entry.still_used.is_some(),
            );
            let at = *known.entry(key).or_insert(sets.len());
            match sets.get_mut(at) {
                Some(set) => set.push(id),
                None => sets.push(vec![id]),
            }
        }
        let mut rows = Vec::with_capacity(sets.len());
        for set in sets {
            let is_alike = matches!(
                review.entries[set[0]].effect,
                Effect::Update | Effect::Replace | Effect::Drift
            );
            let heads_cascades = set.iter().any(|id| self.size(*id) > 0);
            if set.len() <= FEW && (heads_cascades || !is_alike) {
                rows.extend(set.into_iter().map(|id| vec![id]))
            } else {
                rows.push(set)
            }
        }
        rows.sort_by_cached_key(|set| {
            let size: usize = set.iter().map(|id| self.size(*id)).sum();
            let first = &review.entries[set[0]];
            let data = Reverse((first.loses_data, self.loses_data(set)));
            (data, first.effect, Reverse(size), set.len() > 1)
        });
        rows
    }
}

fn by_cause(review: &Review, tree: &mut Builder) {
    let (forest, roots) = Forest::new(review, |id| review.entries[id].cause.parent);
    let mut groups: BTreeMap<Root, (Counts, Vec<EntryId>)> = BTreeMap::new();
    for id in review.own_changes() {
        let entry = &review.entries[id];
        groups
            .entry(entry.cause.root)
            .or_default()
            .0
            .add(entry.effect);
    }
    for id in roots {
        groups
            .entry(review.entries[id].cause.root)
            .or_default()
            .1
            .push(id);
    }
    // Causes that destroy come first, led by those that destroy data. After them, small groups come
    // before large ones, so that a single change is not lost behind a sweeping one.
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_cached_key(|(_, (counts, roots))| {
        (
            !forest.loses_data(roots),
            Reverse(counts.destroyed()),
            counts.of(Effect::Update) == 0,
            counts.total(),
        )
    });
    for (root, (_, roots)) in groups {
        let group = tree.add(None, Kind::Group(review.root_label(root), Some(root)));
        forest.add_to(tree, Some(group), roots);
    }
}

fn by_module(review: &Review, tree: &mut Builder) {
    let mut modules: Vec<(&str, Vec<EntryId>)> = Vec::new();
    let mut known = FxHashMap::default();
    for id in review.own_changes() {
        let module = &*review.resource(id).module_address;
        let at = *known.entry(module).or_insert(modules.len());
        match modules.get_mut(at) {
            Some((_, ids)) => ids.push(id),
            None => modules.push((module, vec![id])),
        }
    }
    modules.sort_by_key(|(module, _)| !module.is_empty());
    let mut groups = FxHashMap::default();
    for (module, ids) in modules {
        let mut parent = None;
        for call in address::split_modules(module).0 {
            let label = Styled::new(Role::Strong, format!("module.{call}"));
            let add = || tree.add(parent, Kind::Group(label, None));
            parent = Some(*groups.entry((parent, call)).or_insert_with(add));
        }
        if module.is_empty() {
            parent = Some(tree.add(
                None,
                Kind::Group(Styled::new(Role::Strong, "root module"), None),
            ));
        }
        Forest::flat(review).add_to(tree, parent, ids);
    }
}

fn by_dependency(review: &Review, tree: &mut Builder) {
    let declarations = &review.declarations;
    let depth = |at: usize| declarations.get(at).depth;
    let first_change: Vec<_> = (0..declarations.len())
        .map(|at| {
            declarations
                .get(at)
                .entries
                .iter()
                .copied()
                .find(|id| review.entries[*id].is_own_change())
        })
        .collect();
    // Each block goes under the deepest changing block that it depends on, directly or not.
    let mut upward: Vec<_> = (0..declarations.len()).collect();
    upward.sort_by_key(|at| depth(*at));
    let mut parent_blocks: Vec<Option<usize>> = vec![None; declarations.len()];
    for at in upward {
        let below = declarations
            .get(at)
            .dependencies
            .iter()
            .filter(|other| depth(**other) < depth(at));
        let changed = below.filter_map(|other| {
            first_change[*other]
                .map(|_| *other)
                .or(parent_blocks[*other])
        });
        parent_blocks[at] = changed.max_by_key(|other| (depth(*other), Reverse(*other)));
    }
    let place = |id: EntryId, declaration: usize| {
        let resource = review.resource(id);
        (
            declaration,
            &*resource.module_address,
            resource.index.text(),
        )
    };
    let by_instance: FxHashMap<_, _> = review
        .own_changes()
        .map(|id| (place(id, review.entries[id].declaration), id))
        .collect();
    let (forest, roots) = Forest::new(review, |id| {
        let parent_block = parent_blocks[review.entries[id].declaration]?;
        let (_, module, key) = place(id, parent_block);
        let same_key = [key, "null", "0"]
            .iter()
            .find_map(|key| by_instance.get(&(parent_block, module, key)));
        same_key.copied().or(first_change[parent_block])
    });
    forest.add_to(tree, None, roots);
}

fn by_stage(review: &Review, tree: &mut Builder) {
    let mut stages: BTreeMap<i64, Vec<EntryId>> = BTreeMap::new();
    for id in review.own_changes() {
        let entry = &review.entries[id];
        let depth = review.declarations.get(entry.declaration).depth as i64;
        let estimate = if entry.effect == Effect::Destroy {
            -1 - depth
        } else {
            depth
        };
        let stage = review
            .extension
            .stages
            .get(id)
            .map_or(estimate, |stage| i64::from(*stage));
        stages.entry(stage).or_default().push(id);
    }
    let qualifier = if review.extension.stages.is_empty() {
        " (estimated)"
    } else {
        ""
    };
    for (number, ids) in stages.into_values().enumerate() {
        let label =
            Styled::new(Role::Strong, format!("Stage {}", number + 1)).and(Role::Dim, qualifier);
        let group = tree.add(None, Kind::Group(label, None));
        Forest::flat(review).add_to(tree, Some(group), ids);
    }
}
