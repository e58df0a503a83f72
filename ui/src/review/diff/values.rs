//! Rows for any pair of values, and for values that are wholly added or removed.

use super::drift;
use super::{Detail, Fold, Mark, Options, Row};
use crate::review::Styled;
use crate::review::data::{self, Data, Kind, NULL};
use crate::role::Role;

/// A collection no wider than this stays on one line.
const INLINE_WIDTH: usize = 48;

#[derive(Clone)]
pub(super) struct Pair<'a> {
    pub old: &'a Data,
    pub new: &'a Data,
    /// The value as last applied, if refreshing changed the object.
    pub applied: Option<&'a Data>,
    /// The rest of each path that forces replacement and leads through here, sorted.
    pub forcing: Vec<&'a [String]>,
}

impl<'a> Pair<'a> {
    pub(crate) fn new(old: &'a Data, new: &'a Data) -> Self {
        Self {
            old,
            new,
            applied: None,
            forcing: Vec::new(),
        }
    }

    pub(crate) fn keys(&self) -> Vec<&'a str> {
        let fields = self.old.fields().iter().chain(self.new.fields());
        let mut keys: Vec<_> = fields.map(|(key, _)| key.as_str()).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    pub(crate) fn field(&self, key: &str) -> Self {
        Self {
            old: self.old.field(key),
            new: self.new.field(key),
            applied: self.applied.map(|applied| {
                if applied.secret {
                    applied
                } else {
                    applied.field(key)
                }
            }),
            forcing: self.forcing_through(key),
        }
    }

    pub(crate) fn forcing_through(&self, step: &str) -> Vec<&'a [String]> {
        let start = (self.forcing)
            .partition_point(|path| path.first().is_none_or(|first| first.as_str() < step));
        let paths = self.forcing[start..]
            .iter()
            .filter_map(|path| path.split_first());
        paths
            .take_while(|(first, _)| *first == step)
            .map(|(_, rest)| rest)
            .collect()
    }

    /// The last applied value, if it is not what refreshing found.
    pub(crate) fn drifted_from(&self) -> Option<&'a Data> {
        self.applied.filter(|applied| applied.differs(self.old))
    }
}

pub(super) struct Differ {
    pub detail: Detail,
    reveal: Option<usize>,
    secrets: usize,
    /// Inside a decoded document, where null and empty values carry meaning.
    pub decoded: bool,
}

impl Differ {
    pub(crate) fn new(options: Options) -> Self {
        Self {
            detail: options.detail,
            reveal: options.reveal,
            secrets: 0,
            decoded: false,
        }
    }

    pub(crate) fn changed(&mut self, label: &str, pair: Pair) -> Row {
        let (old, new) = (pair.old, pair.new);
        let mut row = match (&old.kind, &new.kind) {
            _ if old.secret || new.secret => self.changed_secret(label, old, new),
            _ if old.same(new) => self.whole(Mark::Same, label, new),
            (Kind::Null, _) => self.whole(Mark::Add, label, new),
            (_, Kind::Null) => self.whole(Mark::Remove, label, old),
            (Kind::Object(_), Kind::Object(_)) => self.changed_object(label, &pair),
            (Kind::List(_), Kind::List(_)) => self.changed_list(label, &pair),
            (Kind::Text(before), Kind::Text(after)) => self.changed_text(label, before, after),
            _ => self.replaced(label, old, new),
        };
        if let Some(applied) = pair.applied
            && drift::is_overwritten(applied, old, new)
            && !row.any(&|row| row.tag.parts().any(|(role, _)| role == Role::Drift))
        {
            label_drift(&mut row, applied, old, new);
        }
        // A path that cannot be followed to its end is marked as deep as it goes.
        row.forces_replacement |=
            !pair.forcing.is_empty() && !row.any(&|row| row.forces_replacement);
        row
    }

    /// A value that is added, removed or kept as a whole.
    pub(crate) fn whole(&mut self, mark: Mark, label: &str, value: &Data) -> Row {
        if value.secret {
            let secret = Some(self.next_secret_number());
            let shown = self.reveal == secret;
            let text = Styled::new(
                Role::Sensitive,
                if shown {
                    value.inline_revealed()
                } else {
                    value.inline()
                },
            );
            return Row {
                secret,
                hidden: value.hash,
                ..Row::new(mark, label, text)
            };
        }
        if let Kind::Text(text) = &value.kind
            && let Some(row) = self.whole_text(mark, label, text)
        {
            return row;
        }
        if let Some(text) = short_form(value, value_role(mark)) {
            return Row::new(mark, label, text);
        }
        let children = match &value.kind {
            Kind::List(items) => self.whole_items(mark, items),
            _ => self.whole_fields(mark, value),
        };
        self.nest(mark, label, children)
    }

