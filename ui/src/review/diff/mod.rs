//! What differs between the two sides of a change. Values are compared whole and redacted after,
//! so a secret that changes is seen to change.

pub(super) mod decode;
pub(super) mod drift;
mod echoes;
mod lists;
mod row;
mod secret_maps;
mod strings;
mod values;

use std::borrow::Cow;
use std::hash::Hasher;

pub(crate) use row::Mark;
pub use row::{Fold, Row};
use values::{Differ, Pair};

use super::data::{self, Data, Kind};
use super::{Styled, copies};
use crate::document::{Action, Change, Json};
use crate::role::Role;

/// How much of what does not change is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Changes alone.
    Least,
    /// A few lines around changed text. Other lines and elements are only counted.
    Printed,
    /// The same, with folds that can be opened.
    #[default]
    Normal,
    /// Nothing folded.
    Full,
}

/// The screen steps through three of the levels. [`Detail::Printed`] is for text only.
impl Detail {
    pub(crate) fn more(self) -> Self {
        match self {
            Self::Least => Self::Normal,
            _ => Self::Full,
        }
    }

    pub(crate) fn less(self) -> Self {
        match self {
            Self::Full => Self::Normal,
            _ => Self::Least,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub detail: Detail,
    /// The one [`Row::secret`] to show in clear.
    pub reveal: Option<usize>,
}

/// What is known of an object beyond its change.
#[derive(Clone, Copy, Default)]
pub(super) struct ChangeContext<'a> {
    /// What refreshing found.
    pub drift: Option<&'a Change>,
    /// What the configuration sets.
    pub arguments: Option<&'a [String]>,
    /// Those of the arguments that are null.
    pub unset: &'a [String],
    /// The paths of the secret maps whose keys may be shown.
    pub public_keys: Option<&'a Json>,
}

impl ChangeContext<'_> {
    pub(crate) fn sets(&self, name: &str) -> Option<bool> {
        let has = |names: &[String]| names.iter().any(|other| other == name);
        self.arguments
            .map(|arguments| has(arguments) && !has(self.unset))
    }
}

/// The diff of a change on its own, as when it has just been planned.
pub(crate) fn of_change(change: &Change, options: Options) -> Vec<Row> {
    of_object(
        change,
        &Data::sides(change),
        ChangeContext::default(),
        options,
    )
}

/// A stored object's attributes.
pub(super) fn of_stored(value: &Data, options: Options) -> Vec<Row> {
    if value.secret {
        return vec![Differ::new(options).whole(Mark::Same, "all attributes", value)];
    }
    Differ::new(options).whole_fields(Mark::Same, value)
}

/// Named values that change apart from each other, such as outputs.
pub(super) fn of_values<'a>(
    changes: impl Iterator<Item = (&'a str, &'a Change)>,
    options: Options,
) -> Vec<Row> {
    let mut differ = Differ::new(options);
    let rows = changes.map(|(name, change)| {
        let [before, after] = Data::sides(change);
        match change.action {
            Action::Create => differ.whole(Mark::Add, name, &after),
            Action::Delete => differ.whole(Mark::Remove, name, &before),
            _ => differ.changed(name, Pair::new(&before, &after)),
        }
    });
    rows.collect()
}

/// A value on one line, with its secrets hidden.
pub fn inline(value: &Json, sensitive: bool) -> String {
    Data::masked(value, &Json::default(), &Json::of(&sensitive)).inline()
}

