//! The redacted tree of a typed diff. Its text holds no secret, and no control character but the
//! tabs in [`Content::Lines`].

use crate::review::diff::Mark;

#[derive(Debug)]
pub(crate) struct Node {
    pub mark: Mark,
    pub forces_replacement: bool,
    pub content: Content,
}

/// A name or a key as it is printed, and its value.
pub(crate) type Member = (String, Node);

#[derive(Debug)]
pub(crate) enum Content {
    Null,
    Unknown,
    /// A number, a boolean or a quoted string.
    Scalar(String),
    Sensitive(Option<MarkChange>),
    WriteOnly {
        sensitive: bool,
    },
    /// One value that gives way to another, with which it shares no parts.
    Transition(Box<Node>, Box<Node>),
    /// A string of several lines.
    Lines(Vec<(Mark, String)>),
    /// A string that holds JSON.
    Json(Box<Node>),
    List(Vec<Node>),
    /// A set, or a list of a nested attribute type: neighbours say nothing about an element.
    Set(Vec<Node>),
    Map(Vec<Member>),
    NestedMap(Vec<Member>),
    Object(Vec<Member>),
    NestedObject(Vec<Member>),
    Block(Body),
}

/// A value gains or loses its sensitive mark.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MarkChange {
    pub becomes_sensitive: bool,
    pub value_is_unchanged: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub attributes: Vec<Member>,
    /// For each type of block, its blocks. The name of each includes its label.
    pub blocks: Vec<Vec<Member>>,
}

impl Node {
    pub(super) fn new(mark: Mark, content: Content) -> Self {
        Self {
            mark,
            forces_replacement: false,
            content,
        }
    }

    pub(super) fn transition(old: Self, new: Self) -> Self {
        let content = Content::Transition(Box::new(old), Box::new(new));
        Self::new(Mark::Change, content)
    }

    pub(super) fn forcing(self, forces_replacement: bool) -> Self {
        Self {
            forces_replacement,
            ..self
        }
    }

    pub(crate) fn changes(&self) -> bool {
        self.mark != Mark::Same
    }
}
