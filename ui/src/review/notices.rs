//! The few things about a plan that nobody should approve without having read.

use super::wildcards::{FAMILIES, Wildcard};
use super::{Entry, EntryId, Review};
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
    VariableFiles,
    DataLoss,
}

impl NoticeKind {
    /// The kinds that a gate can fail on. Users write these names, so they cannot change.
    pub const NAMED: [(&str, Self); 9] = [
        ("partial", Self::Partial),
        ("doubt", Self::Doubt),
        ("index-shift", Self::IndexShift),
        ("wildcard", Self::Wildcard),
        ("unreviewable", Self::Unreviewable),
        ("drift", Self::Drift),
        ("failing-check", Self::FailingCheck),
        ("variable-files", Self::VariableFiles),
        ("data-loss", Self::DataLoss),
    ];
}

#[derive(Clone, Debug)]
pub struct Notice {
    pub kind: NoticeKind,
    /// Escaped, and free of secrets.
    pub text: String,
    /// The change that it is about.
    pub entry: Option<EntryId>,
    /// Where one notice stands for several changes, the notice that each would have had alone.
    pub cases: Vec<Notice>,
}

impl Notice {
    pub(super) fn new(kind: NoticeKind, text: &str, entry: Option<EntryId>) -> Self {
        Self {
            kind,
            text: escape(text).into(),
            entry,
            cases: Vec::new(),
        }
    }
}

/// A sentence about one attribute of one change.
struct Case<'a> {
    id: EntryId,
    attribute: &'a str,
    predicate: String,
}

pub(super) fn gather(review: &Review) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut add = |kind, text: String, entry| notices.push(Notice::new(kind, &text, entry));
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
    notices.extend(super::destination::notice(review));
    notices.extend(super::data_loss::notice(review));
    notices.extend(wildcards(review));
    notices.extend(unreviewable(review));
    notices.extend(drift(review));
    notices.extend(failing_checks(review));
    notices
}

/// One notice for all the cases, which names the first and counts the rest.
fn of_cases(review: &Review, kind: NoticeKind, title: &str, cases: &[Case]) -> Option<Notice> {
    let notice = |case: &Case, more: &str| {
        let subject = format!("{}.{}", review.address(case.id), case.attribute);
        let text = format!("{title}: {subject}{more} {}.", case.predicate);
        Notice::new(kind, &text, Some(case.id))
    };
    let (first, rest) = cases.split_first()?;
    let mut whole;
    if rest.iter().all(|case| case.predicate == first.predicate) {
        whole = notice(first, &and_more(rest.len()));
    } else {
        whole = notice(first, "");
        whole.text += &format!(" There are {} such cases.", cases.len());
    }
    whole.cases = cases.iter().map(|case| notice(case, "")).collect();
    Some(whole)
}

fn unreviewable(review: &Review) -> Option<Notice> {
    let mut cases = Vec::new();
    for id in review.planned() {
        cases.extend(review.unreviewable(id).map(|attribute| Case {
            id,
            attribute: &attribute.name,
            predicate: "is unknown until apply".to_owned(),
        }));
    }
    of_cases(
        review,
        NoticeKind::Unreviewable,
        "Cannot be shown yet",
        &cases,
    )
}

fn drift(review: &Review) -> Option<Notice> {
    let mut cases = Vec::new();
    for id in review.planned() {
        let drifted = review.entries[id].notable().filter(|it| it.drifted);
        cases.extend(drifted.map(|attribute| Case {
            id,
            attribute: &attribute.name,
            predicate: "was changed outside, and applying overwrites that".to_owned(),
        }));
    }
    of_cases(review, NoticeKind::Drift, "Drift", &cases)
}

fn and_more(count: usize) -> String {
    match count {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    }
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
    let others = and_more(shifted.len() - 1);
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

/// New objects get one notice between them, and last: routes and outbound rules are often open, and
/// must not hide that something which exists is being widened.
fn wildcards(review: &Review) -> Vec<Notice> {
    let mut notices = Vec::new();
    for family in FAMILIES {
        notices.extend(wildcard(review, "gains", |entry, wildcard| {
            entry.effect != Effect::Create && wildcard.family() == family
        }));
    }
    notices.extend(wildcard(review, "is created with", |entry, _| {
        entry.effect == Effect::Create
    }));
    notices
}

fn wildcard(
    review: &Review,
    verb: &str,
    is_wanted: impl Fn(&Entry, &Wildcard) -> bool,
) -> Option<Notice> {
    let mut cases = Vec::new();
    for id in review.planned() {
        let entry = &review.entries[id];
        let wanted = entry.wildcards.iter().filter(|it| is_wanted(entry, it));
        // A provider's copy of an argument, such as `tags_all`, must not be named in its place.
        let is_minor = |it: &&Wildcard| entry.attribute(&it.attribute).is_some_and(|it| it.minor);
        cases.extend(wanted.min_by_key(is_minor).map(|wildcard| Case {
            id,
            attribute: &wildcard.attribute,
            predicate: format!("{verb} \"{}\"", wildcard.text),
        }));
    }
    of_cases(review, NoticeKind::Wildcard, "Wildcard", &cases)
}

fn failing_checks(review: &Review) -> Option<Notice> {
    let checks = review.failing_checks();
    let names: Vec<_> = checks.iter().map(|check| check.address.as_str()).collect();
    if names.is_empty() {
        return None;
    }
    let text = format!("Failing checks: {}.", names.join(", "));
    Some(Notice::new(NoticeKind::FailingCheck, &text, None))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_new_policy_that_is_unknown_cannot_be_reviewed() {
        let source = json!({"references": ["a.other.arn"]});
        let plan = json!({
            "resource_changes": [{"address": "a.b", "type": "a", "name": "b", "change": {
                "actions": ["create"],
                "after": {},
                "after_unknown": {"policy": true, "policy_arn": true, "default_policy": true},
            }}],
            "configuration": {"root_module": {"resources": [
                {"address": "a.b", "expressions": {"policy": source, "policy_arn": source}},
            ]}},
        });
        let review = Review::new(serde_json::from_str(&plan.to_string()).unwrap());
        let texts: Vec<_> = review.notices.iter().map(|it| &it.text).collect();
        assert_eq!(
            texts,
            ["Cannot be shown yet: a.b.policy is unknown until apply."]
        );
    }
}