    pub(crate) fn whole_fields(&mut self, mark: Mark, object: &Data) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut empty = Vec::new();
        let decoded = self.decoded;
        for (key, value) in object
            .fields()
            .iter()
            .filter(|(_, value)| decoded || !value.is_null())
        {
            let list = if value.is_empty() && !self.decoded {
                &mut empty
            } else {
                &mut rows
            };
            list.push(self.whole(mark, &data::key_label(key), value));
        }
        if rows.is_empty() || empty.len() == 1 {
            rows.append(&mut empty);
        }
        self.summarise(&mut rows, Fold::Minor, "empty", empty);
        rows
    }

    /// A parent row, or its only child under a joined label such as `tags.Name`.
    pub(crate) fn nest(&self, mark: Mark, label: &str, mut children: Vec<Row>) -> Row {
        let mut shown = children
            .iter()
            .filter(|row| row.fold != Some(Fold::Context));
        let joins = match (shown.next(), shown.next()) {
            (Some(only), None) => {
                only.fold.is_none() && !only.label.is_empty() && !only.label.contains(' ')
            }
            _ => false,
        };
        if !joins || label.is_empty() || label.contains(' ') || children[0].fold.is_some() {
            return Row::parent(mark, label, children);
        }
        let mut only = children.swap_remove(0);
        let dot = if only.label.starts_with('[') { "" } else { "." };
        only.label = format!("{label}{dot}{}", only.label);
        only
    }

    /// Appends `members` behind one closed row that names them.
    pub(crate) fn summarise(&self, rows: &mut Vec<Row>, fold: Fold, what: &str, members: Vec<Row>) {
        if members.is_empty() || self.detail == Detail::Full {
            return rows.extend(members);
        }
        let names: Vec<_> = members.iter().map(|row| row.label.as_str()).collect();
        let label = format!("{what}: {}", names.join(", "));
        rows.push(Row::folded(fold, label, members));
    }

    /// Appends as much of the values that stay the same as the level of detail asks for.
    pub(crate) fn unchanged<'a>(
        &mut self,
        rows: &mut Vec<Row>,
        noun: &str,
        values: impl ExactSizeIterator<Item = (String, &'a Data)>,
    ) {
        if values.len() == 0 || self.detail == Detail::Least {
            return;
        }
        let label = crate::text::plural(values.len(), &format!("unchanged {noun}"));
        if self.detail == Detail::Printed {
            if noun == "element" {
                rows.push(Row::folded(Fold::Context, label, Vec::new()));
            }
            return;
        }
        let members = values.map(|(label, value)| self.whole(Mark::Same, &label, value));
        let members = members.collect::<Vec<_>>();
        match self.detail {
            Detail::Full => rows.extend(members),
            _ => rows.push(Row::folded(Fold::Context, label, members)),
        }
    }

    fn next_secret_number(&mut self) -> usize {
        self.secrets += 1;
        self.secrets
    }

    fn changed_secret(&mut self, label: &str, old: &Data, new: &Data) -> Row {
        let secret = Some(self.next_secret_number());
        let shown = self.reveal == secret;
        let side = |value: &Data| {
            if shown {
                Styled::new(Role::Sensitive, value.inline_revealed())
            } else if value.is_unknown() {
                Styled::new(Role::Unknown, data::UNKNOWN)
            } else {
                Styled::new(Role::Sensitive, data::SENSITIVE)
            }
        };
        let row = if old.hash == new.hash {
            let tag = match (old.any(&|part| part.marked), new.any(&|part| part.marked)) {
                (true, true) | (false, false) => "",
                (false, true) => "same value, now sensitive",
                (true, false) => "same value, no longer sensitive",
            };
            Row {
                tag: Styled::new(Role::Dim, tag),
                ..Row::new(Mark::Change, label, side(new))
            }
        } else if old.is_null() {
            Row::new(Mark::Add, label, side(new))
        } else if new.is_null() {
            Row::new(Mark::Remove, label, side(old))
        } else {
            Row {
                old: side(old),
                ..Row::new(Mark::Change, label, side(new))
            }
        };
        Row {
            secret,
            hidden: data::hash_of((old.hash, new.hash)),
            ..row
        }
    }

    fn changed_object(&mut self, label: &str, pair: &Pair) -> Row {
        let mut rows = Vec::new();
        let mut minor = Vec::new();
        let mut same = Vec::new();
        for key in pair.keys() {
            let field = pair.field(key);
            let name = data::key_label(key);
            let (old, new) = (field.old, field.new);
            if !old.same(new) {
                let quiet = old.is_empty() && new.is_empty() && field.forcing.is_empty();
                let list = if quiet && !self.decoded {
                    &mut minor
                } else {
                    &mut rows
                };
                list.push(self.changed(&name, field));
                continue;
            }
            match (pair.old.get(key), pair.new.get(key)) {
                (None, _) => rows.push(self.whole(Mark::Add, &name, &NULL)),
                (_, None) => rows.push(self.whole(Mark::Remove, &name, &NULL)),
                _ if old.is_null() => {}
                _ => same.push((name, old)),
            }
        }
        if rows.is_empty() {
            rows.append(&mut minor);
        }
        self.summarise(&mut rows, Fold::Minor, "empty", minor);
        self.unchanged(&mut rows, "attribute", same.into_iter());
        self.nest(Mark::Change, label, rows)
    }

    /// One value in place of another that has nothing in common with it.
    fn replaced(&mut self, label: &str, old: &Data, new: &Data) -> Row {
        let brief = |value: &Data, role| match &value.kind {
            Kind::Text(text) if text.len() > 2 * INLINE_WIDTH => None,
            _ => short_form(value, role),
        };
        match (brief(old, Role::Destroy), brief(new, Role::Create)) {
            (Some(old), Some(new)) => Row {
                old,
                ..Row::new(Mark::Change, label, new)
            },
            (None, Some(value)) if new.is_unknown() => {
                let was = self.whole(Mark::Remove, "", old);
                let mut was = if was.children.is_empty() {
                    vec![was]
                } else {
                    was.children
                };
                if self.detail != Detail::Full {
                    was = vec![Row::folded(Fold::Raw, "the old value", was)];
                }
                Row {
                    old: Styled::new(Role::Dim, "(old value)"),
                    children: was,
                    hidden: old.hash,
                    ..Row::new(Mark::Change, label, value)
                }
            }
            _ => {
                let sides = vec![
                    self.whole(Mark::Remove, "", old),
                    self.whole(Mark::Add, "", new),
                ];
                Row::parent(Mark::Change, label, sides)
            }
        }
    }
}

