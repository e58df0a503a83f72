//! The edits that may keep one drifted part, and the patch that several of them make together.

use std::collections::BTreeMap;

use crate::fix::Planned;
use planwalk_lang::addr::Name;
use planwalk_lang::diag::{Diagnostic, Span};
use planwalk_lang::patch::{Draft, Patch, Spelling};
use planwalk_lang::syntax::{Block, Expr, write};
use planwalk_lang::value::{Path, Step, Value};

/// One way to keep a part. It is a guess until a plan has confirmed it.
#[derive(Clone, Default)]
pub(super) struct Remedy {
    pub edits: Vec<Edit>,
    /// How far below the root module the deepest edit is.
    pub depth: usize,
}

#[derive(Clone)]
pub(super) enum Edit {
    Set(Setting),
    /// Before the element at a position, or else at the end.
    AddElements(Expr, Option<usize>, Vec<String>),
    RemoveItem(Expr, usize),
    AddBlock(Block, String),
    RemoveBlock(Block),
    /// In a resource's block, which is followed by those that override it.
    Ignore(Vec<Block>, Path),
}

/// A value for a site, or for a part of what the site is to hold.
#[derive(Clone)]
pub(super) struct Setting {
    pub site: Site,
    pub spelling: Spelling,
    /// What the site stands for now.
    pub current: Value,
    pub path: Vec<Step>,
    pub value: Option<Value>,
}

#[derive(Clone)]
pub(super) enum Site {
    Literal(Expr),
    NewItem(Expr, Name),
    NewArgument(Block, Name),
}

/// What is edited: a piece of source, and the name of something in it.
pub(super) type EditTarget = (Span, String);

impl Site {
    fn target(&self) -> EditTarget {
        match self {
            Self::Literal(literal) => (literal.span, String::new()),
            Self::NewItem(object, key) => (object.span, key.to_string()),
            Self::NewArgument(block, name) => (block.span, name.to_string()),
        }
    }
}

impl Edit {
    /// Two edits that have the same target and differ in their text cannot both be made.
    pub(super) fn target_and_text(&self) -> (EditTarget, String) {
        let target = match self {
            Self::Set(setting) => {
                let (span, name) = setting.site.target();
                let target = (span, format!("{name} {}", Path(setting.path.clone())));
                let text = setting.value.as_ref().map(write::expression);
                return (target, text.unwrap_or_default());
            }
            Self::AddElements(list, before, texts) => (list.span, format!("{before:?} {texts:?}")),
            Self::RemoveItem(container, position) => (container.span, format!("-{position}")),
            Self::AddBlock(block, text) => (block.span, text.clone()),
            Self::RemoveBlock(block) => (block.span, "-".to_owned()),
            Self::Ignore(blocks, path) => (blocks[0].span, format!("ignore {path}")),
        };
        (target, String::new())
    }
}

impl Remedy {
    pub(super) fn is_ignore(&self) -> bool {
        matches!(self.edits[..], [Edit::Ignore(..)])
    }

    /// It is the same for parts that are kept by the same edits.
    pub(super) fn identity(&self) -> Vec<(EditTarget, String)> {
        self.edits.iter().map(Edit::target_and_text).collect()
    }
}

pub(super) fn patch<'r>(
    planned: Planned,
    remedies: impl Iterator<Item = &'r Remedy>,
) -> Result<Patch, Diagnostic> {
    let mut draft = Draft::default();
    let mut settings = BTreeMap::new();
    let mut ignored = BTreeMap::new();
    for edit in remedies.flat_map(|remedy| &remedy.edits) {
        match edit {
            Edit::Set(setting) => {
                let first = (setting, setting.current.clone());
                let (_, value) = settings.entry(setting.site.target()).or_insert(first);
                *value = with_part(value, &setting.path, setting.value.as_ref());
            }
            Edit::AddElements(list, before, texts) => draft.add_items(list, *before, texts.clone()),
            Edit::RemoveItem(container, position) => draft.remove_item(container, *position),
            Edit::AddBlock(block, text) => draft.add_block(block, text.clone()),
            Edit::RemoveBlock(block) => draft.remove_block(block),
            Edit::Ignore(blocks, path) => {
                let (_, paths) = (ignored.entry(blocks[0].span)).or_insert((blocks, Vec::new()));
                if !paths.contains(path) {
                    paths.push(path.clone());
                }
            }
        }
    }
    for (Setting { site, spelling, .. }, value) in settings.values() {
        match site {
            Site::Literal(old) => draft.replace(old, &spelling.in_place_of(old, value)),
            Site::NewItem(object, key) => draft.add_item(object, spelling.item(object, key, value)),
            Site::NewArgument(block, name) => {
                draft.add_argument(block, format!("{name} = {}", spelling.value(value)));
            }
        }
    }
    for (blocks, paths) in ignored.values() {
        draft.ignore_changes(blocks, paths)?;
    }
    let mut editor = planned.editor();
    draft.apply(&mut editor)?;
    Ok(editor.finish())
}

/// `whole` with another value at a path, or without what is there. The result is only for writing,
/// so it is made of tuples and objects.
fn with_part(whole: &Value, path: &[Step], part: Option<&Value>) -> Value {
    let Some((step, rest)) = path.split_first() else {
        return part.unwrap_or(whole).clone();
    };
    let is_removed = part.is_none() && rest.is_empty();
    if let Some(name) = step.name() {
        let mut entries = whole.entries().cloned().unwrap_or_default();
        let inner = entries.remove(name).unwrap_or_else(Value::empty_object);
        if !is_removed {
            entries.insert(name.into(), with_part(&inner, rest, part));
        }
        return Value::from_entries(entries);
    }
    let mut elements = Vec::new();
    for (position, element) in whole.children().enumerate() {
        if step.position() != Some(position) {
            elements.push(element.clone());
        } else if !is_removed {
            elements.push(with_part(element, rest, part));
        }
    }
    Value::tuple(elements)
}
