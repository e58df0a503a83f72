//! What a review keeps about each object, in place of its whole diff.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashSet;

use super::cause::{Cause, Link};
use super::data::{self, Data, Kind};
use super::diff::drift;
use super::diff::{self, ChangeContext, Detail, Fold, Row};
use super::outside_wildcards::Fate;
use super::wildcards::{self, Wildcard};
use crate::document::{Action, Change, ResourceChange, mask_names_any};
use crate::effect::Effect;

/// An index into [`super::Review::entries`], and into the document's changes alike.
pub type EntryId = usize;

/// The most words kept from a value. That is enough to recognise it, and each gets a bit of a `u32`.
const MAX_WORDS: usize = 24;

pub struct Entry {
    pub effect: Effect,
    /// The import or move that comes before an update or a replacement.
    pub besides: Option<Effect>,
    /// Equal for entries whose diffs are identical.
    pub fingerprint: u64,
    /// The top-level attributes that change, those that force replacement first. For a new
    /// object, only the unknown ones.
    pub attributes: Vec<Attribute>,
    pub cause: Cause,
    /// The other changes that its attributes follow from.
    pub links: Vec<Link>,
    /// After an index shift, the instance of the same resource whose values this one will get.
    pub shifted_from: Option<EntryId>,
    /// A gate forbids the change.
    pub(crate) is_denied: bool,
    /// The object holds data, and is destroyed or replaced.
    pub(crate) loses_data: bool,
    /// It is the read of another root of the estate.
    pub(crate) reads_root: bool,
    /// The warning, if the object is destroyed and another root is left referring to it.
    pub(crate) still_used: Option<Box<str>>,
    /// The wildcards that a planned change adds.
    pub(super) wildcards: Vec<Wildcard>,
    /// The wildcards that the object has gained outside.
    pub(super) outside_wildcards: Vec<(Wildcard, Fate)>,
    /// An index into the review's declarations.
    pub(super) declaration: usize,
    /// An index into the document's drift.
    pub(super) drift: Option<usize>,
}

#[derive(Default)]
pub struct Attribute {
    pub name: String,
    /// The name, extended to the one part that changes, as in `tags.Name`.
    pub path: String,
    pub forces_replacement: bool,
    /// Some part of it is unknown.
    pub unknown: bool,
    /// Set by the provider, a copy of another, or otherwise not worth a line of its own.
    pub minor: bool,
    /// The plan overwrites a part of it that was changed outside.
    pub drifted: bool,
    /// It was a document or a long text, and is now wholly unknown.
    pub(super) was_document: bool,
    pub(super) words: Words,
}

impl Attribute {
    /// By its name, since a new one has no earlier value to show that it is a document.
    pub(super) fn is_policy(&self) -> bool {
        ["policy", "policies", "policy_document", "policy_json"]
            .iter()
            .any(|ending| self.name.ends_with(ending))
    }
}

/// The words that an attribute loses and gains, leaving out secrets.
#[derive(Default)]
pub(super) struct Words {
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let separates = |c: char| c.is_whitespace() || "\"[]{}(),=\\".contains(c);
    text.split(separates)
        .filter(|word| !word.is_empty() && *word != ":")
}

impl Words {
    fn between(old: &Data, new: &Data) -> Self {
        fn of(value: &Data) -> Vec<&str> {
            let mut scalars = Vec::new();
            if !value.secret {
                scalars.extend(value.fields().iter().map(|(key, _)| key.as_str()));
            }
            value.public_scalars(&mut scalars);
            scalars.into_iter().flat_map(words).collect()
        }
        let (old, new) = (of(old), of(new));
        let mut seen = FxHashSet::default();
        let (before, after): (FxHashSet<_>, FxHashSet<_>) =
            (old.iter().collect(), new.iter().collect());
        let mut found = Self::default();
        for word in old.iter().chain(&new).filter(|word| seen.insert(**word)) {
            let list = match (before.contains(word), after.contains(word)) {
                (true, true) => continue,
                (true, false) => &mut found.removed,
                (false, _) => &mut found.added,
            };
            if list.len() < MAX_WORDS {
                list.push((*word).to_owned());
            }
        }
        found
    }
}

