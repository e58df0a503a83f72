//! The few things about a plan that nobody should approve without having read.

use super::outside_wildcards::Fate;
use super::wildcards::{FAMILIES, Wildcard};
use super::{Entry, EntryId, Review, estate_notices, ports, shifts};
use crate::effect::Effect;
use crate::text::escape;

/// How many doubts get a notice each.
const MOST_DOUBTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoticeKind {
    Denied,
    Failed,
    Partial,
    Deferred,
    Doubt,
    IndexShift,
    Wildcard,
    WildcardDrift,
    Unreviewable,
    Drift,
    FailingCheck,
    VariableFiles,
    DataLoss,
    /// Roots of an estate have no plan, or may have been left out of it.
    Unplanned,
    /// An object is destroyed, and another root is left referring to it.
    StillUsed,
    /// The same, but only until that root is applied.
    UsedUntilLater,
}

impl NoticeKind {
    /// The kinds that a gate can fail on. Users write these names, so they cannot change.
    pub const NAMED: [(&str, Self); 11] = [
        ("partial", Self::Partial),
        ("deferred", Self::Deferred),
        ("doubt", Self::Doubt),
        ("index-shift", Self::IndexShift),
        ("wildcard", Self::Wildcard),
        ("wildcard-drift", Self::WildcardDrift),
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
    /// The ports that the predicate is about.
    ports: Vec<&'a String>,
}

pub(super) fn gather(review: &Review) -> Vec<Notice> {
    let mut notices = estate_notices::unplanned(review);
    notices.extend(estate_notices::still_used(review));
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
            format!(
                "This plan is PARTIAL: it leaves out {}.",
                review.left_out_summary()
            ),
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
    notices.extend(shifts::notice(review));
    notices.extend(super::destination::notice(review));
    notices.extend(estate_notices::variable_files(review));
    notices.extend(super::data_loss::notice(review));
    notices.extend(outside_wildcards(review));
    notices.extend(wildcards(review));
    notices.extend(unreviewable(review));
    notices.extend(drift(review));
    notices.extend(failing_checks(review));
    notices.extend(super::deferred::notice(review));
    notices.extend(estate_notices::used_until_later(review));
    notices
}

/// One notice for all the cases, which names the first and counts the rest.
fn of_cases(review: &Review, kind: NoticeKind, title: &str, cases: &[Case]) -> Option<Notice> {
    let on = |ports: &[&String]| {
        ports::phrase(ports.iter().copied()).map_or(String::new(), |it| format!(" on {it}"))
    };
    let notice = |case: &Case, more: &str, ports: &[&String]| {
        let subject = format!("{}.{}", review.address(case.id), case.attribute);
        let text = format!("{title}: {subject}{more} {}{}.", case.predicate, on(ports));
        Notice::new(kind, &text, Some(case.id))
    };
    let (first, rest) = cases.split_first()?;
    let all_ports: Vec<_> = cases.iter().flat_map(|case| case.ports.clone()).collect();
    let mut whole;
    if rest.iter().all(|case| case.predicate == first.predicate) {
        whole = notice(first, &and_more(rest.len()), &all_ports);
    } else {
        whole = notice(first, "", &first.ports);
        let count = cases.len();
        whole.text += &escape(&format!(" There are {count} such cases{}.", on(&all_ports)));
    }
    whole.cases = cases
        .iter()
        .map(|case| notice(case, "", &case.ports))
        .collect();
    Some(whole)
}

fn unreviewable(review: &Review) -> Option<Notice> {
    let mut cases = Vec::new();
    for id in review.planned() {
        cases.extend(review.unreviewable(id).map(|attribute| Case {
            id,
            attribute: &attribute.name,
            predicate: "is unknown until apply".to_owned(),
            ports: Vec::new(),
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
            ports: Vec::new(),
        }));
    }
    of_cases(review, NoticeKind::Drift, "Drift", &cases)
}

pub(super) fn and_more(count: usize) -> String {
    match count {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    }
}

/// Those that the plan leaves in place come first.
fn outside_wildcards(review: &Review) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (fate, title) in [
        (Fate::Stays, "Wildcard added outside, and left in place"),
        (Fate::Unknown, "Wildcard added outside"),
        (
            Fate::Removed,
            "Wildcard added outside, which applying removes",
        ),
    ] {
        let mut cases = Vec::new();
        for id in review.ids() {
            let found = review.entries[id].outside_wildcards.iter();
            let found: Vec<_> = found.filter(|it| it.1 == fate).map(|it| &it.0).collect();
            for alike in found.chunk_by(|a, b| (&a.attribute, &a.text) == (&b.attribute, &b.text)) {
                cases.push(wildcard_case(id, "has gained", alike[0], alike));
            }
        }
        notices.extend(of_cases(review, NoticeKind::WildcardDrift, title, &cases));
    }
    notices
}

/// It names one wildcard, with the ports of all those among `others` that have its text.
fn wildcard_case<'a>(
    id: EntryId,
    verb: &str,
    named: &'a Wildcard,
    others: &[&'a Wildcard],
) -> Case<'a> {
    let alike = others.iter().filter(|it| it.text == named.text);
    Case {
        id,
        attribute: &named.attribute,
        predicate: format!("{verb} \"{}\"", named.text),
        ports: alike.flat_map(|it| &it.ports).collect(),
    }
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
        let wanted: Vec<_> = entry
            .wildcards
            .iter()
            .filter(|it| is_wanted(entry, it))
            .collect();
        // A provider's copy of an argument, such as `tags_all`, must not be named in its place.
        let is_minor = |it: &&Wildcard| entry.attribute(&it.attribute).is_some_and(|it| it.minor);
        let named = wanted.iter().copied().min_by_key(is_minor);
        cases.extend(named.map(|named| wildcard_case(id, verb, named, &wanted)));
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
