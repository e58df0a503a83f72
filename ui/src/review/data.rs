//! A document's value joined with its masks: the form in which values are compared.
//!
//! It holds secrets in clear, so it never leaves this module's parent.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::copies;
use crate::address::is_identifier;
use crate::document::{Change, Json, mask_names_any};

/// Anything nested deeper is compared as text, which keeps recursion shallow.
pub(super) const MAX_DEPTH: usize = 64;

/// A shorter piece of a secret import id is too likely to occur by chance.
const MIN_PIECE: usize = 4;

/// Values with equal hashes are treated as equal. The key is random, so that nobody can craft a
/// change that is folded together with a different one.
pub(super) fn hasher() -> DefaultHasher {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.build_hasher()
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = hasher();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone)]
pub(super) struct Data {
    pub kind: Kind,
    /// Whether the value must not be shown.
    pub secret: bool,
    /// Whether the document marks it sensitive. A copy of a secret is `secret` but not `marked`.
    pub marked: bool,
    /// A hash of the content, which does not depend on what is secret.
    pub hash: u64,
}

#[derive(Clone)]
pub(super) enum Kind {
    Null,
    Unknown,
    /// A number or boolean, as written.
    Literal(String),
    Text(String),
    List(Vec<Data>),
    /// Sorted by key.
    Object(Vec<(String, Data)>),
}

#[derive(Clone, Copy, PartialEq)]
enum Secrets {
    Hidden,
    Revealed,
}

pub(super) static NULL: LazyLock<Data> = LazyLock::new(|| Data::new(Kind::Null));

impl Data {
    pub(crate) fn new(kind: Kind) -> Self {
        let mut hasher = hasher();
        std::mem::discriminant(&kind).hash(&mut hasher);
        match &kind {
            Kind::Null | Kind::Unknown => {}
            Kind::Literal(text) | Kind::Text(text) => text.hash(&mut hasher),
            Kind::List(items) => {
                for item in items {
                    item.hash.hash(&mut hasher);
                }
            }
            Kind::Object(fields) => {
                for (key, value) in fields {
                    (key, value.hash).hash(&mut hasher);
                }
            }
        }
        Self {
            hash: hasher.finish(),
            kind,
            secret: false,
            marked: false,
        }
    }

    /// The two sides of a change.
    pub(crate) fn sides(change: &Change) -> [Self; 2] {
        let mut values = [
            Self::masked(&change.before, &Json::default(), &change.before_sensitive),
            Self::masked(
                &change.after,
                &change.after_unknown,
                &change.after_sensitive,
            ),
            Self::import_secret(change),
        ];
        copies::hide(&mut values);
        let [before, after, _] = values;
        [before, after]
    }

    /// An object as last applied and as found. It may have secrets that only its planned change marks.
    pub(crate) fn drift_sides(drift: &Change, planned: &Change) -> [Self; 2] {
        let [mut applied, mut found] = Self::sides(drift);
        let [before, after] = Self::sides(planned);
        for side in [&mut applied, &mut found] {
            if !side.is_null() {
                copies::hide_like(side, &before);
                copies::hide_like(side, &after);
            }
        }
        let mut all = [applied, found, before, after];
        copies::hide(&mut all);
        let [applied, found, ..] = all;
        [applied, found]
    }

    /// The id or identity that an object is imported by if that is sensitive, and otherwise null.
    pub(crate) fn import_secret(change: &Change) -> Self {
        let Some(import) = (change.importing.as_ref()).filter(|_| change.importing_sensitive)
        else {
            return NULL.clone();
        };
        let value = match &import.id {
            Some(id) => Self::new(Kind::Text(id.clone())),
            None => Self::from_json(import.identity.text()),
        };
        let mut secrets = Vec::new();
        value.collect_pieces(&mut secrets);
        secrets.push(value);
        Self {
            secret: true,
            ..Self::new(Kind::List(secrets))
        }
    }

    /// A provider may split an id, and store each piece as a string or as a number.
    fn collect_pieces(&self, pieces: &mut Vec<Self>) {
        if let Kind::Text(text) | Kind::Literal(text) = &self.kind {
            for piece in text.split([',', ':', '/', '|']) {
                if piece.len() >= MIN_PIECE {
                    pieces.push(Self::new(Kind::Text(piece.to_owned())));
                    pieces.push(Self::new(Kind::Literal(piece.to_owned())));
                }
            }
        }
        for child in self.children() {
            child.collect_pieces(pieces);
        }
    }

