//! The chain from a change back to its root, and what the change affects in turn, as lines.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Link, origin, upstream};
use crate::address;
use crate::document::{Hop, HopKind, Location};
use crate::effect::Effect;
use crate::review::diff::{Detail, Options};
use crate::review::{EntryId, Review, Styled};
use crate::role::Role;
use crate::text::{plural, shorten_between_words};

/// A chain is cut off after this many changes; the last one can be asked in turn.
const MAX_CHANGES: usize = 12;

#[derive(Clone, Debug, Default)]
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
pub(super) fn definition(hop: &Hop) -> Styled {
    let text = match &hop.value {
        Some(value) if hop.from.is_empty() => Some(value),
        _ => hop.expression.as_ref(),
    };
    let subject = Styled::new(Role::Strong, &hop.subject);
    match text {
        Some(text) if *text == hop.subject => subject.and(Role::Dim, " is passed to the module"),
        Some(text) => subject
            .and(Role::Dim, " = ")
            .and(Role::Text, shorten_between_words(text, 200)),
        None => subject,
    }
}

struct Chain<'a> {
    review: &'a Review,
    /// The change that was asked about, whose diff is already on show.
    start: EntryId,
    lines: Vec<WhyLine>,
    visited: FxHashSet<EntryId>,
}

impl Review {
    /// Why one attribute changes, or with `None` why the change as a whole is needed.
    pub(crate) fn why(&self, id: EntryId, attribute: Option<&str>) -> Vec<WhyLine> {
        let mut chain = Chain {
            review: self,
            start: id,
            lines: Vec::new(),
            visited: FxHashSet::from_iter([id]),
        };
        match attribute.filter(|name| self.entries[id].attribute(name).is_some()) {
            Some(name) => chain.attribute(id, name, 0),
            None => chain.change(id, 0, usize::MAX),
        }
        chain.lines
    }

    /// The cause in one sentence, if there is more to say than the reason for the action.
    pub(crate) fn because(&self, id: EntryId) -> Option<Styled> {
        let cause = &self.entries[id].cause;
        let value = self
            .root_value(cause.root)
            .map(|_| self.root_label(cause.root));
        let Some(parent) = cause.parent else {
            return value.map(|value| Styled::new(Role::Dim, "Because of ").then(&value));
        };
        let link = Link {
            attribute: String::new(),
            source: parent,
            read: None,
            hop: None,
        };
        let sentence = Styled::new(Role::Dim, "Because ")
            .and(Role::Text, self.read_through(id, &link))
            .and(
                Role::Dim,
                format!(" {}", what_happens(self.entries[parent].effect)),
            );
        Some(match value {
            Some(value) => sentence
                .and(Role::Dim, ", which follows from ")
                .then(&value),
            None => sentence,
        })
    }

    /// The changes that follow from this one, at most `limit` of them, nearest first in each branch.
    pub(crate) fn affects(&self, id: EntryId, limit: usize) -> Vec<WhyLine> {
        let mut lines = Vec::new();
        let mut seen = FxHashSet::from_iter([id]);
        let mut pending: Vec<_> = self
            .followers(id)
            .iter()
            .rev()
            .map(|next| (id, *next, 0))
            .collect();
        while let Some((source, follower, depth)) = pending.pop() {
            if lines.len() == limit {
                let text = Styled::new(
                    Role::Dim,
                    format!("and at least {} more", pending.len() + 1),
                );
                lines.push(WhyLine {
                    text,
                    ..WhyLine::default()
                });
                break;
            }
            if !seen.insert(follower) {
                continue;
            }
            let entry = &self.entries[follower];
            let through = entry.links.iter().find(|link| link.source == source);
            let text = Styled::new(entry.effect.role(), self.symbol(follower)).and(
                Role::Text,
                format!(" {}", address::short(self.address(follower))),
            );
            let through = through.map(|link| link.attribute.clone());
            lines.push(WhyLine {
                depth,
                text,
                entry: Some(follower),
                through,
                ..WhyLine::default()
            });
            pending.extend(
                self.followers(follower)
                    .iter()
                    .rev()
                    .map(|next| (follower, *next, depth + 1)),
            );
        }
        lines
    }
}

fn what_happens(effect: Effect) -> &'static str {
    match effect {
        Effect::Replace => "is replaced",
        Effect::Create => "is created",
        Effect::Read => "is read during apply",
        _ => "is updated",
    }
}

