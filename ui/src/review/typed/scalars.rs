//! Numbers, booleans and strings, among them those that hold several lines or JSON.

use super::node::{Content, Node};
use super::pair::{Pair, Side};
use super::shape::Type;
use super::{align, quoting, values};
use crate::review::data::{Data, Kind, MAX_DEPTH};
use crate::review::diff::{Mark, decode};
use crate::text;

pub(super) fn compare(pair: Pair) -> Node {
    let [old, new] = [pair.old, pair.new].map(|side| value(side, &pair));
    let mark = match (
        old.is_some() || pair.old.exists,
        new.is_some() || pair.new.exists,
    ) {
        (false, true) => Mark::Add,
        (true, false) => Mark::Remove,
        _ if old.map(|old| old.hash) == new.map(|new| new.hash) => Mark::Same,
        _ => Mark::Change,
    };
    let node = match mark {
        Mark::Add => whole(mark, new, &pair),
        Mark::Remove | Mark::Same => whole(mark, old, &pair),
        Mark::Change => changed(old, new, &pair),
    };
    // Terraform gives no reason beside a string that turns into JSON, or back.
    let is_bare = matches!(&node.content, Content::Transition(old, new)
        if [old, new].iter().any(|side| matches!(side.content, Content::Json(_))));
    node.forcing(pair.forces_replacement() && !is_bare)
}

/// `None` for null, and for an empty string where that counts as null.
fn value<'a>(side: Side<'a>, pair: &Pair) -> Option<&'a Data> {
    let is_null = side.data.is_null() || (side.is_empty_string() && !pair.keeps_empty_strings);
    (!is_null).then_some(side.data)
}

fn whole(mark: Mark, value: Option<&Data>, pair: &Pair) -> Node {
    let content = match value.map(|value| &value.kind) {
        Some(Kind::Literal(literal)) => Content::Scalar(text::escape(literal).into_owned()),
        Some(Kind::Text(text)) => match document(text, pair) {
            Some(document) => {
                let both = Pair::new(&document, &document);
                let sides = match mark {
                    Mark::Add => both.only_new(),
                    Mark::Remove => both.only_old(),
                    Mark::Same | Mark::Change => both,
                };
                json(sides, pair)
            }
            None if text.contains('\n') => {
                let lines = lines(text).into_iter();
                Content::Lines(lines.map(|text| line(Mark::Same, text)).collect())
            }
            None => Content::Scalar(quoting::quote(text)),
        },
        _ => Content::Null,
    };
    Node::new(mark, content)
}

fn changed(old: Option<&Data>, new: Option<&Data>, pair: &Pair) -> Node {
    // Beside a string of several lines, null is drawn as a line.
    let texts = [old, new].map(|side| match side.map(|data| &data.kind) {
        Some(Kind::Text(text)) => Some(text.as_str()),
        None => Some("null"),
        Some(_) => None,
    });
    if let [Some(old), Some(new)] = texts {
        match (document(old, pair), document(new, pair)) {
            (Some(old), Some(new)) => {
                return Node::new(Mark::Change, json(Pair::new(&old, &new), pair));
            }
            (None, None) if old.contains('\n') || new.contains('\n') => {
                return Node::new(Mark::Change, changed_lines(&lines(old), &lines(new)));
            }
            _ => {}
        }
    }
    Node::transition(whole(Mark::Remove, old, pair), whole(Mark::Add, new, pair))
}

/// Strings can hold JSON that holds strings without end, so decoding stops at some depth.
fn document(text: &str, pair: &Pair) -> Option<Data> {
    if pair.depth >= MAX_DEPTH || !text.starts_with(['{', '[']) {
        return None;
    }
    decode::json(text)
}

fn json(documents: Pair, strings: &Pair) -> Content {
    let documents = Pair {
        depth: strings.depth + 1,
        ..documents
    };
    Content::Json(Box::new(values::compare(documents, Type::DYNAMIC)))
}

fn lines(text: &str) -> Vec<&str> {
    if text.contains('\n') {
        text.trim().split('\n').collect()
    } else {
        vec![text]
    }
}

fn line(mark: Mark, text: &str) -> (Mark, String) {
    (mark, text::escape_keeping_lines(text).into_owned())
}

fn changed_lines(old: &[&str], new: &[&str]) -> Content {
    let mut lines = Vec::new();
    for (from, to) in align::lists(old, new, |_, _| false) {
        let (old, new) = (from.map(|at| old[at]), to.map(|at| new[at]));
        if old == new {
            lines.extend(old.map(|text| line(Mark::Same, text)));
        } else {
            lines.extend(old.map(|text| line(Mark::Remove, text)));
            lines.extend(new.map(|text| line(Mark::Add, text)));
        }
    }
    Content::Lines(lines)
}
