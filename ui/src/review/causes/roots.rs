//! Giving each change all its causes, and choosing the one that it is listed under.

use rustc_hash::FxHashMap;

use super::reads::Reads;
use crate::document::{Action, CauseKind};
use crate::effect::Effect;
use crate::review::{Cause, EntryId, Link, Review, Root};

/// A change at the end of a long cascade is given no more causes than this.
const MAX_ROOTS: usize = 12;

/// Causes, each with the attribute that it changes. The name is empty for the change as a whole.
type Roots = Vec<(String, Root)>;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Waiting,
    Done,
}

pub(super) fn assign(review: &mut Review) {
    let same = first_with_same_words(review);
    let mut reads = Reads::default();
    let own: Vec<Roots> = (review.ids())
        .map(|id| own_roots(review, id, &same, &mut reads))
        .collect();
    review.provenance.reads = reads.into_lists();
    let mut uses: FxHashMap<Root, usize> = FxHashMap::default();
    for (_, root) in own.iter().flatten() {
        *uses.entry(*root).or_default() += 1;
    }

    // Each change comes after those that it follows. Chains can be long, so this does not recurse.
    let mut state = vec![Visit::New; own.len()];
    let mut all: Vec<Roots> = vec![Vec::new(); own.len()];
    let mut pending: Vec<_> = review.ids().rev().collect();
    while let Some(&id) = pending.last() {
        if state[id] == Visit::New {
            state[id] = Visit::Waiting;
            let sources = review.entries[id].links.iter().map(|link| link.source);
            pending.extend(sources.filter(|source| state[*source] == Visit::New));
            continue;
        }
        pending.pop();
        if state[id] == Visit::Waiting {
            let links = review.entries[id].links.iter();
            let links: Vec<_> = links.filter(|it| state[it.source] == Visit::Done).collect();
            let (cause, roots) = decide(review, id, &own[id], &links, &all, &uses);
            (review.entries[id].cause, all[id]) = (cause, roots);
            state[id] = Visit::Done;
        }
    }
}

/// For each cause, the first that reads alike, such as `timestamp()` in another place.
fn first_with_same_words(review: &Review) -> Vec<usize> {
    let mut first = FxHashMap::default();
    let causes = 0..review.extension.causes.len();
    let label = |at| review.root_label(Root::Difference(at));
    causes
        .map(|at| *first.entry(label(at)).or_insert(at))
        .collect()
}

/// The cause that the plan itself gives for an action.
pub(super) fn stated_root(review: &Review, id: EntryId) -> Option<Root> {
    let resource = review.resource(id);
    let reason = resource.action_reason.as_deref().unwrap_or("");
    let drift = review.drift(id);
    match review.entries[id].effect {
        Effect::Drift if !review.entries[id].outside_wildcards.is_empty() => Some(Root::Drift),
        Effect::Drift if drift.is_some_and(|it| it.action == Action::Delete) => Some(Root::Deleted),
        Effect::Drift => Some(Root::Refreshed),
        Effect::Import | Effect::Move | Effect::Forget => Some(Root::StateOnly),
        _ if resource.deposed.is_some() || reason == "replace_because_tainted" => {
            Some(Root::Unfinished)
        }
        _ if reason == "replace_by_request" => Some(Root::Requested),
        Effect::Destroy if review.is_destroy() || reason.is_empty() => Some(Root::Destroying),
        _ if drift.is_some_and(|drift| drift.action == Action::Delete) => Some(Root::Deleted),
        _ if review.is_imported(id) => Some(Root::Imported),
        _ => None,
    }
}

/// The causes that do not come through another change.
fn own_roots(review: &Review, id: EntryId, same: &[usize], reads: &mut Reads) -> Roots {
    let entry = &review.entries[id];
    let mut roots = Roots::from_iter(stated_root(review, id).map(|root| (String::new(), root)));
    if !entry.effect.is_planned() {
        return roots;
    }
    let is_stated = !roots.is_empty();
    for attribute in entry.notable().filter(|attribute| attribute.drifted) {
        roots.push((attribute.name.clone(), Root::Drift));
    }
    let is_known = !roots.is_empty();
    let mut read = Vec::new();
    for (used, cause) in review.causes_of(id) {
        match cause.kind {
            CauseKind::Read => read.push((used.attribute.clone(), cause.subject.clone())),
            CauseKind::Unchanged if is_known => {}
            _ => roots.push((used.attribute.clone(), Root::Difference(same[used.cause]))),
        }
    }
    if review.explanation(id).is_none() {
        read = reads.of_traces(review, id);
    }
    read.retain(|(name, _)| !is_stated && !roots.iter().any(|(known, _)| known == name));
    let root = reads.root(read.iter().map(|(_, subject)| subject));
    roots.extend(read.into_iter().filter_map(|(name, _)| Some((name, root?))));
    roots.dedup();
    roots
}