pub(super) fn value_role(mark: Mark) -> Role {
    match mark {
        Mark::Same => Role::Text,
        other => other.role(),
    }
}

/// The value on one line, unless it needs rows of its own.
fn short_form(value: &Data, role: Role) -> Option<Styled> {
    if value.is_unknown() {
        return Some(Styled::new(Role::Unknown, data::UNKNOWN));
    }
    let is_collection = value.children().next().is_some();
    let is_deep = || {
        value
            .children()
            .any(|child| child.children().any(|c| !c.is_empty()))
    };
    if is_collection && (is_deep() || value.any(&|part| part.secret || part.is_unknown())) {
        return None;
    }
    let text = value.inline();
    if is_collection && text.len() > INLINE_WIDTH {
        return None;
    }
    Some(Styled::new(role, text))
}

fn label_drift(row: &mut Row, applied: &Data, found: &Data, planned: &Data) {
    let hidden = [applied, found, planned]
        .iter()
        .any(|value| value.has_secret());
    let [applied, found, planned] = [applied, found, planned].map(|value| {
        if value.is_null() {
            "absent".to_owned()
        } else if hidden {
            data::SENSITIVE.to_owned()
        } else {
            crate::text::shorten_between_words(&value.inline(), 2 * INLINE_WIDTH).into_owned()
        }
    });
    row.tag = Styled::new(Role::Drift, "changed outside");
    row.children
        .insert(0, drift_row(&applied, &found, &planned));
}

pub(super) fn drift_row(applied: &str, found: &str, planned: &str) -> Row {
    let text = (Styled::new(Role::Dim, "last applied: ").and(Role::Drift, applied))
        .and(Role::Dim, "  found: ")
        .and(Role::Drift, found)
        .and(Role::Dim, "  plan: ")
        .and(Role::Drift, planned);
    Row::new(Mark::Same, "", text)
}
