//! Why each change happens.
//!
//! The plan says what each changed argument reads ([`crate::document::Hop`]). Here that is narrowed
//! to the other changes that it follows from ([`links`]) or, failing those, to the value that was
//! most likely edited ([`origin`]).

mod foreign;
mod links;
mod origin;
mod secrets;
mod why;

pub(super) use foreign::Configuration;
pub(crate) use why::WhyLine;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cause, EntryId, Link, Review, Root, Styled};
use crate::address;
use crate::document::{Action, HopKind, Location};
use crate::effect::Effect;
use crate::role::Role;

/// The arguments that decide which instances exist, or when they are replaced or read.
const META_ARGUMENTS: [&str; 4] = ["count", "for_each", "replace_triggered_by", "depends_on"];

/// Many resources may read one value that many others feed. Each is then followed through its share
/// of this many references, and at least [`MIN_REFERENCES_FOLLOWED`].
const REFERENCES_FOLLOWED: usize = 250_000;
const MIN_REFERENCES_FOLLOWED: usize = 256;

pub(super) fn assign(review: &mut Review) {
    secrets::hide(review);
    let hops = &mut review.extension.hops;
    for (at, hop) in hops.iter_mut().enumerate() {
        hop.from.retain(|from| *from < at);
    }
    let mut first = FxHashMap::default();
    let canonical = hops.iter().enumerate();
    let canonical =
        canonical.map(|(at, hop)| *first.entry((&hop.subject, &hop.location)).or_insert(at));
    review.provenance.canonical = canonical.collect();
    for trace in review.extension.traces.clone() {
        if trace.hop < review.extension.hops.len() {
            let traces = review.provenance.traces.entry(trace.address).or_default();
            traces.push((trace.attribute, trace.hop));
        }
    }

    let mut followers = vec![Vec::new(); review.entries.len()];
    for (id, links) in links::find(review).into_iter().enumerate() {
        for link in &links {
            if followers[link.source].last() != Some(&id) {
                followers[link.source].push(id);
            }
        }
        review.entries[id].links = links;
    }
    review.provenance.followers = followers;

    let (scores, origins) = origin::find(review);
    review.provenance.scores = scores;
    let mut state = vec![Visit::New; review.entries.len()];
    for id in review.ids() {
        assign_cause(review, id, &origins, &mut state);
    }
    if review.foreign {
        share_among_siblings(review);
    }
}