    pub(crate) fn masked(value: &Json, unknown: &Json, secret: &Json) -> Self {
        read(value.text(), unknown.text(), secret.text(), 0)
    }

    /// `text` must be valid JSON.
    pub(crate) fn from_json(text: &str) -> Self {
        read(text, "null", "null", 0)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let fields = self.fields();
        let at = fields.binary_search_by(|(name, _)| name.as_str().cmp(key));
        at.ok().map(|at| &fields[at].1)
    }

    pub(crate) fn field(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&NULL)
    }

    pub(crate) fn fields(&self) -> &[(String, Self)] {
        match &self.kind {
            Kind::Object(fields) => fields,
            _ => &[],
        }
    }

    pub(crate) fn items(&self) -> &[Self] {
        match &self.kind {
            Kind::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        self.items()
            .iter()
            .chain(self.fields().iter().map(|(_, value)| value))
    }

    /// Whether this value, or any inside it, passes the test.
    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown)
    }

    pub(crate) fn has_unknown(&self) -> bool {
        self.any(&Self::is_unknown)
    }

    pub(crate) fn has_secret(&self) -> bool {
        self.any(&|data| data.secret)
    }

    pub(crate) fn is_empty(&self) -> bool {
        match &self.kind {
            Kind::Null => true,
            Kind::Unknown | Kind::Literal(_) => false,
            Kind::Text(text) => text.is_empty(),
            Kind::List(_) | Kind::Object(_) => self.children().next().is_none(),
        }
    }

    /// The text of a string, number or boolean that is no secret.
    pub(crate) fn public_scalar(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(text) | Kind::Text(text) if !self.secret => Some(text),
            _ => None,
        }
    }

    /// Whether `text` holds a string or number of this value.
    pub(crate) fn is_within(&self, text: &str) -> bool {
        match &self.kind {
            Kind::Literal(own) | Kind::Text(own) => !own.is_empty() && text.contains(own),
            _ => self.children().any(|child| child.is_within(text)),
        }
    }

    /// Every string, number and boolean outside secrets.
    pub(crate) fn public_scalars<'a>(&'a self, found: &mut Vec<&'a str>) {
        if !self.secret {
            found.extend(self.public_scalar());
            for child in self.children() {
                child.public_scalars(found);
            }
        }
    }

    /// Equal in content and in what is marked.
    pub(crate) fn same(&self, other: &Self) -> bool {
        self.hash == other.hash
            && self.marked == other.marked
            && self
                .children()
                .zip(other.children())
                .all(|(a, b)| a.same(b))
    }

    /// Whether the values really differ. Null does not count as different from an empty or zero
    /// value, because older providers return either for the same thing.
    pub(crate) fn differs(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            _ if self.hash == other.hash || (self.is_empty() && other.is_empty()) => false,
            (Kind::Null, Kind::Literal(zero)) | (Kind::Literal(zero), Kind::Null) => {
                zero != "0" && zero != "false"
            }
            (Kind::Object(own), Kind::Object(theirs)) => own
                .iter()
                .chain(theirs)
                .any(|(key, _)| self.field(key).differs(other.field(key))),
            (Kind::List(own), Kind::List(theirs)) if own.len() == theirs.len() => own
                .iter()
                .zip(theirs)
                .any(|(own, theirs)| own.differs(theirs)),
            _ => true,
        }
    }

    /// The value on one line, with secrets hidden.
    pub(crate) fn inline(&self) -> String {
        let mut line = String::new();
        self.write_inline(&mut line, Secrets::Hidden);
        line
    }

    /// The value on one line, with secrets in clear.
    pub(crate) fn inline_revealed(&self) -> String {
        let mut line = String::new();
        self.write_inline(&mut line, Secrets::Revealed);
        line
    }

    fn write_inline(&self, line: &mut String, secrets: Secrets) {
        match &self.kind {
            _ if self.secret && secrets == Secrets::Hidden => line.push_str(SENSITIVE),
            Kind::Null => line.push_str("null"),
            Kind::Unknown => line.push_str(UNKNOWN),
            Kind::Literal(text) => line.push_str(text),
            Kind::Text(text) => line.push_str(&quote(text)),
            Kind::List(items) => {
                line.push('[');
                for (at, item) in items.iter().enumerate() {
                    line.push_str(if at == 0 { "" } else { ", " });
                    item.write_inline(line, secrets);
                }
                line.push(']');
            }
            Kind::Object(fields) => {
                line.push('{');
                for (at, (key, value)) in fields.iter().enumerate() {
                    line.push_str(if at == 0 { " " } else { ", " });
                    line.push_str(&key_label(key));
                    line.push_str(" = ");
                    value.write_inline(line, secrets);
                }
                line.push_str(if fields.is_empty() { "}" } else { " }" });
            }
        }
    }
}

