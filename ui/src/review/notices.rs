//! The few things about a plan that nobody should approve without having read.

use super::data::Data;
use super::entry::WILDCARDS;
use super::{EntryId, Review};
use crate::address;
use crate::effect::Effect;
use crate::text::escape;

/// How many doubts get a notice each.
const MOST_DOUBTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoticeKind {
    Denied,
    Failed,
    Partial,
    Doubt,
    IndexShift,
    Wildcard,
    Unreviewable,
    Drift,
    FailingCheck,
}

impl NoticeKind {
    /// The kinds that a gate can fail on. Users write these names, so they cannot change.
    pub const NAMED: [(&str, Self); 7] = [
        ("partial", Self::Partial),
        ("doubt", Self::Doubt),
        ("index-shift", Self::IndexShift),
        ("wildcard", Self::Wildcard),
        ("unreviewable", Self::Unreviewable),
        ("drift", Self::Drift),
        ("failing-check", Self::FailingCheck),
    ];
}

#[derive(Clone, Debug)]
pub struct Notice {
    pub kind: NoticeKind,
    /// Escaped, and free of secrets.
    pub text: String,
    /// The change that it is about.
    pub entry: Option<EntryId>,
}

pub(super) fn gather(review: &Review) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut add = |kind, text: String, entry| {
        notices.push(Notice {
            kind,
            text: escape(&text).into(),
            entry,
        })
    };
    if review.is_errored() {
        add(
            NoticeKind::Failed,
            "Planning failed. This is what was found first, and it cannot be applied.".into(),
            None,
        );
    }
    if review.is_partial() {
        add(
            NoticeKind::Partial,
            "This plan is PARTIAL: it leaves out part of the configuration.".into(),
            None,
        );
    }
    let doubts = &review.extension.doubts;
    if doubts.len() > 1 {
        let total = doubts.len();
        add(
            NoticeKind::Doubt,
            format!("{total} provider calls are in doubt. `planwalk state doubts` lists them all."),
            None,
        );
    }
    for doubt in doubts.iter().take(MOST_DOUBTS) {
        let is_about = |id: &EntryId| {
            review.address(*id) == doubt.address && review.deposed(*id) == doubt.deposed.as_deref()
        };
        add(
            NoticeKind::Doubt,
            doubt.message.clone(),
            review.planned().find(is_about),
        );
    }
    if let Some((text, id)) = index_shift(review) {
        add(NoticeKind::IndexShift, text, Some(id));
    }
    for wildcard in WILDCARDS {
        let widened = |id: EntryId| {
            let entry = &review.entries[id];
            if !entry.effect.is_planned() {
                return None;
            }
            let mut attributes = entry.notable();
            let found = attributes.find(|a| a.words.wildcards.contains(&wildcard))?;
            Some((id, found.name.as_str()))
        };
        if let Some((subject, id)) = first_of(review, review.ids().filter_map(widened)) {
            add(
                NoticeKind::Wildcard,
                format!("Wildcard: {subject} gains \"{wildcard}\"."),
                Some(id),
            );
        }
    }
    let unseen = review
        .planned()
        .flat_map(|id| review.unreviewable(id).map(move |a| (id, a.name.as_str())));
    if let Some((subject, id)) = first_of(review, unseen) {
        add(
            NoticeKind::Unreviewable,
            format!("Cannot be reviewed: {subject} is unknown until apply."),
            Some(id),
        );
    }
    let reverted = review.planned().flat_map(|id| {
        let drifted = review.entries[id]
            .notable()
            .filter(|attribute| attribute.drifted);
        drifted.map(move |attribute| (id, attribute.name.as_str()))
    });
    if let Some((subject, id)) = first_of(review, reverted) {
        add(
            NoticeKind::Drift,
            format!("Drift: {subject} was changed outside, and applying overwrites that."),
            Some(id),
        );
    }
    if let Some(text) = failed_checks(review) {
        add(NoticeKind::FailingCheck, text, None);
    }
    notices
}

/// `a.b.policy`, or `a.b.policy (and 3 more)`.
fn first_of<'a>(
    review: &Review,
    mut found: impl Iterator<Item = (EntryId, &'a str)>,
) -> Option<(String, EntryId)> {
    let (id, attribute) = found.next()?;
    let more = match found.count() {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    Some((format!("{}.{attribute}{more}", review.address(id)), id))
}

fn index_shift(review: &Review) -> Option<(String, EntryId)> {
    let shifted: Vec<_> = review
        .ids()
        .filter(|id| review.entries[*id].shifted_from.is_some())
        .collect();
    let id = *shifted.iter().min_by_key(|id| {
        (
            review.entries[**id].effect,
            review.entries[**id].cause.parent.is_some(),
            std::cmp::Reverse(review.followers(**id).len()),
        )
    })?;
    let from = review.entries[id].shifted_from?;
    let others = match shifted.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    let remedy = match review.entries[id].effect {
        Effect::Replace => "recreating",
        _ => "rewriting",
    };
    let text = format!(
        "Index shift: {} matches the old {}{others}. Moving them in the state would avoid {remedy} them.",
        address::split_modules(review.address(id)).1,
        address::split_key(review.address(from)).1,
    );
    Some((text, id))
}

fn failed_checks(review: &Review) -> Option<String> {
    let checks = Data::from_json(review.plan.checks.text());
    let failed = (checks.items().iter())
        .filter(|check| {
            matches!(
                check.field("status").public_scalar(),
                Some("fail" | "error")
            )
        })
        .filter_map(|check| check.field("address").field("to_display").public_scalar());
    let failed: Vec<_> = failed.collect();
    if failed.is_empty() {
        return None;
    }
    Some(format!("Failing checks: {}.", failed.join(", ")))
}
