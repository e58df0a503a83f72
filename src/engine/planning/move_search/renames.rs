//! What pairs say of each other through their addresses. If `module.a.x` became `module.b.x`, then
//! `module.a.y` may be `module.b.y`. If that one is plainly another object, the first is in doubt.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Sides;
use super::judging::Judge;
use super::lists::Lists;
use super::{Basis, Pair, dependents};
use crate::moves::parts::{self, Part};
use planwalk_lang::addr::InstanceKey;

/// One part or row of parts that takes the place of another.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Rename {
    Beginning(Vec<Part>, Vec<Part>),
    /// A `for_each` key, in any block or call of one module instance. Blocks that run over the same
    /// names share their fate.
    Key(KeyInModule, KeyInModule),
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct KeyInModule {
    module: Vec<Part>,
    key: Part,
}

impl KeyInModule {
    /// The innermost `for_each` key of `address` that `other` does not keep.
    fn only_in(address: &[Part], other: &[Part]) -> Option<Self> {
        let mut others: Vec<_> = other.iter().collect();
        let mut found = None;
        for (at, key) in address.iter().enumerate() {
            if let Some(kept) = others.iter().position(|it| *it == key) {
                others.remove(kept);
            } else if matches!(key, Part::Key(InstanceKey::Str(_))) {
                found = Some(Self {
                    module: address[..at - 1].to_vec(),
                    key: key.clone(),
                });
            }
        }
        found
    }
}

impl Rename {
    fn of_beginning(pair: &Pair) -> Self {
        let (mut from, mut to) = (parts::of(pair.from.address()), parts::of(pair.to.address()));
        let ending = parts::shared_ending(&from, &to);
        from.truncate(from.len() - ending);
        to.truncate(to.len() - ending);
        Self::Beginning(from, to)
    }

    /// The same rename, narrowed to each element of a list of modules that holds the pair, from the
    /// outside in.
    fn of_list_elements(pair: &Pair) -> Vec<Self> {
        let (from, to) = (parts::of(pair.from.address()), parts::of(pair.to.address()));
        let mut renames = Vec::new();
        // The last two parts are the block and its key.
        for inside in (2..parts::shared_ending(&from, &to)).rev() {
            let (from, to) = (&from[..from.len() - inside], &to[..to.len() - inside]);
            if matches!(from.last(), Some(Part::Key(InstanceKey::Int(_)))) {
                renames.push(Self::Beginning(from.to_vec(), to.to_vec()));
            }
        }
        renames
    }

    /// Whether this is about one instance of the module call that `other` renames.
    fn is_instance_of(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Beginning(own, _), Self::Beginning(call, _))
            if own.len() == call.len() + 1)
    }

    /// A change of key is one, whatever else is renamed with it.
    fn of_key_or_beginning(pair: &Pair) -> Self {
        let (from, to) = (parts::of(pair.from.address()), parts::of(pair.to.address()));
        let old = KeyInModule::only_in(&from, &to);
        match old.zip(KeyInModule::only_in(&to, &from)) {
            Some((old, new)) => Self::Key(old, new),
            None => Self::of_beginning(pair),
        }
    }
}

/// How much speaks for a rename, and against it.
#[derive(Default)]
struct Evidence {
    has_answer: bool,
    named_pairs: usize,
    distinct_pairs: usize,
    /// Objects that it would pair, and whose values differ.
    conflicts: usize,
    /// Those among them whose names differ. They are not counted for the instances of one block.
    name_conflicts: usize,
}

impl Evidence {
    fn is_strong(&self) -> bool {
        // Two callers of one module share all that it fixes, so only names outweigh names.
        self.has_answer
            || self.named_pairs > self.name_conflicts
            || (self.name_conflicts == 0 && self.distinct_pairs > self.conflicts)
    }

    fn speaks_against(&self, rename: &Rename, pair: &Pair, judge: &Judge) -> bool {
        let needs_support = match rename {
            // A key is a name, so another key needs something to show that the object is the same.
            Rename::Key(..) => true,
            Rename::Beginning(from, to) => {
                self.conflicts > 0 && !from.is_empty() && !to.is_empty() && !judge.is_named(pair)
            }
        };
        needs_support && !self.is_strong()
    }
}