pub(super) const SENSITIVE: &str = "(sensitive)";
pub(super) const UNKNOWN: &str = "(known after apply)";

pub(super) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string has a JSON form")
}

pub(super) fn key_label(key: &str) -> String {
    if is_identifier(key) {
        key.to_owned()
    } else {
        quote(key)
    }
}

/// One level of a JSON object, sorted by key, with the values left as text.
pub(super) fn members(text: &str) -> Vec<(Cow<'_, str>, &str)> {
    #[derive(Deserialize)]
    struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
    struct Members;
    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(Cow<'de, str>, &'de str)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::new();
            while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
                members.push((key, value.get()));
            }
            Ok(members)
        }
    }
    if !text.starts_with('{') {
        return Vec::new();
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    let mut members = reader.deserialize_map(Members).unwrap_or_default();
    members.sort_by(|a, b| a.0.cmp(&b.0));
    members
}

fn elements(text: &str) -> Vec<&str> {
    if !text.starts_with('[') {
        return Vec::new();
    }
    let raw: Vec<&RawValue> = serde_json::from_str(text).unwrap_or_default();
    raw.into_iter().map(RawValue::get).collect()
}

fn read(value: &str, unknown: &str, secret: &str, depth: usize) -> Data {
    // Most masks name nothing, and need not be taken apart.
    let [unknown, secret] = [unknown, secret].map(|m| if mask_names_any(m) { m } else { "null" });
    let kind = match value.as_bytes().first() {
        _ if unknown == "true" => Kind::Unknown,
        Some(b'{') if depth < MAX_DEPTH => Kind::Object(read_fields(value, unknown, secret, depth)),
        Some(b'[') if depth < MAX_DEPTH => {
            let masks = [elements(unknown), elements(secret)];
            let items = elements(value).into_iter().enumerate().map(|(at, item)| {
                let [unknown, secret] = masks.each_ref().map(|m| *m.get(at).unwrap_or(&"null"));
                read(item, unknown, secret, depth + 1)
            });
            Kind::List(items.collect())
        }
        Some(b'"') => serde_json::from_str(value).map_or(Kind::Literal(value.into()), Kind::Text),
        Some(b'n') | None => Kind::Null,
        Some(_) => Kind::Literal(value.to_owned()),
    };
    let mut data = Data::new(kind);
    // A mask that does not fit its value hides all of it.
    let fits = match data.kind {
        Kind::Object(_) => secret.starts_with('{'),
        Kind::List(_) => secret.starts_with('['),
        Kind::Null | Kind::Unknown => secret != "true",
        Kind::Literal(_) | Kind::Text(_) => false,
    };
    data.secret = secret != "null" && !fits;
    data.marked = data.secret;
    data
}

fn read_fields(value: &str, unknown: &str, secret: &str, depth: usize) -> Vec<(String, Data)> {
    fn find<'a>(members: &[(Cow<str>, &'a str)], key: &str) -> Option<&'a str> {
        let at = members.binary_search_by(|(name, _)| name.as_ref().cmp(key));
        at.ok().map(|at| members[at].1)
    }
    let [mut values, unknown, secret] = [value, unknown, secret].map(members);
    let absent: Vec<_> = (unknown.iter())
        .filter(|(key, mask)| *mask == "true" && find(&values, key).is_none())
        .map(|(key, _)| (key.clone(), "null"))
        .collect();
    values.extend(absent);
    values.sort_by(|a, b| a.0.cmp(&b.0));
    let fields = values.into_iter().map(|(key, value)| {
        let [unknown, secret] = [&unknown, &secret].map(|m| find(m, &key).unwrap_or("null"));
        (key.into_owned(), read(value, unknown, secret, depth + 1))
    });
    fields.collect()
}
