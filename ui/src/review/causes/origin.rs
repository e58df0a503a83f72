//! Guessing which value was edited. The old configuration is not stored, so the evidence is what
//! each candidate holds now, and how many changes it would account for.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Root, upstream};
use crate::document::{Hop, HopKind};
use crate::review::entry::{Words, words};
use crate::review::{Attribute, Effect, EntryId, Review, address};

/// A hop that may be where an edit was made.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    pub hop: usize,
    /// A bit for each new word of the changed value that it holds.
    evidence: u32,
}

impl Suspect {
    fn matches(&self) -> bool {
        self.evidence != 0
    }
}

/// The votes for each value, and for each entry the origin of the edits that are its own.
pub(super) fn find(review: &Review) -> (HashMap<usize, u32>, Vec<Option<Root>>) {
    // Instances whose diffs are identical share one investigation.
    let mut cases: Vec<Vec<Vec<Suspect>>> = Vec::new();
    let mut known = HashMap::new();
    let mut case_of = vec![None; review.entries.len()];
    let mut votes = HashMap::new();
    for id in review.planned() {
        let entry = &review.entries[id];
        let resource = address::split_key(review.address(id)).0;
        let diff = if matches!(entry.effect, Effect::Update | Effect::Replace) {
            entry.fingerprint
        } else {
            0
        };
        let case = *known
            .entry((resource, entry.effect, diff))
            .or_insert_with(|| {
                let case = investigate(review, id);
                for suspect in case.iter().flatten() {
                    let weight = if suspect.matches() { 4 } else { 1 };
                    *votes
                        .entry(review.provenance.canonical[suspect.hop])
                        .or_default() += weight;
                }
                cases.push(case);
                cases.len() - 1
            });
        case_of[id] = Some(case);
    }

    let roots: Vec<Vec<Root>> = (cases.iter())
        .map(|case| {
            case.iter()
                .flat_map(|suspects| roots_of(review, suspects, &votes))
                .collect()
        })
        .collect();
    let mut uses: HashMap<Root, usize> = HashMap::new();
    for root in case_of.iter().flatten().flat_map(|case| &roots[*case]) {
        *uses.entry(*root).or_default() += 1;
    }
    let origins = review.ids().map(|id| {
        let entry = &review.entries[id];
        // Of several causes the rarest names the change, so that the odd one stands out.
        let rarest = roots[case_of[id]?]
            .iter()
            .min_by_key(|root| (**root == Root::Untraced, uses[*root]));
        let only_drift =
            entry.reverts_drift() && entry.notable().all(|attribute| attribute.drifted);
        if only_drift {
            Some(Root::Drift)
        } else {
            rarest.copied()
        }
    });
    let origins = origins.collect();
    (votes, origins)
}

/// The suspects for each attribute that no other change accounts for.
fn investigate(review: &Review, id: EntryId) -> Vec<Vec<Suspect>> {
    let entry = &review.entries[id];
    if let Some(("count" | "for_each", trace)) = review.meta_trace(id) {
        return vec![suspects(review, trace, None)];
    }
    let is_own = |attribute: &&Attribute| {
        !attribute.drifted
            && (entry.effect != Effect::Replace || attribute.forces_replacement)
            && !entry
                .links
                .iter()
                .any(|link| link.attribute == attribute.name)
    };
    let own = entry.notable().filter(is_own);
    let mut own: Vec<_> = own
        .filter_map(|a| Some((review.trace(id, &a.name)?, a)))
        .collect();
    let from_provider = |trace: usize| review.extension.hops[trace].kind == HopKind::Provider;
    if entry.notable().count()
        > own
            .iter()
            .filter(|(trace, _)| from_provider(*trace))
            .count()
    {
        own.retain(|(trace, _)| !from_provider(*trace));
    }
    own.into_iter()
        .map(|(trace, attribute)| suspects(review, trace, Some(attribute)))
        .collect()
}