/// Where `count` cannot be traced, the instances that go take the cause of a sibling that
/// changes.
fn share_among_siblings(review: &mut Review) {
    let ids: Vec<_> = review.planned().collect();
    let resource = |id: &EntryId| address::split_key(review.address(*id)).0;
    let mut shared = Vec::new();
    for siblings in ids.chunk_by(|a, b| resource(a) == resource(b)) {
        let root = |id: &EntryId| review.entries[*id].cause.root;
        if let Some(value) = siblings
            .iter()
            .map(root)
            .find(|root| matches!(root, Root::Value(_)))
        {
            let untraced = siblings.iter().filter(|id| root(id) == Root::Removed);
            shared.extend(untraced.map(|id| (*id, value)));
        }
    }
    for (id, root) in shared {
        review.entries[id].cause.root = root;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Waiting,
    Done,
}

/// Gives a change its cause, after the changes that it follows. Chains can be long, so this does not recurse.
fn assign_cause(
    review: &mut Review,
    start: EntryId,
    origins: &[Option<Root>],
    state: &mut [Visit],
) {
    let mut pending = vec![start];
    while let Some(&id) = pending.last() {
        if state[id] == Visit::Done {
            pending.pop();
            continue;
        }
        let source = leading_link(review, id).map(|link| link.source);
        state[id] = Visit::Waiting;
        if let Some(source) = source.filter(|source| state[*source] == Visit::New) {
            pending.push(source);
            continue;
        }
        let source = source.filter(|source| state[*source] == Visit::Done);
        review.entries[id].cause = decide(review, id, source, origins[id]);
        state[id] = Visit::Done;
    }
}

/// The link that makes the change necessary. For a replacement, only what forces it counts.
fn leading_link(review: &Review, id: EntryId) -> Option<&Link> {
    let entry = &review.entries[id];
    entry
        .links
        .iter()
        .find(|link| match entry.attribute(&link.attribute) {
            Some(attribute) => entry.effect != Effect::Replace || attribute.forces_replacement,
            None => true,
        })
}

fn decide(review: &Review, id: EntryId, source: Option<EntryId>, origin: Option<Root>) -> Cause {
    let entry = &review.entries[id];
    let resource = review.resource(id);
    let reason = resource.action_reason.as_deref().unwrap_or("");
    let stated = match entry.effect {
        Effect::Drift => Some(Root::Drift),
        Effect::Import | Effect::Move | Effect::Forget => Some(Root::StateOnly),
        _ if resource.deposed.is_some() || reason == "replace_because_tainted" => {
            Some(Root::Unfinished)
        }
        _ if reason == "replace_by_request" => Some(Root::Requested),
        Effect::Destroy if review.is_destroy() || reason.is_empty() => Some(Root::Destroying),
        _ if review
            .drift(id)
            .is_some_and(|drift| drift.action == Action::Delete) =>
        {
            Some(Root::Drift)
        }
        _ => None,
    };
    if let Some(root) = stated {
        return Cause { parent: None, root };
    }
    if let Some(source) = source {
        let root = review.entries[source].cause.root;
        // An update that has an edit of its own is listed under that edit, where it will be seen.
        let stands_apart = entry.effect == Effect::Update
            && origin.is_some_and(|own| own != root && own != Root::Untraced);
        if !stands_apart {
            return Cause {
                parent: Some(source),
                root,
            };
        }
    }
    let root = match (origin, entry.effect) {
        (Some(root @ (Root::Value(_) | Root::Drift)), _) => root,
        (_, Effect::Create) => Root::Added,
        (_, Effect::Destroy) => Root::Removed,
        (origin, _) => origin.unwrap_or_default(),
    };
    Cause { parent: None, root }
}

impl Review {
    fn traces(&self, id: EntryId) -> &[(String, usize)] {
        let resource = address::split_key(self.address(id)).0;
        self.provenance
            .traces
            .get(resource)
            .map_or(&[], Vec::as_slice)
    }

    fn trace(&self, id: EntryId, attribute: &str) -> Option<usize> {
        self.traces(id)
            .iter()
            .find(|(name, _)| name == attribute)
            .map(|(_, hop)| *hop)
    }

    /// The meta-argument that accounts for this change, with its trace.
    fn meta_trace(&self, id: EntryId) -> Option<(&str, usize)> {
        let reason = self.resource(id).action_reason.as_deref();
        let names = match (self.entries[id].effect, reason) {
            (Effect::Create, _)
            | (
                _,
                Some(
                    "delete_because_count_index"
                    | "delete_because_each_key"
                    | "delete_because_no_module",
                ),
            ) => &META_ARGUMENTS[..2],
            (_, Some("replace_by_triggers")) => &META_ARGUMENTS[2..3],
            (_, Some("read_because_dependency_pending")) => &META_ARGUMENTS[3..],
            _ => &[],
        };
        names
            .iter()
            .find_map(|name| Some((*name, self.trace(id, name)?)))
    }

    /// The changes that follow directly from this one.
    pub(crate) fn followers(&self, id: EntryId) -> &[EntryId] {
        &self.provenance.followers[id]
    }

    pub(crate) fn root_label(&self, root: Root) -> Styled {
        let words = match root {
            Root::Value(hop) => {
                let subject = &self.extension.hops[hop].subject;
                return Styled::new(Role::Strong, subject).and(Role::Dim, " (inferred)");
            }
            Root::Edited => {
                return Styled::new(Role::Strong, "Configuration edited")
                    .and(Role::Dim, " (inferred)");
            }
            Root::Drift => return Styled::new(Role::Drift, "Changed outside"),
            Root::Added => "New in the configuration",
            Root::Removed => "No longer in the configuration",
            Root::Destroying => "Asked to destroy",
            Root::Requested => "Asked to replace",
            Root::Unfinished => "Left by a failed apply",
            Root::StateOnly => "Only the state changes",
            Root::Untraced => "Cause not traced",
        };
        Styled::new(Role::Strong, words)
    }

    /// The value that was probably edited, as `var.x = 1`, and where it is set.
    pub(crate) fn root_value(&self, root: Root) -> Option<(Styled, Option<&Location>)> {
        let Root::Value(hop) = root else { return None };
        let hop = &self.extension.hops[hop];
        Some((why::definition(hop), hop.location.as_ref()))
    }

    /// `new aws_subnet.a.id`, if one other change is all that an attribute waits for.
    pub(super) fn unknown_source(&self, id: EntryId, attribute: &str) -> Option<String> {
        let mut links = self.entries[id]
            .links
            .iter()
            .filter(|link| link.attribute == attribute);
        let (Some(link), None) = (links.next(), links.next()) else {
            return None;
        };
        let is_guess = link
            .hop
            .is_none_or(|hop| self.extension.hops[hop].kind != HopKind::Resource);
        let lead = if is_guess { "probably from" } else { "from" };
        Some(format!("{lead} {}", self.read_through(id, link)))
    }

    /// What a link reads, named as from the module of `reader`.
    fn read_through(&self, reader: EntryId, link: &Link) -> String {
        let source = self.address(link.source);
        let same_module =
            self.resource(reader).module_address == self.resource(link.source).module_address;
        let source = if same_module {
            address::split_modules(source).1.to_owned()
        } else {
            address::short(source)
        };
        match &link.read {
            Some(attribute) => format!("{source}.{attribute}"),
            None => source,
        }
    }
}

/// The hops that feed one hop.
struct Upstream {
    /// That hop itself, and then the others, nearest first.
    hops: Vec<usize>,
    /// Whether there were too many to follow them all.
    is_cut_short: bool,
}

/// Hops that fail `follow` are left out.
fn upstream(review: &Review, start: usize, follow: impl Fn(usize) -> bool) -> Upstream {
    let mut hops = vec![start];
    let mut is_cut_short = false;
    let mut seen = FxHashSet::from_iter([start]);
    let share = REFERENCES_FOLLOWED / review.provenance.traces.len().max(1);
    // What the argument itself names costs no more than its text, so all of that is followed.
    let mut remaining =
        share.max(MIN_REFERENCES_FOLLOWED) + review.extension.hops[start].from.len();
    let mut next = 0;
    while let Some(&at) = hops.get(next) {
        let from = &review.extension.hops[at].from;
        is_cut_short |= from.len() > remaining;
        for &hop in from.iter().take(remaining) {
            if follow(hop) && seen.insert(hop) {
                hops.push(hop);
            }
        }
        remaining = remaining.saturating_sub(from.len());
        next += 1;
    }
    Upstream { hops, is_cut_short }
}
