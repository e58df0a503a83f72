//! A typed diff in the language's syntax, with a sign before each line that changes.

use crate::render::page::Page;
use crate::review::diff::Mark;
use crate::review::typed::{Body, Content, MarkChange, Member, Node};
use crate::role::Role;
use crate::text::plural;

const STEP: usize = 4;

/// These tell a reader which object it is, so they are shown whole even when they do not change.
const NAMING_ATTRIBUTES: [&str; 3] = ["id", "name", "tags"];

/// Where a value is drawn.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// Where its name starts, and its closing bracket. Its sign is two columns before that.
    pub column: usize,
    pub shows_unchanged: bool,
}

impl Place {
    fn inner(self) -> Self {
        Self {
            column: self.column + STEP,
            ..self
        }
    }

    fn showing_unchanged(self, also: bool) -> Self {
        Self {
            shows_unchanged: self.shows_unchanged || also,
            ..self
        }
    }
}

/// How the members of a block, an object or a map are drawn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Members {
    /// Those of a block or a nested object.
    Attributes,
    Outputs,
    ObjectAttributes,
    Entries,
    RemovedEntries,
    NestedEntries,
}

impl Members {
    fn are_entries(self) -> bool {
        matches!(
            self,
            Self::Entries | Self::RemovedEntries | Self::NestedEntries
        )
    }

    fn can_be_naming(self) -> bool {
        matches!(self, Self::Attributes | Self::ObjectAttributes)
    }

    /// Whether one that is removed is said to become null.
    fn become_null(self) -> bool {
        matches!(self, Self::Attributes | Self::Outputs | Self::Entries)
    }
}

/// Draws a value from where the line stands, and leaves its last line open.
pub(super) fn value(page: &mut Page, node: &Node, place: Place, becomes_null: bool) {
    let becomes_null = becomes_null && node.mark == Mark::Remove;
    match &node.content {
        Content::Null => return word(page, node, Role::Dim, "null", false),
        Content::Unknown => return word(page, node, Role::Unknown, "(known after apply)", false),
        Content::Scalar(text) => return word(page, node, Role::Text, text, becomes_null),
        Content::Sensitive(_) => {
            return word(
                page,
                node,
                Role::Sensitive,
                "(sensitive value)",
                becomes_null,
            );
        }
        Content::WriteOnly { sensitive } => {
            let text = if *sensitive {
                "(sensitive, write-only attribute)"
            } else {
                "(write-only attribute)"
            };
            return word(page, node, Role::Sensitive, text, becomes_null);
        }
        Content::Transition(old, new) => {
            value(page, old, place, false);
            page.put(Role::Update, " -> ");
            value(page, new, place, false);
            return reason(page, node);
        }
        Content::Json(document) if is_one_line(document) => {
            page.put(Role::Text, "jsonencode(");
            value(page, document, place, false);
            page.put(Role::Text, ")");
            if !whitespace_remark(page, node, document) {
                reason(page, node);
            }
            return;
        }
        Content::List(items) | Content::Set(items) if items.is_empty() => {
            return word(page, node, Role::Text, "[]", becomes_null);
        }
        _ if is_one_line(node) => return word(page, node, Role::Text, "{}", becomes_null),
        _ => several_lines(page, node, place),
    }
    if becomes_null {
        page.put(Role::Dim, " -> null");
    }
}

fn is_one_line(node: &Node) -> bool {
    match &node.content {
        Content::List(items) | Content::Set(items) => items.is_empty(),
        Content::Map(members)
        | Content::NestedMap(members)
        | Content::Object(members)
        | Content::NestedObject(members) => members.is_empty(),
        Content::Block(body) => body.attributes.is_empty() && body.blocks.is_empty(),
        Content::Transition(old, new) => is_one_line(old) && is_one_line(new),
        Content::Json(document) => is_one_line(document),
        Content::Lines(_) => false,
        _ => true,
    }
}

