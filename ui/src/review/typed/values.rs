//! Comparing the values of an attribute, by its type.

use std::mem::discriminant;

use super::node::{Content, MarkChange, Member, Node};
use super::pair::{Pair, Side};
use super::shape::{self, Type};
use super::{align, blocks, quoting, scalars};
use crate::document::ShapeKind;
use crate::review::data::{Data, Kind};
use crate::review::diff::Mark;

pub(super) fn compare(pair: Pair, ty: Type) -> Node {
    let ty = ty.checked(&pair);
    let is_marked = pair.old.marked || pair.new.marked;
    // Where only the old value is hidden, as the copy of a secret, the unknown can still be told.
    let is_unknown = pair.new.data.is_unknown();
    if pair.is_secret() && (is_marked || !is_unknown) {
        return sensitive(pair, |pair| compare(pair, ty));
    }
    if is_unknown {
        return unknown(pair, ty);
    }
    let node = match ty.kind {
        ShapeKind::Primitive | ShapeKind::WriteOnly | ShapeKind::SensitiveWriteOnly => {
            return scalars::compare(pair);
        }
        ShapeKind::Dynamic => {
            let pair = Pair {
                keeps_empty_strings: true,
                is_inside_dynamic: true,
                relevant: None,
                ..pair.without_forcing()
            };
            return by_value(pair, ty);
        }
        ShapeKind::Inferred => return by_value(pair, ty),
        _ if ty.unwrapped().kind == ShapeKind::Nested => return blocks::nested(pair, ty),
        ShapeKind::List => list(pair, ty),
        ShapeKind::Set => set(pair, ty),
        ShapeKind::Tuple => tuple(pair, ty),
        ShapeKind::Map => map(pair, ty),
        ShapeKind::Object | ShapeKind::Nested | ShapeKind::Block | ShapeKind::Group => {
            object(pair, ty)
        }
    };
    node.forcing(pair.forces_replacement())
}

/// Compares in clear, and keeps nothing of the result but whether there is a change.
pub(super) fn sensitive<'a>(pair: Pair<'a>, compare: impl FnOnce(Pair<'a>) -> Node) -> Node {
    let mut in_clear = Pair {
        in_clear: true,
        keeps_empty_strings: false,
        ..pair
    };
    for side in [&mut in_clear.old, &mut in_clear.new] {
        if pair.keeps_empty_strings && !pair.is_inside_dynamic && side.is_empty_string() {
            side.exists = false;
        }
    }
    let mark = compare(in_clear).mark;
    let node = if pair.old.marked != pair.new.marked && matches!(mark, Mark::Same | Mark::Change) {
        let change = MarkChange {
            becomes_sensitive: pair.new.marked,
            value_is_unchanged: mark == Mark::Same,
        };
        // Where an empty string counts as null, there is no value to mark.
        let is_blank = |side: Side| side.data.is_null() || side.is_empty_string();
        let is_unset = !pair.keeps_empty_strings && is_blank(pair.old) && is_blank(pair.new);
        let mark = if is_unset { mark } else { Mark::Change };
        Node::new(mark, Content::Sensitive(Some(change)))
    } else {
        Node::new(mark, Content::Sensitive(None))
    };
    node.forcing(pair.forces_replacement())
}

fn unknown(pair: Pair, ty: Type) -> Node {
    let old = pair.old;
    let is_unset = old.data.is_null() || old.is_empty_string();
    let node = if is_unset && !old.exists {
        Node::new(Mark::Add, Content::Unknown)
    } else if old.data.is_null() {
        let is_dynamic = matches!(ty.kind, ShapeKind::Dynamic | ShapeKind::Inferred);
        let mark = if is_dynamic { Mark::Add } else { Mark::Same };
        Node::new(mark, Content::Unknown)
    } else if is_unset && !pair.is_inside_dynamic {
        becoming_unknown(Node::new(Mark::Remove, Content::Null))
    } else if ty.kind == ShapeKind::Nested {
        becoming_unknown(blocks::nested(pair, ty))
    } else {
        let old = Pair {
            keeps_empty_strings: false,
            ..pair.only_old()
        };
        becoming_unknown(compare(old, ty))
    };
    node.forcing(pair.forces_replacement())
}