pub(super) fn of_object(
    change: &Change,
    sides: &[Data; 2],
    context: ChangeContext,
    options: Options,
) -> Vec<Row> {
    let [before, after] = sides;
    let mut differ = Differ::new(options);
    if before.secret || after.secret {
        return vec![differ.changed("all attributes", Pair::new(before, after))];
    }
    if after.is_null() {
        let mark = if change.action == Action::Delete {
            Mark::Remove
        } else {
            Mark::Same
        };
        return differ.whole_fields(mark, before);
    }

    let drift = context.drift.filter(|drift| !drift.after.is_null());
    let stored = drift.map(Data::sides);
    let mut versions = Cow::Borrowed(&sides[..]);
    if let Some([stored, _]) = &stored {
        // The last applied value is shown beside the other two, so a secret in one is hidden in all.
        let versions = versions.to_mut();
        versions.push(stored.clone());
        copies::hide(versions);
        versions[2] = drift::as_refreshed(&versions[2], &versions[0]);
    }
    for path in context.public_keys.map(paths).unwrap_or_default() {
        secret_maps::show_keys(versions.to_mut(), &path);
    }
    let paths = paths(&change.replace_paths);
    let mut pair = Pair {
        applied: versions.get(2),
        ..Pair::new(&versions[0], &versions[1])
    };
    pair.forcing = paths.iter().map(Vec::as_slice).collect();

    let mut rows = vec![];
    let mut computed = vec![];
    let mut minor = vec![];
    let mut rewritten = vec![];
    let mut same = vec![];
    for key in pair.keys() {
        let field = pair.field(key);
        let (old, new) = (field.old, field.new);
        let forcing = !field.forcing.is_empty();
        if old.same(new) && !forcing {
            if !old.is_null() {
                same.push((key, old));
            }
            continue;
        }
        let set_by_provider = new.is_unknown()
            && match context.sets(key) {
                Some(is_set) => !is_set,
                None => key == "id" || (old.is_null() && change.action != Action::Update),
            };
        let resets_default = change.action.is_replace()
            && new.is_null()
            && matches!(&old.kind, Kind::Literal(text) if text == "false" || text == "0");
        let is_minor = resets_default || (old.is_empty() && new.is_empty());
        // The refresh wrote it in another way, and the plan only goes back to what is stored.
        let is_rewritten = old.differs(new)
            && field.drifted_from().is_none()
            && (stored.as_ref()).is_some_and(|[stored, _]| !stored.field(key).differs(new));
        let list = if !forcing && set_by_provider {
            &mut computed
        } else if !forcing && is_minor {
            &mut minor
        } else if !forcing && is_rewritten {
            &mut rewritten
        } else {
            &mut rows
        };
        let row = differ.changed(&data::key_label(key), field);
        list.push(Row {
            attribute: key.to_owned(),
            ..row
        });
    }
    rows.sort_by_key(|row| !row.any(&|row| row.forces_replacement));
    if options.detail != Detail::Full {
        fold_copies(&mut rows);
        fold_echoes(&mut rows, &pair, context);
    }
    if rows.is_empty() {
        rows.append(&mut rewritten);
    }
    if rows.is_empty() {
        rows.append(&mut minor);
    }
    differ.summarise(&mut rows, Fold::Computed, "set by the provider", computed);
    differ.summarise(&mut rows, Fold::Minor, "empty or zero", minor);
    differ.summarise(&mut rows, Fold::Minor, "as last applied", rewritten);
    differ.unchanged(
        &mut rows,
        "attribute",
        same.into_iter().map(|(k, v)| (data::key_label(k), v)),
    );
    rows
}

fn paths(paths: &Json) -> Vec<Vec<String>> {
    let paths = Data::from_json(paths.text());
    let steps = |path: &Data| {
        let steps = path.items().iter().map_while(Data::public_scalar);
        steps.map(str::to_owned).collect()
    };
    let mut paths: Vec<_> = paths.items().iter().map(steps).collect();
    paths.sort();
    paths
}

/// Closes an attribute that only repeats the change of one whose name it extends, as `tags_all`
/// does for `tags`.
fn fold_copies(rows: &mut [Row]) {
    let content = |row: &Row| {
        let mut hasher = data::hasher();
        hasher.write(
            row.label
                .strip_prefix(&row.attribute)
                .unwrap_or("")
                .as_bytes(),
        );
        row.fingerprint_content(&mut hasher);
        hasher.finish()
    };
    for at in 1..rows.len() {
        let original = &rows[at - 1];
        let copy = &rows[at];
        if copy.attribute.starts_with(&original.attribute)
            && !copy.any(&|row| row.forces_replacement)
            && copy.attribute.ends_with("_all")
            && content(original) == content(copy)
        {
            close(&mut rows[at], "the same change");
        }
    }
}

/// Closes an attribute that the configuration does not set, and that only repeats one that it does.
fn fold_echoes(rows: &mut [Row], object: &Pair, context: ChangeContext) {
    for at in 0..rows.len() {
        if rows[at].fold.is_some() || context.sets(&rows[at].attribute) != Some(false) {
            continue;
        }
        let copy = object.field(&rows[at].attribute);
        let mut arguments = rows.iter().map(|row| &row.attribute);
        let original = arguments.find(|name| {
            context.sets(name) == Some(true) && echoes::repeats(&copy, &object.field(name))
        });
        if let Some(remark) = original.map(|name| format!("the provider's copy of {name}")) {
            close(&mut rows[at], &remark);
        }
    }
}

fn close(row: &mut Row, remark: &str) {
    let copy = std::mem::take(row);
    let label = format!("{}: {remark}", copy.attribute);
    *row = Row {
        attribute: copy.attribute.clone(),
        ..Row::folded(Fold::Minor, label, vec![copy])
    };
}

/// Says where an unknown value will come from, in place of saying only that it is unknown.
pub(super) fn name_unknowns(row: &mut Row, source: &str) {
    if row.value == Styled::new(Role::Unknown, data::UNKNOWN) {
        row.value = Styled::new(Role::Unknown, format!("({source})"));
    }
    for child in &mut row.children {
        name_unknowns(child, source);
    }
}

#[cfg(test)]
mod tests;