fn weigh<'a>(
    renames: impl Iterator<Item = (Rename, &'a Pair)>,
    implied: &[(Rename, Pair)],
    judge: &Judge,
) -> FxHashMap<Rename, Evidence> {
    let mut all: FxHashMap<_, Evidence> = FxHashMap::default();
    let mut paired_blocks = FxHashSet::default();
    for (rename, pair) in renames {
        if judge.is_distinct(pair) {
            paired_blocks.insert(&pair.from.address().resource);
        }
        let counts = !matches!(rename, Rename::Key(..)) || judge.has_own_text(pair);
        let evidence = all.entry(rename).or_default();
        evidence.has_answer |= pair.basis == Basis::Operator;
        evidence.named_pairs += usize::from(counts && judge.is_named(pair));
        evidence.distinct_pairs += usize::from(counts && judge.is_distinct(pair));
    }
    for (rename, pair) in implied {
        // In a list of which other elements move, one that differs has only been exchanged.
        let from = pair.from.address();
        if matches!(from.key, InstanceKey::Int(_)) && paired_blocks.contains(&from.resource) {
            continue;
        }
        if let Some(evidence) = all.get_mut(rename) {
            evidence.conflicts += usize::from(!pair.fits());
            let is_of_block = matches!(rename, Rename::Beginning(from, _)
                if matches!(from.last(), Some(Part::Block(_))));
            let has_another_name = pair.changed_names().next().is_some();
            evidence.name_conflicts += usize::from(has_another_name && !is_of_block);
        }
    }
    all
}

/// The pairs that `renames` make of `rest`. What has been renamed in two ways implies nothing.
fn implied<'a>(renames: impl Iterator<Item = &'a Rename>, rest: &Sides) -> Vec<(Rename, Pair)> {
    let (mut of_beginnings, mut of_keys) = (FxHashMap::default(), FxHashMap::default());
    for rename in renames {
        let sole = match rename {
            Rename::Beginning(from, _) => of_beginnings.entry(&from[..]).or_insert(Some(rename)),
            Rename::Key(from, _) => {
                let place = (&from.module[..], &from.key);
                of_keys.entry(place).or_insert(Some(rename))
            }
        };
        sole.take_if(|earlier| *earlier != rename);
    }
    let new = rest
        .new
        .iter()
        .map(|side| (parts::of(side.address()), side));
    let new: FxHashMap<_, _> = new.collect();
    let mut pairs = Vec::new();
    for from in &rest.old {
        let old = parts::of(from.address());
        // The narrowest rename comes first.
        for at in (0..old.len()).rev() {
            let module = &old[..at.saturating_sub(1)];
            let renames = [
                of_keys.get(&(module, &old[at])),
                of_beginnings.get(&old[..at]),
            ];
            for rename in renames.into_iter().flatten().flatten() {
                let address = match rename {
                    Rename::Beginning(_, to) => [to, &old[at..]].concat(),
                    Rename::Key(_, to) => {
                        let step = [old[at - 1].clone(), to.key.clone()];
                        [&to.module, &step[..], &old[at + 1..]].concat()
                    }
                };
                if let Some(to) = new.get(&address).filter(|to| to.kind == from.kind) {
                    pairs.push(((*rename).clone(), Pair::new(from, to, Basis::Values)));
                }
            }
        }
    }
    pairs
}

