//! From "this argument reads that resource" to "this instance follows that instance".

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Evidence, Link, upstream};
use crate::address;
use crate::document::{Hop, HopKind};
use crate::effect::Effect;
use crate::review::{Attribute, EntryId, Review};

/// An argument that reads a whole resource is linked to no more of its instances than this.
const MAX_SOURCES: usize = 3;

/// A shorter word is too common to show that one value was copied from another.
const DISTINCTIVE: usize = 8;

pub(super) fn find(review: &Review) -> Vec<Vec<Link>> {
    let mut finder = Finder::new(review);
    review.ids().map(|id| finder.links(id)).collect()
}

struct Finder<'a> {
    review: &'a Review,
    /// The changes that others can follow, by instance, by resource and by declaration.
    sources: FxHashMap<&'a str, Vec<EntryId>>,
    /// For each word that the plan removes, the changes and attributes that held it.
    removed_words: FxHashMap<&'a str, Vec<(EntryId, &'a Attribute)>>,
    /// The resource hops behind each trace, for an unknown and for a known value.
    reached: FxHashMap<(usize, bool), Vec<usize>>,
}

impl<'a> Finder<'a> {
    fn new(review: &'a Review) -> Self {
        let mut this = Self {
            review,
            sources: FxHashMap::default(),
            removed_words: FxHashMap::default(),
            reached: FxHashMap::default(),
        };
        let reads_resources = review
            .extension
            .hops
            .iter()
            .any(|hop| hop.kind == HopKind::Resource);
        let follows = review
            .extension
            .explanations
            .iter()
            .any(|it| !it.follows.is_empty());
        if !reads_resources && !follows && !review.foreign {
            return this;
        }
        for id in review.planned() {
            let entry = &review.entries[id];
            if !matches!(
                entry.effect,
                Effect::Replace | Effect::Update | Effect::Create | Effect::Read
            ) {
                continue;
            }
            let instance = review.address(id);
            let declaration = &review.declarations.get(entry.declaration).address;
            for name in [instance, address::split_key(instance).0, declaration] {
                let list = this.sources.entry(name).or_default();
                if list.last() != Some(&id) {
                    list.push(id);
                }
            }
            for attribute in &entry.attributes {
                for word in attribute
                    .words
                    .removed
                    .iter()
                    .filter(|word| word.len() >= DISTINCTIVE)
                {
                    let list = this.removed_words.entry(word).or_default();
                    // An id comes from an attribute that the provider sets, so only those are kept.
                    if attribute.minor && attribute.unknown && list.len() < 4 * MAX_SOURCES {
                        list.push((id, attribute));
                    }
                }
            }
        }
        this
    }

    fn links(&mut self, id: EntryId) -> Vec<Link> {
        let review = self.review;
        let mut links = Vec::new();
        if self.sources.is_empty() || !review.entries[id].effect.is_planned() {
            return links;
        }
        if let Some((name @ ("replace_triggered_by" | "depends_on"), trace)) = review.meta_trace(id)
        {
            for hop in self.resource_hops(trace, false) {
                let read = &review.extension.hops[hop];
                let sources = self.instances(id, read, |_| true).into_iter();
                links.extend(
                    sources.map(|source| link(name, source, read.attribute.clone(), Some(hop))),
                );
            }
        }
        if let Some(explanation) = review.explanation(id) {
            for follows in &explanation.follows {
                let sources = self.sources.get(&*follows.address).into_iter().flatten();
                let mut sources = sources.filter(|it| review.address(**it) == follows.address);
                links.extend(
                    sources
                        .next()
                        .filter(|source| **source != id)
                        .map(|source| Link {
                            attribute: follows.attribute.clone(),
                            source: *source,
                            read: follows.read.clone(),
                            evidence: Evidence::Followed(follows.via.clone()),
                        }),
                );
            }
            // For a new object the engine says only why it is wanted, and not what it reads.
            if review.entries[id].effect != Effect::Create {
                return links;
            }
        }
        for attribute in review.entries[id].notable() {
            let before = links.len();
            if let Some(trace) = review.trace(id, &attribute.name) {
                let hops = self.resource_hops(trace, attribute.unknown);
                self.by_old_value(id, attribute, Some(&hops), &mut links);
                if links.len() == before {
                    self.by_reference(id, attribute, &hops, &mut links);
                }
            }
            if links.len() == before && review.foreign {
                self.by_old_value(id, attribute, None, &mut links);
            }
        }
        links
    }

