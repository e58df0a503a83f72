//! Constructors.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{
    Container, Entries, Marks, Name, Number, Refinements, Repr, Summary, Type, Value, set,
};

/// The text in Unicode normal form C, the form of every string and key in the language.
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        Cow::Borrowed(text)
    } else {
        text.nfc().collect()
    }
}

fn normalize_name(name: Name) -> Name {
    match normalize(&name) {
        Cow::Borrowed(_) => name,
        Cow::Owned(text) => text.into(),
    }
}

impl Value {
    pub fn null(ty: Type) -> Value {
        Value::new(Repr::Null(ty))
    }

    pub fn unknown(ty: Type) -> Value {
        Value::new(Repr::Unknown(Arc::new((ty, Refinements::default()))))
    }

    /// An unknown value of unknown type. It also takes the place of what failed to evaluate.
    pub fn dynamic() -> Value {
        Value::unknown(Type::Dynamic)
    }

    pub fn bool(value: bool) -> Value {
        Value::new(Repr::Bool(value))
    }

    pub fn number(value: impl Into<Number>) -> Value {
        Value::new(Repr::Number(value.into()))
    }

    pub fn string(text: impl Into<Arc<str>>) -> Value {
        Value::new(Repr::String(normalize_name(text.into())))
    }

    /// A list of items that all have the type `element`.
    ///
    /// If `element` holds `Dynamic`, the items' own type is used. Items of differing types need
    /// [`convert`](super::convert) on a tuple instead.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        let mut items: Vec<Value> = items.into_iter().collect();
        let element = settle_element_type(element, items.iter_mut());
        Value::new(Repr::List(sequence(Some(Type::list(element)), items)))
    }

    /// A set, typed like [`Value::list`]. Sorts, drops duplicates and lifts all marks to the set.
    pub(crate) fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        let mut marks = Marks::NONE;
        let unmarked = items.into_iter().map(|item| {
            let (item, item_marks) = item.unmark_deep();
            marks |= item_marks;
            item
        });
        let mut items: Vec<Value> = unmarked.collect();
        let element = settle_element_type(element, items.iter_mut());
        let items = set::arrange(items);
        Value::new(Repr::Set(sequence(Some(Type::set(element)), items))).with_marks(marks)
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::new(Repr::Tuple(sequence(None, items.into_iter().collect())))
    }

    /// A map, typed like [`Value::list`]. The last of two equal keys wins.
    pub fn map<K: Into<Name>>(element: Type, items: impl IntoIterator<Item = (K, Value)>) -> Value {
        let mut items = collect_entries(items);
        let element = settle_element_type(element, items.values_mut());
        Value::new(Repr::Map(mapping(Some(Type::map(element)), items)))
    }

    /// An object. The last of two equal names wins.
    pub fn object<K: Into<Name>>(items: impl IntoIterator<Item = (K, Value)>) -> Value {
        Value::from_entries(collect_entries(items))
    }

    /// An object whose names are already normalised, as those taken from other values are.
    pub fn from_entries(entries: Entries) -> Value {
        Value::new(Repr::Object(mapping(None, entries)))
    }

    pub fn empty_object() -> Value {
        Value::from_entries(Entries::new())
    }

    pub fn empty_tuple() -> Value {
        Value::tuple([])
    }

    /// A list, set or tuple of the same kind and marks as `self`, with other elements.
    pub fn with_elements(&self, items: impl IntoIterator<Item = Value>) -> Value {
        let mut items = items.into_iter().peekable();
        let mut element = |ty: &Type| {
            if items.peek().is_some() {
                Type::Dynamic
            } else {
                ty.clone()
            }
        };
        let rebuilt = match &self.repr {
            Repr::Tuple(_) => Value::tuple(items),
            _ => match self.ty() {
                Type::List(ty) => Value::list(element(ty), items),
                Type::Set(ty) => Value::set(element(ty), items),
                _ => Value::tuple(items),
            },
        };
        rebuilt.with_marks(self.marks)
    }

    /// A map or object of the same kind and marks as `self`, with other entries.
    pub fn with_entries(&self, entries: Entries) -> Value {
        let rebuilt = match &self.repr {
            Repr::Object(_) => Value::from_entries(entries),
            _ => match self.ty() {
                Type::Map(ty) if entries.is_empty() => Value::map((**ty).clone(), entries),
                Type::Map(_) => Value::map(Type::Dynamic, entries),
                _ => Value::from_entries(entries),
            },
        };
        rebuilt.with_marks(self.marks)
    }

    /// This map or object with one entry added or replaced.
    pub fn with_entry(&self, name: impl Into<Name>, value: Value) -> Value {
        let mut entries = self.entries().cloned().unwrap_or_default();
        entries.insert(normalize_name(name.into()), value);
        self.with_entries(entries)
    }

    /// An object whose type the caller already holds, which saves working it out for each value.
    pub(super) fn typed_object(ty: &Type, entries: Entries) -> Value {
        let is_exact = matches!(ty, Type::Object(object) if object.is_concrete());
        Value::new(Repr::Object(mapping(is_exact.then(|| ty.clone()), entries)))
    }
}

