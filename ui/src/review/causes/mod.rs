//! Why each change happens.
//!
//! The engine says what differs behind each change, and which other changes it follows. Here those
//! are joined into chains ([`links`], [`roots`]) and put into words ([`labels`], [`why`]). Of another
//! tool's plan, only what each change [`reads`] is known.

mod affects;
mod foreign;
mod labels;
mod links;
mod reads;
mod roots;
mod secrets;
mod why;

pub(super) use foreign::Configuration;
pub(crate) use why::WhyLine;

use rustc_hash::FxHashSet;

use super::cause::Evidence;
use super::{EntryId, Link, Review, Root};
use crate::address;
use crate::document::{self, CauseOf, Explanation};
use crate::effect::Effect;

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
    let hops = hops.len();
    let causes = review.extension.causes.len();
    // A document can come from anywhere, so its indexes are not trusted.
    for explanation in &mut review.extension.explanations {
        explanation.causes.retain(|it| it.cause < causes);
        let ways = explanation.causes.iter_mut().map(|it| &mut it.via);
        for via in ways.chain(explanation.follows.iter_mut().map(|it| &mut it.via)) {
            via.retain(|hop| *hop < hops);
        }
    }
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
    roots::assign(review);
}

impl Review {
    fn explanation(&self, id: EntryId) -> Option<&Explanation> {
        let at = self.extension.explained.get(self.address(id))?;
        (self.extension.explanations.get(*at)).filter(|_| self.deposed(id).is_none())
    }

    /// The differences that the engine has found behind a change itself.
    fn causes_of(&self, id: EntryId) -> impl Iterator<Item = (&CauseOf, &document::Cause)> {
        let uses = self.explanation(id).into_iter().flat_map(|it| &it.causes);
        uses.map(|used| (used, &self.extension.causes[used.cause]))
    }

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

    /// The place of the difference that a change is listed under.
    pub(crate) fn cause_location(&self, id: EntryId) -> Option<&document::Location> {
        match self.entries[id].cause.root {
            Root::Difference(at) => self.extension.causes[at].location.as_ref(),
            _ => None,
        }
    }

    /// The changes that follow directly from this one.
    pub(crate) fn followers(&self, id: EntryId) -> &[EntryId] {
        &self.provenance.followers[id]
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
        let lead = match link.evidence {
            Evidence::SameValue => "probably from",
            _ => "from",
        };
        Some(format!("{lead} {}", self.read_through(id, link)))
    }

    /// What a link reads, named as from the module of `reader`.
    fn read_through(&self, reader: EntryId, link: &Link) -> String {
        let source = self.named_from(reader, link.source);
        match &link.read {
            Some(attribute) => format!("{source}.{attribute}"),
            None => source,
        }
    }

    /// The address of `source`, without the module if that is the reader's.
    fn named_from(&self, reader: EntryId, source: EntryId) -> String {
        let address = self.address(source);
        if self.estate_root_of(reader) != self.estate_root_of(source) {
            address::short(address)
        } else if self.resource(reader).module_address == self.resource(source).module_address {
            address::split_modules(address).1.to_owned()
        } else {
            address::short(address::local(address))
        }
    }
}

/// A hop, and then those that feed it, nearest first. Hops that fail `follow` are left out.
fn upstream(review: &Review, start: usize, follow: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut hops = vec![start];
    let mut seen = FxHashSet::from_iter([start]);
    let share = REFERENCES_FOLLOWED / review.provenance.traces.len().max(1);
    // What the argument itself names costs no more than its text, so all of that is followed.
    let mut remaining =
        share.max(MIN_REFERENCES_FOLLOWED) + review.extension.hops[start].from.len();
    let mut next = 0;
    while let Some(&at) = hops.get(next) {
        let from = &review.extension.hops[at].from;
        for &hop in from.iter().take(remaining) {
            if follow(hop) && seen.insert(hop) {
                hops.push(hop);
            }
        }
        remaining = remaining.saturating_sub(from.len());
        next += 1;
    }
    hops
}
