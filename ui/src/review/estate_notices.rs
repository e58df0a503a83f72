//! The notices that only a plan of many roots has.

use rustc_hash::FxHashMap;

use super::notices::and_more;
use super::{EntryId, Notice, NoticeKind, Review, Styled};
use crate::address;
use crate::estate::{Standing, StillUsed, list_roots};
use crate::role::Role;
use crate::text::plural;

/// How many objects that are still used get a notice each.
const MOST_STILL_USED: usize = 10;

/// One destroyed object, with all that refers to it.
struct Used<'a> {
    address: String,
    entry: Option<EntryId>,
    uses: Vec<&'a StillUsed>,
}

/// One notice for each reason why roots have no plan, the worst first.
pub(super) fn unplanned(review: &Review) -> Vec<Notice> {
    let mut groups: Vec<(&Standing, Vec<&str>)> = Vec::new();
    for root in review.unplanned_roots() {
        match groups.iter_mut().find(|it| *it.0 == root.standing) {
            Some((_, names)) => names.push(&root.name.full),
            None => groups.push((&root.standing, vec![&root.name.full])),
        }
    }
    groups.sort_by_key(|(standing, _)| !standing.is_own_trouble());
    let notice = |(standing, names): &(&Standing, Vec<&str>)| {
        let text = format!("Not planned: {} ({}).", list_roots(names), standing.label());
        Notice::new(NoticeKind::Unplanned, &text, None)
    };
    groups.iter().map(notice).collect()
}

impl Review {
    /// Says what the plan may not cover, such as a directory that was left out of the estate.
    pub fn add_estate_warnings(&mut self, warnings: &[String]) {
        let notice = |text: &String| Notice::new(NoticeKind::Unplanned, text, None);
        self.notices.extend(warnings.iter().map(notice));
    }
}

pub(super) fn variable_files(review: &Review) -> Vec<Notice> {
    let mut notices = Vec::new();
    for root in review.estate_roots() {
        if let Some(difference) = (root.destination.as_ref()).and_then(|it| it.files_difference()) {
            let text = format!("Other variables files: in {}, {difference}", root.name.full);
            notices.push(Notice::new(NoticeKind::VariableFiles, &text, None));
        }
    }
    notices
}

fn used(review: &Review, is_left_broken: bool) -> Vec<Used<'_>> {
    let all = review.estate.iter().flat_map(|estate| &estate.still_used);
    let mut objects: Vec<Used> = Vec::new();
    let mut known = FxHashMap::default();
    for used in all.filter(|it| it.is_left_broken == is_left_broken) {
        let address = address::in_root(&used.root, &used.address);
        let at = *known.entry(address.clone()).or_insert(objects.len());
        if at == objects.len() {
            objects.push(Used {
                address,
                entry: None,
                uses: Vec::new(),
            });
        }
        objects[at].uses.push(used);
    }
    if !objects.is_empty() {
        for id in review.planned() {
            if let Some(at) = known.get(review.address(id)) {
                objects[*at].entry.get_or_insert(id);
            }
        }
    }
    objects
}

impl Used<'_> {
    /// `[app] a.b (and 3 more)`
    fn users(&self) -> String {
        let first = self.uses[0];
        let count: usize = self.uses.iter().map(|it| it.users.len().max(1)).sum();
        let name = match first.users.first() {
            Some(user) => address::in_root(&first.user_root, user),
            None => first.user_root.clone(),
        };
        name + &and_more(count - 1)
    }

    /// Guards count `will be destroyed`, so this does not use those words.
    fn warning(&self) -> String {
        format!(
            "Still used: the plan destroys {}, and leaves {} referring to it.",
            self.address,
            self.users()
        )
    }
}

pub(crate) fn still_used_mark() -> Styled {
    Styled::new(Role::Danger, "STILL USED")
}

/// Sets [`super::Entry::still_used`].
pub(super) fn mark_still_used(review: &mut Review) {
    let objects = used(review, true).into_iter();
    let marks: Vec<_> = objects.map(|it| (it.entry, it.warning())).collect();
    for (entry, warning) in marks {
        if let Some(id) = entry {
            review.entries[id].still_used = Some(warning.into());
        }
    }
}

pub(super) fn still_used(review: &Review) -> Vec<Notice> {
    let objects = used(review, true);
    let (named, rest) = objects.split_at(objects.len().min(MOST_STILL_USED));
    let mut notices = Vec::new();
    for object in named {
        let text = object.warning();
        notices.push(Notice::new(NoticeKind::StillUsed, &text, object.entry));
    }
    if let Some(next) = rest.first() {
        let more = plural(rest.len(), "more object");
        let text = format!("Still used: the same goes for {more} that the plan destroys.");
        notices.push(Notice::new(NoticeKind::StillUsed, &text, next.entry));
    }
    notices
}

/// The objects whose users let go of them, but only after they are gone.
pub(super) fn used_until_later(review: &Review) -> Option<Notice> {
    let objects = used(review, false);
    let (first, rest) = objects.split_first()?;
    let mut text = format!(
        "In use for now: {} goes before {} lets go of it, later in this apply.",
        first.address,
        first.users()
    );
    if !rest.is_empty() {
        text += &format!(" The same goes for {}.", plural(rest.len(), "more object"));
    }
    Some(Notice::new(NoticeKind::UsedUntilLater, &text, first.entry))
}
