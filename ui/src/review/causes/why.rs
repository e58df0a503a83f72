//! The way from each cause to a change, as lines. The cause comes first, so that a short pane
//! still shows it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::{difference, source_lines, what_happens};
use super::{Evidence, Link, reads, roots, upstream};
use crate::document::{CauseKind, Hop, Location};
use crate::effect::Effect;
use crate::review::diff::{Detail, Options};
use crate::review::{EntryId, Review, Root, Styled};
use crate::role::Role;
use crate::text::shorten_between_words;

/// No more changes than this are followed back. The first that is shown can be asked in turn.
const MAX_CHANGES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct WhyLine {
    pub depth: usize,
    pub text: Styled,
    pub location: Option<Location>,
    /// The change that the line speaks of.
    pub entry: Option<EntryId>,
    /// Whether it is a note on the line above, and not a step in the chain.
    pub is_remark: bool,
    /// For an affected change, the attribute that is affected.
    pub through: Option<String>,
}

impl WhyLine {
    /// The indent and branch that go before the text.
    pub(crate) fn lead(&self, max_depth: usize) -> String {
        match (self.depth.min(max_depth), self.is_remark) {
            (0, false) => String::new(),
            (depth, true) => "  ".repeat(depth.max(1)),
            (depth, false) => format!("{}└ ", "  ".repeat(depth - 1)),
        }
    }
}

/// `var.zones = ["a", "b"]`, or for a computed value `local.names = concat(…)`.
fn definition(hop: &Hop) -> WhyLine {
    let mut text = Styled::new(Role::Strong, &hop.subject);
    if let Some(expression) = &hop.expression {
        text = text
            .and(Role::Dim, " = ")
            .and(Role::Text, shorten_between_words(expression, 200));
    }
    step(text, hop.location.as_ref())
}

fn step(text: Styled, location: Option<&Location>) -> WhyLine {
    WhyLine {
        text,
        location: location.cloned(),
        ..WhyLine::default()
    }
}

/// The steps from one cause to an attribute, not yet indented.
type Way = Vec<WhyLine>;

struct Ways<'a> {
    review: &'a Review,
    /// The change that was asked about, whose diff is already on show.
    start: EntryId,
    /// The changes that have been followed back, each with the argument that was read of it.
    visited: FxHashSet<(EntryId, Option<&'a str>)>,
}

impl Review {
    /// Why one attribute changes, or with `None` why the change as a whole is needed.
    pub(crate) fn why(&self, id: EntryId, attribute: Option<&str>) -> Vec<WhyLine> {
        let entry = &self.entries[id];
        if entry.effect == Effect::Unchanged {
            return vec![step(
                Styled::new(Role::Dim, "Nothing changes"),
                self.location(id),
            )];
        }
        let mut ways = Ways {
            review: self,
            start: id,
            visited: FxHashSet::default(),
        };
        let found = match attribute.filter(|name| entry.attribute(name).is_some()) {
            Some(name) => ways.attribute(id, name, true),
            None => ways.change(id),
        };
        as_tree(found)
    }
}

/// Indents each way, and gives the steps that ways start with in common only once.
fn as_tree(mut ways: Vec<Way>) -> Vec<WhyLine> {
    let firsts: Vec<_> = ways.iter().map(|way| way.first().cloned()).collect();
    ways.sort_by_cached_key(|way| {
        firsts
            .iter()
            .position(|first| first.as_ref() == way.first())
    });
    let mut lines = Vec::new();
    let mut last: &[WhyLine] = &[];
    for way in &ways {
        let shared = way.iter().zip(last).take_while(|(a, b)| a == b).count();
        let mut steps: usize = 0;
        for (at, line) in way.iter().enumerate() {
            steps += usize::from(!line.is_remark);
            if at >= shared {
                let depth = steps.saturating_sub(1);
                lines.push(WhyLine {
                    depth,
                    ..line.clone()
                });
            }
        }
        last = way;
    }
    lines
}