impl Chain<'_> {
    fn push(&mut self, depth: usize, text: Styled, location: Option<&Location>) -> &mut WhyLine {
        self.lines.push_mut(WhyLine {
            depth,
            text,
            location: location.cloned(),
            ..WhyLine::default()
        })
    }

    fn remark(&mut self, depth: usize, role: Role, text: impl AsRef<str>) {
        self.push(depth, Styled::new(role, text), None).is_remark = true;
    }

    /// Explains the action, through at most `limit` attributes.
    fn change(&mut self, id: EntryId, depth: usize, limit: usize) {
        let review = self.review;
        let entry = &review.entries[id];
        let start = self.lines.len();
        if entry.effect != Effect::Read
            && let Some(reason) = review.reason(id)
        {
            self.push(depth, Styled::plain(reason), review.location(id));
        }
        if let Some((name, _)) = review.meta_trace(id) {
            self.attribute(id, name, depth + self.lines.len() - start);
        }
        let forced = entry
            .notable()
            .any(|attribute| attribute.forces_replacement);
        let mut deciding: Vec<_> = entry
            .notable()
            .filter(|a| a.forces_replacement == forced)
            .collect();
        deciding.sort_by_key(|a| !entry.links.iter().any(|link| link.attribute == a.name));
        for attribute in deciding.into_iter().take(limit) {
            self.attribute(id, &attribute.name, depth);
        }
        if self.lines.len() == start {
            let label = match entry.effect {
                Effect::Unchanged => Styled::new(Role::Dim, "Nothing changes"),
                _ => review.root_label(entry.cause.root),
            };
            self.push(depth, label, review.location(id));
        }
    }

    fn attribute(&mut self, id: EntryId, name: &str, depth: usize) {
        let review = self.review;
        let entry = &review.entries[id];
        let attribute = entry.attribute(name);
        let trace = review.trace(id, name);
        let subject = Styled::new(Role::Strong, name);
        if entry.effect == Effect::Drift || attribute.is_some_and(|attribute| attribute.drifted) {
            self.push(
                depth,
                subject.and(Role::Drift, " was changed outside"),
                None,
            );
            if entry.effect != Effect::Drift {
                let location =
                    trace.and_then(|trace| review.extension.hops[trace].location.as_ref());
                let text = Styled::plain("the plan sets what the configuration says");
                self.push(depth + 1, text, location.or(review.location(id)));
            }
            return;
        }
        let links: Vec<_> = entry
            .links
            .iter()
            .filter(|link| link.attribute == name)
            .collect();
        let mut depth = depth;
        if links.is_empty()
            && let Some(values) = self.old_and_new(id, name)
        {
            self.push(depth, values, None);
            depth += 1;
        }
        let Some(trace) = trace else {
            let words = match attribute {
                _ if !links.is_empty() => " changes",
                Some(attribute) if attribute.minor => " is decided by the provider",
                _ if review.foreign => " changes, and this document does not say from where",
                _ => " changes",
            };
            self.push(depth, subject.and(Role::Dim, words), review.location(id));
            for link in links {
                self.follow(id, link, depth + 1);
            }
            return;
        };
        let top = &review.extension.hops[trace];
        if links.is_empty() {
            return self.edit(trace, id, name, depth);
        }
        self.push(depth, definition(top), top.location.as_ref());
        let mut shown = Vec::new();
        let paths = Paths::new(review, trace);
        for link in links {
            let path = link.hop.map_or(Vec::new(), |hop| paths.leading_to(hop));
            let between = path
                .get(1..path.len().saturating_sub(1))
                .unwrap_or_default();
            let shared = between
                .iter()
                .zip(&shown)
                .take_while(|(a, b)| a == b)
                .count();
            self.hops(&between[shared..], depth + 1 + shared);
            shown = between.to_vec();
            self.follow(id, link, depth + 1 + between.len());
        }
    }

    /// How another object's attribute changes, if that fits on a line.
    fn old_and_new(&self, id: EntryId, name: &str) -> Option<Styled> {
        if id == self.start {
            return None;
        }
        let rows = self.review.diff(
            id,
            Options {
                detail: Detail::Least,
                reveal: None,
            },
        );
        let row = rows
            .iter()
            .find(|row| row.attribute == name && !row.old.is_empty());
        Some(row?.lines(usize::MAX, 0).swap_remove(0))
    }

    /// Adds the hops that lead to the value that was probably edited.
    fn edit(&mut self, trace: usize, id: EntryId, name: &str, depth: usize) {
        let review = self.review;
        let hops = &review.extension.hops;
        let candidates = origin::candidates(review, trace, review.entries[id].attribute(name));
        let likely_edits = origin::likely_edits(review, &candidates, &review.provenance.scores);
        if likely_edits.is_empty() {
            if hops[trace].kind == HopKind::Provider {
                let text = Styled::new(Role::Strong, name).and(
                    Role::Dim,
                    " is not set by any argument that could be traced",
                );
                self.push(depth, text, review.location(id));
                return;
            }
            self.hops(&[trace], depth);
            let locals = upstream(review, trace, |_| true).hops.into_iter();
            let mut locals = locals
                .filter(|at| hops[*at].kind == HopKind::Local)
                .peekable();
            if review.foreign
                && let Some(local) = locals.peek()
            {
                let text = format!("{} is not described in this document", hops[*local].subject);
                self.push(depth + 1, Styled::new(Role::Dim, text), None);
            }
            return;
        }
        let mut shown = Vec::new();
        let start = depth;
        let mut depth = depth;
        let paths = Paths::new(review, trace);
        for edited in likely_edits {
            let path = paths.leading_to(edited);
            let shared = path.iter().take_while(|hop| shown.contains(*hop)).count();
            self.hops(&path[shared..], start + shared);
            depth = start + path.len() - 1;
            let guess = match hops[edited].kind {
                HopKind::Data => "probably reads something new",
                _ => "probably edited here",
            };
            self.remark(depth, Role::Warning, guess);
            shown.extend(path);
        }
        let others = candidates
            .iter()
            .filter(|candidate| !shown.contains(&candidate.hop));
        let others: Vec<_> = others
            .map(|candidate| hops[candidate.hop].subject.as_str())
            .collect();
        match others[..] {
            [] => {}
            [_] | [_, _] => self.remark(depth, Role::Dim, format!("or in {}", others.join(" or "))),
            _ => self.remark(
                depth,
                Role::Dim,
                format!(
                    "or in {} or {}",
                    others[0],
                    plural(others.len() - 1, "other")
                ),
            ),
        }
    }

    fn hops(&mut self, path: &[usize], depth: usize) {
        let hops = &self.review.extension.hops;
        for (step, hop) in path.iter().map(|at| &hops[*at]).enumerate() {
            self.push(depth + step, definition(hop), hop.location.as_ref());
        }
    }

    /// Goes on into the change that `link` names.
    fn follow(&mut self, reader: EntryId, link: &Link, depth: usize) {
        let review = self.review;
        let source = &review.entries[link.source];
        let read = link.read.as_deref().and_then(|name| source.attribute(name));
        let is_argument = read.is_some_and(|attribute| !attribute.minor);
        let unknown = review.entries[reader]
            .attribute(&link.attribute)
            .is_some_and(|a| a.unknown);
        let what_happens = what_happens(source.effect);
        let words = match &link.read {
            Some(_) if is_argument => " changes".to_owned(),
            Some(_) if unknown => format!(" is unknown: it {what_happens}"),
            Some(_) => format!(" changes: it {what_happens}"),
            None => format!(" {what_happens}"),
        };
        let text = Styled::new(source.effect.role(), review.read_through(reader, link))
            .and(Role::Text, words);
        self.push(depth, text, None).entry = Some(link.source);
        if link.hop.is_none() {
            self.remark(depth, Role::Warning, "inferred: the old values match");
        }
        if self.visited.len() < MAX_CHANGES && self.visited.insert(link.source) {
            match read {
                Some(attribute) if is_argument => {
                    self.attribute(link.source, &attribute.name, depth + 1)
                }
                _ => self.change(link.source, depth + 1, 1),
            }
        }
    }
}

/// The shortest ways from a trace's first hop to those that feed it.
struct Paths {
    reached_from: FxHashMap<usize, usize>,
}

impl Paths {
    fn new(review: &Review, start: usize) -> Self {
        let mut reached_from = FxHashMap::default();
        for at in upstream(review, start, |_| true).hops {
            for from in &review.extension.hops[at].from {
                reached_from.entry(*from).or_insert(at);
            }
        }
        Self { reached_from }
    }

    /// Both ends are included.
    fn leading_to(&self, goal: usize) -> Vec<usize> {
        let mut path: Vec<_> =
            std::iter::successors(Some(goal), |at| self.reached_from.get(at).copied()).collect();
        path.reverse();
        path
    }
}