impl Entry {
    pub(super) fn new(
        resource: &ResourceChange,
        declaration: usize,
        context: ChangeContext,
    ) -> Self {
        let change = &resource.change;
        let mut entry = Self {
            effect: Effect::of(resource),
            besides: Effect::besides(resource),
            fingerprint: 0,
            attributes: Vec::new(),
            cause: Cause::default(),
            links: Vec::new(),
            shifted_from: None,
            is_denied: false,
            loses_data: false,
            reads_root: false,
            still_used: None,
            wildcards: Vec::new(),
            outside_wildcards: Vec::new(),
            declaration,
            drift: None,
        };
        let drift = context.drift.filter(|drift| drift::is_real(drift));
        if entry.effect == Effect::Unchanged && drift.is_some() {
            entry.effect = Effect::Drift;
        }
        let mut hasher = data::hasher();
        (
            change.action,
            &resource.action_reason,
            &resource.previous_address,
        )
            .hash(&mut hasher);
        (
            &resource.deposed,
            drift.is_some_and(|drift| drift.action == Action::Delete),
        )
            .hash(&mut hasher);
        change
            .importing
            .as_ref()
            .map(|i| (&i.id, i.identity.text()))
            .hash(&mut hasher);
        match (entry.effect, drift) {
            (Effect::Unchanged, _) => {}
            (Effect::Update | Effect::Replace, _) => {
                let sides = Data::sides(change);
                entry.attributes = compare(change, &sides, context, &mut hasher);
                if wildcards::may_be_in(change.after.text()) {
                    entry.wildcards = wildcards::gained(&sides);
                }
            }
            (Effect::Drift, Some(drift)) => {
                let sides = drift::sides(drift, change);
                entry.attributes = compare(drift, &sides, ChangeContext::default(), &mut hasher);
            }
            _ => {
                let masks = [
                    &change.after_unknown,
                    &change.before_sensitive,
                    &change.after_sensitive,
                ];
                (&resource.type_name, &resource.name).hash(&mut hasher);
                (change.before.text(), change.after.text()).hash(&mut hasher);
                masks.map(|mask| mask.text()).hash(&mut hasher);
                entry.attributes = unknown_attributes(change, context);
            }
        }
        if entry.effect == Effect::Create && wildcards::may_be_in(change.after.text()) {
            entry.wildcards = wildcards::gained(&Data::sides(change));
        }
        entry.fingerprint = hasher.finish();
        entry
    }

    /// Whether an apply acts on it, other than to read another root.
    pub(crate) fn is_own_change(&self) -> bool {
        self.effect.is_planned() && !self.reads_root
    }

    /// The attributes worth naming.
    pub(crate) fn notable(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|attribute| !attribute.minor)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }

    pub(crate) fn reverts_drift(&self) -> bool {
        self.effect.is_planned() && self.notable().any(|attribute| attribute.drifted)
    }
}

fn compare(
    change: &Change,
    sides: &[Data; 2],
    context: ChangeContext,
    hasher: &mut impl Hasher,
) -> Vec<Attribute> {
    let options = diff::Options {
        detail: Detail::Printed,
        reveal: None,
    };
    let rows = diff::of_object(change, sides, context, options);
    for row in &rows {
        row.fingerprint(hasher);
    }

    let applied = context.drift.map(|drift| {
        let [applied, found] = Data::sides(drift);
        drift::as_refreshed(&applied, &found)
    });
    let hidden = sides.iter().any(|side| side.secret);
    let describe = |row: &Row, minor: bool| {
        let [old, new] = sides.each_ref().map(|side| side.field(&row.attribute));
        let is_long = |old: &Data| matches!(&old.kind, Kind::Text(t) if t.len() > 64 && t.contains(['{', '\n']));
        Attribute {
            name: row.attribute.clone(),
            path: if minor {
                String::new()
            } else {
                row.label.clone()
            },
            forces_replacement: row.any(&|row| row.forces_replacement),
            unknown: new.has_unknown(),
            minor,
            drifted: applied
                .as_ref()
                .is_some_and(|all| drift::is_overwritten(all.field(&row.attribute), old, new)),
            was_document: new.is_unknown() && is_long(old),
            words: if hidden {
                Words::default()
            } else {
                Words::between(old, new)
            },
        }
    };
    let mut attributes = Vec::new();
    for row in &rows {
        match row.fold {
            None => attributes.push(describe(row, false)),
            Some(Fold::Context) => {}
            Some(_) => attributes.extend(row.children.iter().map(|row| describe(row, true))),
        }
    }
    attributes
}

fn unknown_attributes(change: &Change, context: ChangeContext) -> Vec<Attribute> {
    let masks = data::members(change.after_unknown.text()).into_iter();
    let unknown =
        masks.filter(|(name, mask)| mask_names_any(mask) && context.sets(name) == Some(true));
    let attributes = unknown.map(|(name, _)| Attribute {
        path: name.to_string(),
        name: name.into_owned(),
        unknown: true,
        ..Attribute::default()
    });
    attributes.collect()
}