impl<'a> Ways<'a> {
    /// The ways to the action itself and to each attribute, the deciding ones first.
    fn change(&mut self, id: EntryId) -> Vec<Way> {
        let review = self.review;
        let entry = &review.entries[id];
        let reason = review.reason(id).filter(|_| entry.effect != Effect::Read);
        let mut ways = self.attribute(id, "", false);
        if let Some(root) = roots::stated_root(review, id).filter(|it| *it != Root::Drift) {
            ways.insert(0, vec![step(review.root_label(root), review.location(id))]);
        }
        if let Some((name @ ("replace_triggered_by" | "depends_on"), _)) = review.meta_trace(id) {
            ways.extend(self.attribute(id, name, false));
        }
        if let (Some(reason), Some(way)) = (&reason, ways.first_mut()) {
            way.push(step(Styled::plain(reason), review.location(id)));
        }
        let mut names: Vec<&str> = entry.notable().map(|it| it.name.as_str()).collect();
        names.extend(
            review
                .causes_of(id)
                .map(|(used, _)| used.attribute.as_str()),
        );
        let followed = entry
            .links
            .iter()
            .filter(|it| matches!(it.evidence, Evidence::Followed(_)));
        names.extend(followed.map(|link| link.attribute.as_str()));
        let mut seen = FxHashSet::from_iter([""]);
        names.retain(|name| entry.effect != Effect::Create && seen.insert(name));
        names.sort_by_key(|name| !roots::is_deciding(review, id, name));
        for name in names {
            // What another change reads of a replaced object is new because it is replaced.
            if id == self.start || roots::is_deciding(review, id, name) {
                ways.extend(self.attribute(id, name, false));
            }
        }
        if ways.is_empty() {
            let mut way = vec![step(
                review.root_label(entry.cause.root),
                review.location(id),
            )];
            way.extend(reason.map(|reason| step(Styled::plain(reason), None)));
            ways.push(way);
        }
        ways
    }

    /// With `is_asked`, something is said even of an attribute that has no cause of its own.
    fn attribute(&mut self, id: EntryId, name: &str, is_asked: bool) -> Vec<Way> {
        let review = self.review;
        let entry = &review.entries[id];
        let hops = &review.extension.hops;
        let attribute = entry.attribute(name);
        let trace = match name {
            "" => review
                .meta_trace(id)
                .filter(|(name, _)| matches!(*name, "count" | "for_each"))
                .map(|(_, hop)| hop),
            _ => review.trace(id, name),
        };
        let location = trace
            .and_then(|trace| hops[trace].location.as_ref())
            .or(review.location(id));
        let mut ways = Vec::new();
        if attribute.is_some_and(|attribute| attribute.drifted || entry.effect == Effect::Drift) {
            let words = match entry.effect {
                Effect::Drift => " differs from the state",
                _ => " was changed outside",
            };
            let mut way = vec![step(
                Styled::new(Role::Strong, name).and(Role::Drift, words),
                None,
            )];
            if entry.effect != Effect::Drift {
                way.push(step(
                    Styled::plain("the plan sets what the configuration says"),
                    location,
                ));
            }
            ways.push(way);
        }
        for (used, cause) in review
            .causes_of(id)
            .filter(|(used, _)| used.attribute == name)
        {
            let is_beside_the_point = matches!(cause.kind, CauseKind::Read | CauseKind::Unchanged)
                && (!ways.is_empty() && attribute.is_some_and(|it| it.drifted)
                    || name.is_empty() && entry.reverts_drift());
            if !is_beside_the_point {
                let mut way = vec![step(difference(cause), cause.location.as_ref())];
                way.extend(source_lines(cause, 0));
                way.extend(used.via.iter().map(|hop| definition(&hops[*hop])));
                ways.push(way);
            }
        }
        let mut last: Option<EntryId> = None;
        for link in entry.links.iter().filter(|link| link.attribute == name) {
            // Further instances of one block, with the same causes, would say nothing new.
            let is_repeat = last.replace(link.source).is_some_and(|last| {
                let [a, b] = [last, link.source].map(|it| &review.entries[it].cause);
                last != link.source && review.same_resource(last, link.source) && a.reads_like(b)
            });
            if !is_repeat {
                ways.extend(self.link(id, link, trace));
            }
        }
        if let Some(trace) = trace.filter(|_| ways.is_empty() && review.explanation(id).is_none()) {
            for input in reads::inputs(review, trace) {
                let text = Styled::plain("reads ").and(Role::Strong, &hops[input].subject);
                let mut way = vec![step(text, hops[input].location.as_ref())];
                way.extend(
                    between(review, trace, input)
                        .into_iter()
                        .map(|hop| definition(&hops[hop])),
                );
                ways.push(way);
            }
        }
        let is_unrecorded = review.explanation(id).is_none_or(|it| !it.recorded);
        if let Some(attribute) =
            attribute.filter(|it| ways.is_empty() && (is_asked || is_unrecorded && !it.minor))
        {
            let subject = Styled::new(Role::Strong, name);
            ways.push(vec![match trace {
                _ if attribute.minor => step(
                    subject.and(Role::Dim, " is decided by the provider"),
                    location,
                ),
                Some(trace) => definition(&hops[trace]),
                None if review.foreign => step(
                    subject.and(
                        Role::Dim,
                        " changes, and this document does not say from where",
                    ),
                    None,
                ),
                None => step(subject.and(Role::Dim, " changes"), location),
            }]);
        }
        ways
    }

