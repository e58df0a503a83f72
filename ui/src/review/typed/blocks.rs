//! Comparing blocks, and the nested attribute types that newer providers use in their place.

use std::collections::BTreeSet;

use super::node::{Body, Content, Member, Node};
use super::pair::Pair;
use super::shape::{self, Type};
use super::{align, quoting, values};
use crate::document::ShapeKind;
use crate::review::diff::Mark;

pub(super) fn block(mut pair: Pair, ty: Type) -> Node {
    if pair.is_secret() {
        let mut node = values::sensitive(pair, |pair| block(pair, ty));
        // Terraform says that only of an attribute.
        if let Content::Sensitive(Some(change)) = &mut node.content {
            change.value_is_unchanged = false;
        }
        return node;
    }
    pair.keeps_empty_strings |= ty.rules_out_legacy_sdk();
    let node = if !pair.new.data.is_unknown() {
        body(pair, ty)
    } else if !pair.old.data.is_null() {
        values::becoming_unknown(body(pair, ty))
    } else if pair.old.exists {
        Node::new(Mark::Same, Content::Unknown)
    } else {
        Node::new(Mark::Add, Content::Unknown)
    };
    node.forcing(pair.forces_replacement())
}

fn body(pair: Pair, ty: Type) -> Node {
    let mut body = Body::default();
    for name in names(&pair, ty) {
        let mut member = pair.attribute(name);
        let member_type = ty.member(name).checked(&member);
        let is_inferred = member_type.kind == ShapeKind::Inferred;
        if !(member_type.holds_blocks() || is_inferred && shape::looks_like_blocks(&member)) {
            let node = attribute(&pair, member, member_type, false);
            body.attributes
                .extend(node.map(|node| (quoting::name(name), node)));
        } else if member.is_null() {
            continue;
        } else if member_type.is_collection() || is_inferred {
            body.blocks.push(blocks(name, member, member_type));
        } else {
            member.old.exists = !pair.old.data.is_null();
            let node = block(member, member_type);
            body.blocks.push(vec![(quoting::name(name), node)]);
        }
    }
    let members = body.attributes.iter().chain(body.blocks.iter().flatten());
    let mark = pair.mark_with(members.map(|(_, node)| node));
    Node::new(mark, Content::Block(body))
}

fn names<'a>(pair: &Pair<'a>, ty: Type<'a>) -> BTreeSet<&'a str> {
    let mut names = pair.keys();
    if !pair.is_null() {
        names.extend(ty.members().map(|(name, _)| name));
    }
    names
}

/// `None` for an attribute that is not set. Only in a nested type is a write-only one called sensitive.
fn attribute(parent: &Pair, pair: Pair, ty: Type, is_nested: bool) -> Option<Node> {
    if matches!(
        ty.kind,
        ShapeKind::WriteOnly | ShapeKind::SensitiveWriteOnly
    ) {
        let sensitive = is_nested && ty.kind == ShapeKind::SensitiveWriteOnly;
        let mark = parent.mark_with([]);
        return Some(Node::new(mark, Content::WriteOnly { sensitive }));
    }
    (!pair.is_null()).then(|| values::compare(pair, ty))
}

/// The blocks of one type. If they are not known yet, a line that says so comes first.
fn blocks(name: &str, pair: Pair, ty: Type) -> Vec<Member> {
    let name = quoting::name(name);
    let mut blocks = Vec::new();
    if pair.new.data.is_unknown() {
        let unknown = |pair: Pair| {
            let is_new = pair.old.data.is_null();
            let mark = if is_new { Mark::Add } else { Mark::Change };
            Node::new(mark, Content::Unknown).forcing(pair.forces_replacement())
        };
        let node = if pair.is_secret() && (pair.old.marked || pair.new.marked) {
            values::sensitive(pair, unknown)
        } else {
            unknown(pair)
        };
        blocks.push((name.clone(), node));
    }
    for (key, element) in elements(pair, ty) {
        let label = match key {
            None => name.clone(),
            Some(_) if pair.is_secret() => format!("{name} (sensitive value)"),
            Some(key) => format!("{name} {}", quoting::quote(key)),
        };
        let mut node = block(element, ty.element(0));
        node.forces_replacement |= pair.forces_replacement();
        blocks.push((label, node));
    }
    blocks
}

/// The elements of a collection of blocks or of nested objects, with their keys if it is a map.
fn elements<'a>(pair: Pair<'a>, ty: Type) -> Vec<(Option<&'a str>, Pair<'a>)> {
    let mut elements = Vec::new();
    match ty.kind {
        ShapeKind::Map => {
            for key in pair.keys() {
                elements.push((Some(key), pair.entry(key)));
            }
        }
        ShapeKind::Set => {
            for (from, to) in align::sets(pair.old.data.items(), pair.new.data.items()) {
                elements.push((None, pair.items(from, to).without_forcing()));
            }
        }
        _ => {
            for at in 0..pair.len() {
                elements.push((None, pair.items_at(at)));
            }
        }
    }
    elements
}

/// A nested attribute: one object, or a collection of them.
pub(super) fn nested(pair: Pair, ty: Type) -> Node {
    if !ty.is_collection() {
        return nested_object(pair, ty);
    }
    let is_list = ty.kind == ShapeKind::List;
    let mut members = Vec::new();
    for (key, element) in elements(pair, ty) {
        let is_whole = is_list && element.old.data.is_null();
        let mut node = if element.is_secret() || is_whole {
            values::compare(element, ty.element(0))
        } else {
            nested_object(element, ty.element(0))
        };
        node.forces_replacement |= !is_list && pair.forces_replacement();
        members.push((key.map(quoting::quote).unwrap_or_default(), node));
    }
    if ty.kind == ShapeKind::Map {
        return values::with_members(&pair, members, Content::NestedMap);
    }
    let items: Vec<_> = members.into_iter().map(|(_, node)| node).collect();
    Node::new(pair.mark_with(&items), Content::Set(items))
        .forcing(is_list && pair.forces_replacement())
}

fn nested_object(pair: Pair, ty: Type) -> Node {
    let mut members = Vec::new();
    for name in names(&pair, ty) {
        let node = attribute(&pair, pair.attribute(name), ty.member(name), true);
        members.extend(node.map(|node| (quoting::name(name), node)));
    }
    values::with_members(&pair, members, Content::NestedObject).forcing(pair.forces_replacement())
}
