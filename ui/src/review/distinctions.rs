//! What tells apart the instances of one block that share a fold, such as their ports.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::data::{Data, key_label};
use super::{EntryId, Review, ports};
use crate::address;
use crate::text;

/// Only the first members of a larger fold are looked at.
const MAX_EXAMINED: usize = 100;

/// The most values on one line.
const MAX_LISTED: usize = 8;

/// A longer value would not be taken in at a glance.
const MAX_WIDTH: usize = 48;

const MAX_DEPTH: usize = 3;

/// One attribute, as each member has it. It holds no secret.
pub(crate) struct Distinction {
    /// For each of the members that were examined, as in `port 22`.
    pub labels: Vec<String>,
    /// For all of them, as in `ports 443, 22`.
    pub summary: String,
}

impl Review {
    /// `None` unless the members are instances of one block, and some short value differs.
    pub(crate) fn distinction(&self, members: &[EntryId]) -> Option<Distinction> {
        let objects = self.examined(members)?;
        by_port(&objects).or_else(|| self.by_attribute(members, &objects))
    }

    /// The ports of a small fold, which is quick enough to ask for on every frame.
    pub(crate) fn distinct_ports(&self, members: &[EntryId]) -> Option<String> {
        let names_a_port = |id: &EntryId| {
            let change = &self.resource(*id).change;
            [&change.before, &change.after]
                .iter()
                .any(|it| it.text().contains("port"))
        };
        if members.len() > MAX_LISTED || !members.iter().any(names_a_port) {
            return None;
        }
        Some(by_port(&self.examined(members)?)?.summary)
    }

    /// Each object as it will be or, if it goes, as it is.
    fn examined(&self, members: &[EntryId]) -> Option<Vec<Data>> {
        if members.len() < 2 || !members.iter().all(|id| self.same_resource(*id, members[0])) {
            return None;
        }
        let mut objects = Vec::new();
        for &id in members.iter().take(MAX_EXAMINED) {
            let change = &self.resource(id).change;
            let [mut before, mut after] = Data::sides(change);
            super::copies::hide_like(&mut after, &before);
            if change.after.is_null() {
                std::mem::swap(&mut before, &mut after);
            }
            objects.push(after);
        }
        Some(objects)
    }

    fn by_attribute(&self, members: &[EntryId], objects: &[Data]) -> Option<Distinction> {
        let declaration = self.declarations.get(self.entries[members[0]].declaration);
        let mut by_path: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for object in objects.iter().filter(|object| !object.secret) {
            for (name, value) in object.fields() {
                let is_argument = match &declaration.arguments {
                    Some(arguments) => arguments.contains(name),
                    None => !matches!(name.as_str(), "id" | "arn"),
                };
                if is_argument {
                    collect(key_label(name), value, 1, &mut by_path);
                }
            }
        }
        let distinct = |values: &[String]| values.iter().collect::<FxHashSet<_>>().len();
        let repeats_keys = |values: &[String]| {
            let mut pairs = members.iter().zip(values);
            pairs.all(|(id, value)| address::split_key(self.address(*id)).1 == format!("[{value}]"))
        };
        let useful = by_path.into_iter().filter(|(_, values)| {
            values.len() == objects.len() && distinct(values) > 1 && !repeats_keys(values)
        });
        let (path, values) = useful.min_by_key(|(path, values)| {
            let is_name = path
                .rsplit('.')
                .next()
                .is_some_and(|it| it.eq_ignore_ascii_case("name"));
            (Reverse(distinct(values)), !is_name, values[0].len())
        })?;
        let mut listed = values[..values.len().min(MAX_LISTED)].join(", ");
        if members.len() > MAX_LISTED {
            listed += " and others";
        }
        Some(Distinction {
            labels: values.iter().map(|it| format!("{path} {it}")).collect(),
            summary: format!("{path} {listed}"),
        })
    }
}

fn by_port(objects: &[Data]) -> Option<Distinction> {
    let all: Vec<_> = objects.iter().map(ports::of).collect();
    if all.iter().all(|ports| *ports == all[0]) {
        return None;
    }
    Some(Distinction {
        labels: (all.iter().map(|it| ports::phrase(it).unwrap_or_default())).collect(),
        summary: ports::phrase(all.iter().flatten())?,
    })
}

/// Adds the short values in `value` that are known and no secret.
fn collect(path: String, value: &Data, depth: usize, found: &mut BTreeMap<String, Vec<String>>) {
    if value.secret || value.is_unknown() {
        return;
    }
    let is_plain = |part: &Data| part.public_scalar().is_some();
    if value.is_null()
        || is_plain(value)
        || (value.fields().is_empty() && value.children().all(is_plain))
    {
        let text = value.inline();
        if text::width(&text) <= MAX_WIDTH {
            found.entry(path).or_default().push(text);
        }
    } else if let [only] = value.items() {
        collect(path, only, depth, found);
    } else if depth < MAX_DEPTH {
        for (key, field) in value.fields() {
            collect(
                format!("{path}.{}", key_label(key)),
                field,
                depth + 1,
                found,
            );
        }
    }
}