    /// The ways to another change, each continued to the attribute that reads it.
    fn link(&mut self, reader: EntryId, link: &'a Link, trace: Option<usize>) -> Vec<Way> {
        let review = self.review;
        let source = &review.entries[link.source];
        let argument = roots::argument_read(review, link);
        let mut ways = Vec::new();
        if self.visited.len() < MAX_CHANGES && self.visited.insert((link.source, argument)) {
            if let Some(name) = argument {
                ways = self.attribute(link.source, name, false);
            }
            if ways.is_empty() {
                ways = self.change(link.source);
            }
        } else if source.cause.root.is_known() {
            // The way to that change is shown already, or is too long to show.
            let mut details = review.root_details(source.cause.root, true);
            details.truncate(1);
            ways.push(details);
        }
        ways.resize(ways.len().max(1), Vec::new());

        let is_unknown = review.entries[reader]
            .attribute(&link.attribute)
            .is_some_and(|it| it.unknown);
        let happens = what_happens(source.effect);
        let words = match (
            &link.read,
            argument.and_then(|name| self.old_and_new(link.source, name)),
        ) {
            (_, Some(values)) => format!(": {values}"),
            (Some(_), _) if argument.is_some() => " changes".to_owned(),
            (Some(_), _) if is_unknown => format!(" is unknown: it {happens}"),
            (Some(_), _) => format!(" changes: it {happens}"),
            (None, _) => format!(" {happens}"),
        };
        let text = Styled::new(source.effect.role(), review.read_through(reader, link))
            .and(Role::Text, words);
        let mut rest = vec![WhyLine {
            entry: Some(link.source),
            ..step(text, None)
        }];
        let via = match (&link.evidence, trace) {
            (Evidence::Followed(via), _) => via.clone(),
            (Evidence::Reference(hop), Some(trace)) => between(review, trace, *hop),
            _ => {
                let text = Styled::new(Role::Strong, &link.attribute)
                    .and(Role::Warning, " held its old value");
                rest.push(step(text, None));
                Vec::new()
            }
        };
        rest.extend(
            via.into_iter()
                .map(|hop| definition(&review.extension.hops[hop])),
        );
        // Only the first way goes on to the reader in full, since the others would repeat it.
        for (at, way) in ways.iter_mut().enumerate() {
            way.extend_from_slice(if at == 0 { &rest } else { &rest[..1] });
        }
        ways
    }

    /// How another object's attribute changes, if that fits on a line.
    fn old_and_new(&self, id: EntryId, name: &str) -> Option<String> {
        let options = Options {
            detail: Detail::Least,
            reveal: None,
        };
        let rows = self.review.diff(id, options);
        let row = rows
            .iter()
            .find(|row| row.label == name && !row.old.is_empty() && !row.value.is_empty())?;
        Some(format!("{} → {}", row.old, row.value))
    }
}

/// The shortest way from `goal` to a trace's first hop, without `goal` itself.
fn between(review: &Review, trace: usize, goal: usize) -> Vec<usize> {
    let mut read_by = FxHashMap::default();
    for at in upstream(review, trace, |_| true) {
        for from in &review.extension.hops[at].from {
            read_by.entry(*from).or_insert(at);
        }
    }
    let way = std::iter::successors(Some(goal), |at| read_by.get(at).copied());
    way.skip(1).collect()
}