pub(super) fn becoming_unknown(old: Node) -> Node {
    Node::transition(old.forcing(false), Node::new(Mark::Add, Content::Unknown))
}

/// Compares values whose type is not declared, and may differ between the sides.
fn by_value(pair: Pair, ty: Type) -> Node {
    let [old, new] = [pair.old, pair.new];
    let has_parts = |data: &Data| matches!(data.kind, Kind::List(_) | Kind::Object(_));
    let is_one_kind = discriminant(&old.data.kind) == discriminant(&new.data.kind);
    let is_absent = [old, new].map(|side| side.data.is_null() && !side.exists);
    if !has_parts(old.data) && !has_parts(new.data) && (is_one_kind || is_absent.contains(&true)) {
        return scalars::compare(pair);
    }
    let node = if !is_one_kind && !is_absent.contains(&true) {
        let pair = pair.without_forcing();
        Node::transition(by_value(pair.only_old(), ty), by_value(pair.only_new(), ty))
    } else if [old, new]
        .iter()
        .any(|side| matches!(side.data.kind, Kind::List(_)))
    {
        list(pair, ty)
    } else if ty.kind == ShapeKind::Inferred && shape::looks_like_map(&pair) {
        map(pair, ty)
    } else {
        let mut members = Vec::new();
        for key in pair.keys() {
            members.push((quoting::name(key), compare(pair.entry(key), ty)));
        }
        with_members(&pair, members, Content::Object)
    };
    node.forcing(pair.forces_replacement())
}

fn list(pair: Pair, ty: Type) -> Node {
    let element = ty.element(0);
    let [old, new] = [pair.old.data.items(), pair.new.data.items()];
    let is_object = |item: &Data| match element.kind {
        ShapeKind::Dynamic | ShapeKind::Inferred => matches!(item.kind, Kind::Object(_)),
        kind => kind == ShapeKind::Object,
    };
    // Where one side is empty there is nothing to line up, and no need to look deep inside.
    let is_one_sided = old.is_empty() || new.is_empty();
    let hash = |item| {
        if is_one_sided {
            0
        } else {
            align::known_hash(item)
        }
    };
    let hashes = [old, new].map(|items| items.iter().map(hash).collect::<Vec<_>>());
    let can_pair = |from: usize, to: usize| is_object(&old[from]) && is_object(&new[to]);
    let mut items = Vec::new();
    for (from, to) in align::lists(&hashes[0], &hashes[1], can_pair) {
        items.push(compare(pair.items(from, to), element));
    }
    Node::new(pair.mark_with(&items), Content::List(items))
}

fn set(pair: Pair, ty: Type) -> Node {
    let mut items = Vec::new();
    for (from, to) in align::sets(pair.old.data.items(), pair.new.data.items()) {
        let elements = pair.items(from, to).without_forcing();
        items.push(compare(elements, ty.element(0)));
    }
    Node::new(pair.mark_with(&items), Content::Set(items))
}

fn tuple(pair: Pair, ty: Type) -> Node {
    let compare_at = |at| compare(pair.items_at(at), ty.element(at));
    let items: Vec<_> = (0..pair.len()).map(compare_at).collect();
    Node::new(pair.mark_with(&items), Content::List(items))
}

fn map(pair: Pair, ty: Type) -> Node {
    let mut members = Vec::new();
    for key in pair.keys() {
        members.push((quoting::quote(key), compare(pair.entry(key), ty.element(0))));
    }
    with_members(&pair, members, Content::Map)
}

fn object(pair: Pair, ty: Type) -> Node {
    let mut members = Vec::new();
    for name in pair.keys() {
        let attribute = pair.attribute(name);
        if !attribute.is_null() {
            members.push((quoting::name(name), compare(attribute, ty.member(name))));
        }
    }
    with_members(&pair, members, Content::Object)
}

pub(super) fn with_members(
    pair: &Pair,
    members: Vec<Member>,
    content: fn(Vec<Member>) -> Content,
) -> Node {
    let mark = pair.mark_with(members.iter().map(|(_, node)| node));
    Node::new(mark, content(members))
}