/// Without an attribute, the question is why the number of instances changed.
pub(super) fn suspects(
    review: &Review,
    trace: usize,
    attribute: Option<&Attribute>,
) -> Vec<Suspect> {
    let hops = &review.extension.hops;
    let none = Words::default();
    let words = attribute.map_or(&none, |attribute| &attribute.words);
    let mut found = Vec::new();
    // No edit of a known value makes another unknown: that takes a resource, or `timestamp()`.
    if attribute.is_some_and(|attribute| attribute.unknown) && words.fresh.is_empty() {
        return found;
    }
    for at in upstream(review, trace, |_| true) {
        let hop = &hops[at];
        let evidence = news_held(hop, words);
        let is_input = hop.kind == HopKind::Input && !is_old_news(hop, words);
        if hop.kind != HopKind::Resource && (evidence != 0 || is_input) {
            found.push(Suspect { hop: at, evidence });
        }
    }
    // Another tool's plan does not say which of a provider's arguments reach its resources.
    let is_vague = review.foreign && hops[trace].kind == HopKind::Provider;
    if is_vague || found.iter().any(|suspect| suspect.matches()) {
        found.retain(|suspect| suspect.matches());
    }
    let is_complete = !review.foreign || hops[trace].from.is_empty();
    if found.is_empty() && is_complete && !is_vague {
        // With no variable to blame, it is the one constant that is read, or the argument itself.
        let mut constants = upstream(review, trace, |_| true).into_iter();
        let is_constant = |at: &usize| {
            let hop = &hops[*at];
            matches!(hop.kind, HopKind::Local | HopKind::Variable)
                && hop.from.is_empty()
                && !is_old_news(hop, words)
        };
        let only = constants
            .find(is_constant)
            .filter(|_| !constants.any(|at| is_constant(&at)));
        found.push(Suspect {
            hop: only.unwrap_or(trace),
            evidence: 0,
        });
    }
    found
}

/// Which new words of the changed value are written at this hop.
fn news_held(hop: &Hop, changed: &Words) -> u32 {
    let bits = |word: &str| {
        let can_be_part = word.len() >= 2
            && !changed
                .gone
                .iter()
                .chain(&changed.kept)
                .any(|old| old.contains(word));
        let holds = changed
            .fresh
            .iter()
            .map(|fresh| fresh == word || (can_be_part && fresh.contains(word)));
        holds.fold(0, |bits, holds| bits << 1 | u32::from(holds))
    };
    if (hop.from.is_empty() || hop.kind == HopKind::Data)
        && let Some(value) = &hop.value
    {
        // Flags are true or false all over a configuration.
        let is_telling =
            |word: &&str| hop.kind != HopKind::Variable || !matches!(*word, "true" | "false");
        return words(value)
            .filter(is_telling)
            .fold(0, |all, word| all | bits(word));
    }
    // In an expression, only quoted text is the author's own.
    let quoted = hop
        .expression
        .iter()
        .flat_map(|text| text.split('"').skip(1).step_by(2));
    quoted
        .flat_map(words)
        .filter(|word| word.len() >= 3)
        .fold(0, |all, word| all | bits(word))
}

/// Whether the hop is a single value that the attribute already held.
fn is_old_news(hop: &Hop, changed: &Words) -> bool {
    let Some(value) = hop.value.as_ref().filter(|value| value.starts_with('"')) else {
        return false;
    };
    words(value).all(|word| {
        changed
            .gone
            .iter()
            .chain(&changed.kept)
            .any(|old| old.contains(word))
    })
}

/// The likeliest suspect, then each input that accounts for something which those before do not.
pub(super) fn culprits(
    review: &Review,
    suspects: &[Suspect],
    votes: &HashMap<usize, u32>,
) -> Vec<usize> {
    let is_input = |suspect: &Suspect| review.extension.hops[suspect.hop].kind == HopKind::Input;
    let mut ranked = suspects.to_vec();
    ranked.sort_by_key(|suspect| {
        Reverse((
            is_input(suspect),
            votes.get(&review.provenance.canonical[suspect.hop]),
        ))
    });
    let mut explained = None;
    ranked.retain(|suspect| {
        let adds =
            explained.is_none_or(|bits: u32| is_input(suspect) && suspect.evidence & !bits != 0);
        *explained.get_or_insert(0) |= if adds { suspect.evidence } else { 0 };
        adds
    });
    ranked.into_iter().map(|suspect| suspect.hop).collect()
}

fn roots_of(review: &Review, suspects: &[Suspect], votes: &HashMap<usize, u32>) -> Vec<Root> {
    let root = |hop: usize| match review.extension.hops[hop].kind {
        HopKind::Argument => Root::Edited,
        _ => Root::Value(review.provenance.canonical[hop]),
    };
    let roots: Vec<_> = culprits(review, suspects, votes)
        .into_iter()
        .map(root)
        .collect();
    if roots.is_empty() {
        vec![Root::Untraced]
    } else {
        roots
    }
}