fn word(page: &mut Page, node: &Node, role: Role, text: &str, becomes_null: bool) {
    page.put(role, text);
    if becomes_null {
        page.put(Role::Dim, " -> null");
    }
    reason(page, node);
}

fn reason(page: &mut Page, node: &Node) {
    if node.forces_replacement {
        page.put(Role::Destroy, " # forces replacement");
    }
}

fn several_lines(page: &mut Page, node: &Node, place: Place) {
    let (opening, closing) = match &node.content {
        Content::Json(document) => return json(page, node, document, place),
        Content::Lines(_) => ("<<-EOT", "EOT"),
        Content::List(_) | Content::Set(_) => ("[", "]"),
        _ => ("{", "}"),
    };
    page.put(Role::Text, opening);
    reason(page, node);
    page.blank();
    let inner = place.inner();
    match &node.content {
        Content::Lines(lines) => {
            for (mark, text) in lines {
                sign(page, *mark, inner);
                page.put(Role::Text, text);
                page.blank();
            }
        }
        Content::List(items) => list(page, items, inner),
        Content::Set(items) => set(page, items, inner),
        Content::Map(entries) if node.mark == Mark::Remove => {
            members(page, entries, Members::RemovedEntries, inner);
        }
        Content::Map(entries) => members(page, entries, Members::Entries, inner),
        Content::NestedMap(entries) => members(page, entries, Members::NestedEntries, inner),
        Content::Object(fields) => members(page, fields, Members::ObjectAttributes, inner),
        Content::NestedObject(fields) => members(page, fields, Members::Attributes, inner),
        Content::Block(contents) => body(page, contents, inner),
        _ => {}
    }
    page.pad(place.column);
    page.put(Role::Text, closing);
}

fn json(page: &mut Page, string: &Node, document: &Node, place: Place) {
    page.put(Role::Text, "jsonencode(");
    let is_reformatted = whitespace_remark(page, string, document);
    page.blank();
    let inner = place.inner().showing_unchanged(is_reformatted);
    let mark = match document.mark {
        Mark::Change => Mark::Change,
        _ => Mark::Same,
    };
    sign(page, mark, inner);
    value(page, document, inner, false);
    if !is_reformatted {
        reason(page, string);
    }
    page.blank();
    page.pad(place.column);
    page.put(Role::Text, ")");
}

/// Says so if a string changes and the JSON in it does not. Returns whether that is the case.
fn whitespace_remark(page: &mut Page, string: &Node, document: &Node) -> bool {
    if !string.changes() || document.changes() {
        return false;
    }
    if string.forces_replacement {
        page.put(Role::Destroy, " # whitespace changes force replacement");
    } else {
        page.put(Role::Dim, " # whitespace changes");
    }
    true
}

/// Of the elements that stay, only those next to a change are shown.
fn list(page: &mut Page, items: &[Node], place: Place) {
    let mut hidden = 0;
    for (at, item) in items.iter().enumerate() {
        let around = &items[at.saturating_sub(1)..items.len().min(at + 2)];
        if place.shows_unchanged || around.iter().any(Node::changes) {
            count_hidden(page, std::mem::take(&mut hidden), "element", place);
            element(page, item, place.showing_unchanged(!item.changes()));
        } else {
            hidden += 1;
        }
    }
    count_hidden(page, hidden, "element", place);
}

fn set(page: &mut Page, items: &[Node], place: Place) {
    let mut hidden = 0;
    for item in items {
        if place.shows_unchanged || item.changes() {
            element(page, item, place);
        } else {
            hidden += 1;
        }
    }
    count_hidden(page, hidden, "element", place);
}

fn element(page: &mut Page, item: &Node, place: Place) {
    warning(page, item, "attribute value", place);
    sign(page, item.mark, place);
    value(page, item, place, false);
    page.put(Role::Text, ",");
    page.blank();
}