/// Pairs of `rest` that follow from the accepted and the suggested ones. No side is in two of them.
pub(super) fn by_address(
    accepted: &[Pair],
    suggested: &[Pair],
    rest: &Sides,
    judge: &Judge,
    is_worth_trying: &dyn Fn(&Pair) -> bool,
) -> Vec<Pair> {
    if rest.old.is_empty() || rest.new.is_empty() {
        return Vec::new();
    }
    let mut examples = BTreeMap::new();
    for pair in accepted.iter().chain(suggested) {
        examples.entry(Rename::of_beginning(pair)).or_insert(pair);
    }
    let mut implied = implied(examples.keys(), rest);
    // Where two objects would get one address, the narrower rename knows better.
    implied.sort_by_key(|(rename, _)| match rename {
        Rename::Beginning(from, _) => Reverse(from.len()),
        Rename::Key(from, _) => Reverse(from.module.len()),
    });
    let renames = accepted.iter().map(|it| (Rename::of_beginning(it), it));
    let evidence = weigh(renames, &implied, judge);
    let paired = accepted
        .iter()
        .chain(suggested)
        .flat_map(|it| [&it.from, &it.to]);
    let sides = paired.chain(&rest.old).chain(&rest.new);
    let lists = Lists::among(sides.map(|side| side.address()));
    // Where its keys change, what uses an object knows better than a rename. Elsewhere a rename
    // does, since it holds even if the user has an update.
    let (mut pairs, with_same_keys): (Vec<_>, Vec<_>) =
        dependents::suggest(accepted.iter().chain(suggested), rest, judge)
            .into_iter()
            .partition(|it| judge.old_keys(&it.from.change) != judge.new_keys(it.to.address()));
    for (rename, mut pair) in implied {
        // A name that the root module had, or has now, is too common to say much.
        let is_specific = matches!(&rename, Rename::Beginning(from, to)
            if !from.is_empty() && !to.is_empty());
        if is_specific && evidence.get(&rename).is_some_and(Evidence::is_strong) {
            pair.basis = if is_in_list(&pair, &lists) {
                Basis::SameIndex
            } else {
                Basis::ConfirmedRename
            };
        } else if pair.fits() {
            pair.basis = Basis::Rename(examples[&rename].to.address().clone());
        } else {
            continue;
        }
        pairs.push(pair);
    }
    pairs.extend(with_same_keys);
    pairs.retain(is_worth_trying);
    let mut taken = FxHashSet::default();
    pairs.retain(|pair| {
        let (from, to) = pair.ends();
        !taken.contains(&to) && taken.insert(from) && taken.insert(to)
    });
    pairs
}

/// Whether the rename leaves an index of one of `lists` as it was.
fn is_in_list(pair: &Pair, lists: &Lists) -> bool {
    let ends = [&pair.from, &pair.to].map(|side| parts::of(side.address()));
    let ending = parts::shared_ending(&ends[0], &ends[1]);
    ends.iter().any(|address| {
        (address.len() - ending..address.len()).any(|at| lists.has_index_at(address, at))
    })
}

/// The accepted pairs that are in doubt, and the others. When one tenant leaves and another comes,
/// their passwords look alike, and only what stands beside them shows that they are not one.
pub(super) fn split_contradicted(
    accepted: &[Pair],
    rest: &Sides,
    judge: &Judge,
) -> (Vec<Pair>, Vec<Pair>) {
    let renames: Vec<_> = accepted.iter().map(Rename::of_key_or_beginning).collect();
    let implied = implied(renames.iter(), rest);
    let evidence = weigh(renames.iter().cloned().zip(accepted), &implied, judge);
    // An index says nothing, so one element of a list can be exchanged while the others stay.
    let elements: Vec<_> = accepted.iter().map(Rename::of_list_elements).collect();
    let in_elements = (elements.iter().zip(accepted))
        .flat_map(|(renames, pair)| renames.iter().map(move |it| (it.clone(), pair)));
    let implied_in_elements = self::implied(elements.iter().flatten(), rest);
    let of_elements = weigh(in_elements, &implied_in_elements, judge);
    let (mut contradicted, mut others) = (Vec::new(), Vec::new());
    for ((pair, rename), elements) in accepted.iter().zip(&renames).zip(&elements) {
        let stands_by_itself =
            |it: &Rename| it.is_instance_of(rename) && of_elements[it].is_strong();
        let is_in_doubt = |it: &Rename| of_elements[it].speaks_against(it, pair, judge);
        if elements.iter().any(is_in_doubt)
            || (evidence[rename].speaks_against(rename, pair, judge)
                && !elements.iter().any(stands_by_itself))
        {
            contradicted.push(pair.clone());
        } else {
            others.push(pair.clone());
        }
    }
    (contradicted, others)
}