fn collect_entries<K: Into<Name>>(items: impl IntoIterator<Item = (K, Value)>) -> Entries {
    let items = items.into_iter();
    by_name(items.map(|(name, item)| (normalize_name(name.into()), item)))
}

/// A map of the items. The last of two equal names wins.
///
/// Collecting straight into a map compiles a whole sort for each type of iterator. Passing through
/// a `Vec` lets all callers share one, and allocates nothing more.
pub(crate) fn by_name<K: Into<Name>, V>(
    items: impl IntoIterator<Item = (K, V)>,
) -> BTreeMap<Name, V> {
    let items = items.into_iter();
    let items: Vec<(Name, V)> = items.map(|(name, item)| (name.into(), item)).collect();
    BTreeMap::from_iter(items)
}

/// Takes an open element type from the items, and gives that type to the untyped ones among them.
fn settle_element_type<'a>(declared: Type, items: impl Iterator<Item = &'a mut Value>) -> Type {
    let mut is_open = declared.has_dynamic();
    let mut element = declared;
    let mut untyped = Vec::new();
    for item in items {
        if item.is_untyped() {
            untyped.push(item);
        } else if is_open {
            element = item.ty().clone();
            is_open = false;
        }
    }
    for item in untyped {
        let blank = if item.is_null() {
            Value::null
        } else {
            Value::unknown
        };
        *item = blank(element.clone()).with_marks(item.marks);
    }
    element
}

fn sequence(ty: Option<Type>, items: Vec<Value>) -> Arc<Container<Vec<Value>>> {
    let summary = summarize(items.iter());
    Arc::new(Container {
        items,
        ty: ty.map_or_else(OnceLock::new, OnceLock::from),
        summary,
    })
}

fn mapping(ty: Option<Type>, items: Entries) -> Arc<Container<Entries>> {
    let summary = summarize(items.values());
    Arc::new(Container {
        items,
        ty: ty.map_or_else(OnceLock::new, OnceLock::from),
        summary,
    })
}

fn summarize<'a>(items: impl Iterator<Item = &'a Value>) -> Summary {
    let mut summary = Summary {
        depth: 1,
        ..Summary::default()
    };
    for item in items {
        let inner = item.summary();
        summary.has_unknown |= inner.has_unknown || item.is_unknown();
        summary.marks |= inner.marks | item.marks;
        summary.depth = summary.depth.max(inner.depth + 1);
        summary.weight = summary.weight.saturating_add(item.weight());
    }
    summary
}

macro_rules! value_from {
    ($constructor:ident: $($source:ty),+) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                Value::$constructor(source)
            }
        }
    )+};
}

value_from!(bool: bool);
value_from!(number: Number, i32, i64, u32, u64, usize);
value_from!(string: &str, String, Arc<str>);