pub(super) fn members(page: &mut Page, members: &[Member], kind: Members, place: Place) {
    // Terraform measures the longest name in bytes, and pads each name by its characters.
    let width = members.iter().map(|(name, _)| name.len()).max();
    let width = width.filter(|_| kind != Members::NestedEntries);
    let mut hidden = 0;
    for (name, node) in members {
        if kind == Members::Outputs && !node.changes() {
            continue;
        }
        let is_naming = kind.can_be_naming() && NAMING_ATTRIBUTES.contains(&name.as_str());
        let place = place.showing_unchanged(is_naming);
        if !place.shows_unchanged && !node.changes() {
            hidden += 1;
            continue;
        }
        warning(page, node, "attribute value", place);
        sign(page, node.mark, place);
        page.put(Role::Text, name);
        page.pad(width.unwrap_or(0).saturating_sub(name.chars().count()));
        page.put(Role::Text, " = ");
        value(page, node, place, kind.become_null());
        let is_object = matches!(node.content, Content::Object(_) | Content::NestedObject(_));
        if kind.are_entries() && is_object {
            page.put(Role::Text, ",");
        }
        page.blank();
    }
    let noun = if kind.are_entries() {
        "element"
    } else {
        "attribute"
    };
    count_hidden(page, hidden, noun, place);
}

fn body(page: &mut Page, body: &Body, place: Place) {
    members(page, &body.attributes, Members::Attributes, place);
    let mut hidden = 0;
    for blocks in &body.blocks {
        let mut needs_gap = !body.attributes.is_empty();
        for (name, node) in blocks {
            if !place.shows_unchanged && !node.changes() {
                hidden += 1;
                continue;
            }
            if std::mem::take(&mut needs_gap) {
                page.blank();
            }
            warning(page, node, "block", place);
            sign(page, node.mark, place);
            page.put(Role::Text, name);
            page.pad(1);
            block(page, node, place);
        }
    }
    if hidden > 0 {
        page.blank();
        count_hidden(page, hidden, "block", place);
    }
}

/// Draws a block from its opening brace to the end of its last line.
pub(super) fn block(page: &mut Page, node: &Node, place: Place) {
    if let Content::Sensitive(_) = node.content {
        page.put(Role::Text, "{");
        reason(page, node);
        page.blank();
        for line in [
            "# At least one attribute in this block is (or was) sensitive,",
            "# so its contents will not be displayed.",
        ] {
            page.say(place.column + 2, Role::Dim, line);
        }
        page.pad(place.column);
        page.put(Role::Text, "}");
    } else {
        value(page, node, place, false);
    }
    page.blank();
}

fn sign(page: &mut Page, mark: Mark, place: Place) {
    page.pad(place.column - 2);
    page.put(mark.role(), mark.symbol());
    page.pad(1);
}

fn count_hidden(page: &mut Page, count: usize, noun: &str, place: Place) {
    if count > 0 {
        let counted = plural(count, &format!("unchanged {noun}"));
        page.say(place.column, Role::Dim, format!("# ({counted} hidden)"));
    }
}

/// Says above a value that it gains or loses its sensitive mark.
fn warning(page: &mut Page, node: &Node, noun: &str, place: Place) {
    let Content::Sensitive(Some(MarkChange {
        becomes_sensitive,
        value_is_unchanged,
    })) = node.content
    else {
        return;
    };
    let (first, second) = if becomes_sensitive {
        (
            "will be marked as sensitive and will not",
            "display in UI output after applying this change.",
        )
    } else {
        (
            "will no longer be marked as sensitive",
            "after applying this change.",
        )
    };
    let remark = if value_is_unchanged {
        " The value is unchanged."
    } else {
        ""
    };
    let indent = place.column - 2;
    page.say(
        indent,
        Role::Warning,
        format!("# Warning: this {noun} {first}"),
    );
    page.say(indent, Role::Warning, format!("# {second}{remark}"));
}