    fn resource_hops(&mut self, trace: usize, unknown: bool) -> Vec<usize> {
        let hops = &self.review.extension.hops;
        let reached = self.reached.entry((trace, unknown)).or_insert_with(|| {
            let mut reached = upstream(self.review, trace, |hop| !(unknown && hops[hop].known));
            reached.retain(|hop| {
                hops[*hop].kind == HopKind::Resource
                    && self.sources.contains_key(&*hops[*hop].subject)
            });
            reached
        });
        reached.clone()
    }

    /// Links an attribute that becomes unknown to the instances whose old values, such as ids, it
    /// held. With `hops`, only instances that those name count.
    fn by_old_value(
        &self,
        id: EntryId,
        attribute: &Attribute,
        hops: Option<&[usize]>,
        links: &mut Vec<Link>,
    ) {
        let review = self.review;
        let limit = links.len() + MAX_SOURCES;
        if !attribute.unknown {
            return;
        }
        let words = attribute.words.removed.iter();
        for holders in words.filter_map(|word| self.removed_words.get(word.as_str())) {
            let mut holders: Vec<_> = holders.iter().filter(|(source, _)| *source != id).collect();
            holders.sort_by_key(|(_, held)| !matches!(held.name.as_str(), "id" | "arn"));
            let found = holders.into_iter().find_map(|(source, held)| {
                let Some(hops) = hops else {
                    return match held.name.as_str() {
                        "id" | "arn" => Some((*source, held, None)),
                        _ => None,
                    };
                };
                let names = |hop: &&usize| {
                    let hop = &review.extension.hops[**hop];
                    self.sources[&*hop.subject].binary_search(source).is_ok()
                        && hop.attribute.as_ref().is_none_or(|read| *read == held.name)
                };
                hops.iter()
                    .find(names)
                    .map(|hop| (*source, held, Some(*hop)))
            });
            if let Some((source, held, hop)) = found
                && links.len() < limit
                && !links
                    .iter()
                    .any(|link| link.source == source && link.attribute == attribute.name)
            {
                links.push(link(&attribute.name, source, Some(held.name.clone()), hop));
            }
        }
    }

    fn by_reference(
        &self,
        id: EntryId,
        attribute: &Attribute,
        hops: &[usize],
        links: &mut Vec<Link>,
    ) {
        let mut linked = FxHashSet::default();
        for &hop in hops {
            let read = &self.review.extension.hops[hop];
            for source in self.instances(id, read, |source| self.explains(source, read, attribute))
            {
                if linked.insert(source) {
                    links.push(link(
                        &attribute.name,
                        source,
                        read.attribute.clone(),
                        Some(hop),
                    ));
                }
            }
        }
    }

    /// Whether the change to `source` can account for the change to an attribute that reads it.
    fn explains(&self, source: EntryId, read: &Hop, reader: &Attribute) -> bool {
        let source = &self.review.entries[source];
        if matches!(source.effect, Effect::Create | Effect::Read) {
            return true;
        }
        let mut changed = source.attributes.iter();
        match &read.attribute {
            Some(name) => changed.any(|a| a.name == *name && (a.unknown || !reader.unknown)),
            None if reader.unknown => changed.any(|attribute| attribute.unknown),
            None => changed.any(|a| {
                a.words
                    .added
                    .iter()
                    .any(|word| reader.words.added.contains(word))
            }),
        }
    }

    /// The instances that `read` may mean: the one with the reader's own key, or else the first few.
    fn instances(
        &self,
        reader: EntryId,
        read: &Hop,
        fits: impl Fn(EntryId) -> bool,
    ) -> Vec<EntryId> {
        let fits = |source: &EntryId| *source != reader && fits(*source);
        let key = address::split_key(self.review.address(reader)).1;
        if !key.is_empty()
            && let Some(same_key) = self.sources.get(&*format!("{}{key}", read.subject))
            && let Some(source) = same_key.iter().copied().find(fits)
        {
            return vec![source];
        }
        let all = self.sources[&*read.subject].iter().copied();
        all.take(16 * MAX_SOURCES)
            .filter(fits)
            .take(MAX_SOURCES)
            .collect()
    }
}

fn link(attribute: &str, source: EntryId, read: Option<String>, hop: Option<usize>) -> Link {
    Link {
        attribute: attribute.to_owned(),
        source,
        read,
        evidence: hop.map_or(Evidence::SameValue, Evidence::Reference),
    }
}