/// Whether an attribute is why a change is what it is. For a replacement, only what forces it is.
pub(super) fn is_deciding(review: &Review, id: EntryId, attribute: &str) -> bool {
    let entry = &review.entries[id];
    let attribute = entry.attribute(attribute);
    entry.effect != Effect::Replace || attribute.is_none_or(|it| it.forces_replacement)
}

/// The argument of a link's source that is read. What the provider sets follows from them all.
pub(super) fn argument_read<'a>(review: &Review, link: &'a Link) -> Option<&'a str> {
    let source = &review.entries[link.source];
    let read = link.read.as_deref()?;
    let is_argument = source.attribute(read).is_some_and(|it| !it.minor);
    (is_argument && source.effect != Effect::Create && source.effect != Effect::Read)
        .then_some(read)
}

/// The causes that reach a change through one link.
fn inherited(review: &Review, link: &Link, all: &[Roots]) -> Vec<Root> {
    let having = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<Root> {
        let roots = all[link.source].iter();
        roots
            .filter(|(name, _)| is_wanted(name))
            .map(|(_, root)| *root)
            .collect()
    };
    let read = argument_read(review, link);
    let mut roots = having(&|name| Some(name) == read);
    // An argument gets its value from the configuration, whatever was done to it outside.
    roots.retain(|root| *root != Root::Drift);
    if roots.is_empty() {
        roots = having(&|name| is_deciding(review, link.source, name));
    }
    // The source's own heading comes first, so that this change can be listed under the source.
    roots.sort_by_key(|root| *root != review.entries[link.source].cause.root);
    roots
}

fn decide(
    review: &Review,
    id: EntryId,
    own: &Roots,
    links: &[&Link],
    all: &[Roots],
    uses: &FxHashMap<Root, usize>,
) -> (Cause, Roots) {
    let effect = review.entries[id].effect;
    let mut roots = own.clone();
    let mut leading = None;
    for link in links {
        // A new object is wanted for its own sake, whatever it reads.
        if effect == Effect::Create && !link.attribute.is_empty() {
            continue;
        }
        let through = inherited(review, link, all);
        if leading.is_none() && is_deciding(review, id, &link.attribute) {
            leading = through.first().map(|root| (link.source, *root));
        }
        for root in through {
            let named = (link.attribute.clone(), root);
            if roots.len() < own.len() + MAX_ROOTS && !roots.contains(&named) {
                roots.push(named);
            }
        }
    }
    // Of several causes the rarest is chosen, so that an unusual edit stands out.
    let deciding = own.iter().filter(|(name, _)| is_deciding(review, id, name));
    let rarest = deciding
        .map(|(_, root)| *root)
        .min_by_key(|root| (!root.is_known(), uses[root]));
    let stated = stated_root(review, id);
    // An update that has a cause of its own is listed under that, where it will be seen.
    let stands_apart = rarest.is_some_and(|own| {
        effect == Effect::Update && own.is_known() && leading.is_some_and(|(_, root)| root != own)
    });
    let leading = leading.filter(|_| stated.is_none() && !stands_apart);
    let root = stated
        .or(leading.map(|(_, root)| root))
        .or(rarest)
        .unwrap_or(match effect {
            Effect::Create | Effect::Read => Root::Added,
            Effect::Destroy => Root::Removed,
            _ => roots.first().map_or(Root::Untraced, |(_, root)| *root),
        });
    if !roots.iter().any(|(_, known)| *known == root) {
        roots.push((String::new(), root));
    }

    let mut others = Vec::new();
    for (_, other) in &roots {
        if *other != root && other.is_known() && !others.contains(other) {
            others.push(*other);
        }
    }
    let follows = leading.map(|(source, _)| source);
    let mut sources = links.iter().map(|link| link.source);
    let has_same_root = |source: &EntryId| review.entries[*source].cause.root == root;
    let parent = match effect {
        Effect::Create if stated.is_none() => sources.find(has_same_root),
        _ => follows.filter(has_same_root),
    };
    let cause = Cause {
        parent,
        follows,
        root,
        others,
    };
    (cause, roots)
}
