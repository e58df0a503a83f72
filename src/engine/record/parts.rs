//! A declaration's source as a tree of digests, so that an edit can be placed within it.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::{Outline, unwrapped};
use super::{Declaration, repetition_name};
use planwalk_lang::config::{Module, Repetition};
use planwalk_lang::diag::Span;
use planwalk_lang::state::record::{Digest, Digests, Key, Shape};
use planwalk_lang::syntax::{Block, Body, Expr, ExprId, ExprKind, is_identifier};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::quote;

/// Besides the `default_*` ones, the arguments of a provider that flow into its resources.
const INHERITED_ARGUMENTS: [&str; 3] = ["region", "project", "zone"];

/// An expression or a piece of one, a body, or all the blocks of one type in a body.
pub(crate) struct Part {
    pub key: Key,
    pub shape: Shape,
    /// Of what the shape says.
    digest: Digest,
    /// Of all of it, for a record that has no room for the children.
    whole: Digest,
    pub span: Span,
    /// The way from the declaration, as in `.spec.ports[1]`.
    pub path: String,
    /// A body, and a list of blocks, have none.
    pub expr: Option<Expr>,
    /// By key, position or argument name.
    pub children: BTreeMap<String, Rc<Part>>,
    by_expr: FxHashMap<ExprId, Rc<Part>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Same,
    /// It is the same itself, but its children may differ.
    SameOutside,
    /// It has other keys, or another length.
    Resized,
    Edited,
    Absent,
}

pub(crate) fn block_type(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if &*block.name == "dynamic" => &label.text,
        _ => &block.name,
    }
}

/// The arguments of a provider that an attribute may come from, as `tags_all` from `default_tags`.
pub(crate) fn inherited_arguments(attribute: &str) -> Vec<String> {
    if INHERITED_ARGUMENTS.contains(&attribute) {
        return vec![attribute.to_owned()];
    }
    let words = attribute.split('_');
    words.map(|word| format!("default_{word}")).collect()
}

pub(super) fn is_inherited(argument: &str) -> bool {
    argument.starts_with("default_") || INHERITED_ARGUMENTS.contains(&argument)
}

/// What is being made into a part.
#[derive(Clone, Copy)]
enum Source<'a> {
    Expr(&'a Expr),
    Block(&'a Block),
    Blocks(&'a [&'a Block]),
}

impl Part {
    /// `None` if the module lacks it, and for a variable, whose default is recorded as a value.
    pub(crate) fn of(module: &Module, declaration: &Declaration, key: Key) -> Option<Rc<Self>> {
        let of_expr = |expr| Self::of_expr(expr, key, String::new());
        let part = match declaration {
            Declaration::Variable(_) => return None,
            Declaration::Local(name) => of_expr(&module.locals.get(name)?.value),
            Declaration::Output(name) => of_expr(&module.outputs.get(name)?.value),
            Declaration::CallArgument(call, name) => {
                of_expr(&module.calls.get(call)?.arguments.attribute(name)?.value)
            }
            Declaration::Resource(local) => {
                let block = module.resources.get(local)?;
                Self::of_body(&block.body, key, String::new(), block.span, |_| true)
            }
            Declaration::ResourceRepetition(local) => {
                let block = module.resources.get(local)?;
                Self::of_repetition(&block.repetition, key, block.span)
            }
            Declaration::CallRepetition(call) => {
                let call = module.calls.get(call)?;
                Self::of_repetition(&call.repetition, key, call.span)
            }
            Declaration::Provider(provider) => {
                let block = module.provider_blocks.get(provider)?;
                Self::of_body(&block.body, key, String::new(), block.span, is_inherited)
            }
        };
        Some(Rc::new(part))
    }

    fn of_repetition(repetition: &Repetition, key: Key, span: Span) -> Self {
        let key = key.child(repetition_name(repetition));
        match repetition.expr() {
            Some(expr) => Self::of_expr(expr, key, String::new()),
            None => Self::new(key, Shape::Whole, "", span, String::new(), Vec::new()),
        }
    }

    fn of_expr(expr: &Expr, key: Key, path: String) -> Self {
        Self {
            expr: Some(expr.clone()),
            ..Self::split(expr, key, path)
        }
    }

    fn split(expr: &Expr, key: Key, path: String) -> Self {
        let mut children = Vec::new();
        if let ExprKind::Tuple(items) = unwrapped(expr).kind() {
            for (position, item) in items.iter().enumerate() {
                let path = format!("{path}[{position}]");
                children.push((position.to_string(), path, Source::Expr(item)));
            }
            let length = items.len().to_string();
            return Self::new(key, Shape::Length, &length, expr.span, path, children);
        }
        if let Some(entries) = literal_entries(unwrapped(expr)) {
            for (name, value) in entries {
                let path = Self::path_to(&path, name);
                children.push((name.to_owned(), path, Source::Expr(value)));
            }
            return Self::with_keys(key, expr.span, path, children);
        }
        let outline = Outline::of(expr);
        for (position, part) in outline.parts.into_iter().enumerate() {
            children.push((format!("#{position}"), path.clone(), Source::Expr(part)));
        }
        let shape = if children.is_empty() {
            Shape::Whole
        } else {
            Shape::Outline
        };
        Self::new(key, shape, &outline.text, expr.span, path, children)
    }

    fn of_body(
        body: &Body,
        key: Key,
        path: String,
        span: Span,
        is_wanted: fn(&str) -> bool,
    ) -> Self {
        let mut sources = BTreeMap::new();
        for attribute in body.attributes.iter() {
            sources.insert(&*attribute.name, Source::Expr(&attribute.value));
        }
        let mut blocks: BTreeMap<&str, Vec<&Block>> = BTreeMap::new();
        for block in body.blocks.iter() {
            blocks.entry(block_type(block)).or_default().push(block);
        }
        for (name, blocks) in &blocks {
            sources.insert(name, Source::Blocks(blocks));
        }
        let mut children = Vec::new();
        for (name, source) in sources {
            if is_wanted(name) {
                children.push((name.to_owned(), Self::path_to(&path, name), source));
            }
        }
        Self::with_keys(key, span, path, children)
    }

    fn of_blocks(blocks: &[&Block], key: Key, path: String) -> Self {
        let mut children = Vec::new();
        let mut headers = blocks.len().to_string();
        for (position, block) in blocks.iter().enumerate() {
            let mut path = path.clone();
            if blocks.len() > 1 {
                path += &format!("[{position}]");
            }
            for label in &block.labels {
                headers += &quote(&label.text);
            }
            children.push((position.to_string(), path, Source::Block(block)));
        }
        let span = blocks[0].header_span;
        Self::new(key, Shape::Length, &headers, span, path, children)
    }

    fn with_keys(
        key: Key,
        span: Span,
        path: String,
        children: Vec<(String, String, Source)>,
    ) -> Self {
        let names = joined_keys(children.iter().map(|(name, ..)| name.as_str()));
        Self::new(key, Shape::Keys, &names, span, path, children)
    }

    /// Each child comes with its name and its path.
    fn new(
        key: Key,
        shape: Shape,
        content: &str,
        span: Span,
        path: String,
        sources: Vec<(String, String, Source)>,
    ) -> Self {
        let mut children = BTreeMap::new();
        let mut by_expr = FxHashMap::default();
        let mut everything = content.as_bytes().to_vec();
        for (name, path, source) in sources {
            let key = key.child(&name);
            let child = Rc::new(with_stack(|| match source {
                Source::Expr(expr) => Self::of_expr(expr, key, path),
                Source::Block(it) => Self::of_body(&it.body, key, path, it.header_span, |_| true),
                Source::Blocks(blocks) => Self::of_blocks(blocks, key, path),
            }));
            everything.extend(child.whole.to_bytes());
            if let Source::Expr(expr) = source {
                by_expr.insert(expr.id, child.clone());
            }
            children.insert(name, child);
        }
        Self {
            key,
            shape,
            digest: key.digest(content.as_bytes()),
            whole: key.digest(&everything),
            span,
            path,
            expr: None,
            children,
            by_expr,
        }
    }

    /// `.name`, or `["other name"]`, after a path.
    pub(crate) fn path_to(path: &str, name: &str) -> String {
        if is_identifier(name) {
            format!("{path}.{name}")
        } else {
            format!("{path}[{}]", quote(name))
        }
    }

    /// The child that stands for an expression inside this part.
    pub(crate) fn child_for(&self, expr: &Expr) -> Option<&Rc<Part>> {
        self.by_expr.get(&expr.id)
    }

    /// Records as many levels as fit in `budget` entries, and at least `min_depth` below this one.
    pub(crate) fn record(&self, digests: &mut Digests, budget: usize, min_depth: usize) {
        let mut level = vec![self];
        let mut count = 1;
        for depth in 0.. {
            let below: Vec<_> = level
                .iter()
                .flat_map(|part| part.children.values())
                .collect();
            count += below.len();
            let is_last = depth >= min_depth && count > budget;
            for part in level {
                if is_last {
                    digests.insert(part.key, Shape::Whole, part.whole);
                } else {
                    digests.insert(part.key, part.shape, part.digest);
                }
            }
            if is_last || below.is_empty() {
                return;
            }
            level = below.into_iter().map(|part| &**part).collect();
        }
    }

    pub(crate) fn compare(&self, recorded: &Digests) -> Comparison {
        let is_split = self.shape != Shape::Whole && recorded.has_shape(self.key, self.shape);
        if recorded.holds(self.key, Shape::Whole, self.whole) {
            Comparison::Same
        } else if is_split && recorded.holds(self.key, self.shape, self.digest) {
            Comparison::SameOutside
        } else if is_split && self.shape != Shape::Outline {
            Comparison::Resized
        } else if recorded.has(self.key) {
            Comparison::Edited
        } else {
            Comparison::Absent
        }
    }

    /// Whether it is as it was recorded, children and all.
    pub(crate) fn is_same(&self, recorded: &Digests) -> bool {
        match self.compare(recorded) {
            Comparison::Same => true,
            Comparison::SameOutside => {
                let mut children = self.children.values();
                children.all(|child| with_stack(|| child.is_same(recorded)))
            }
            _ => false,
        }
    }

    /// For keys that were resized, whether some are gone. Their names are not recorded.
    pub(crate) fn has_lost_keys(&self, recorded: &Digests) -> bool {
        let kept = self.children.iter();
        let kept = kept.filter(|(_, child)| recorded.has(child.key));
        let names = joined_keys(kept.map(|(name, _)| name.as_str()));
        !recorded.holds(self.key, Shape::Keys, self.key.digest(names.as_bytes()))
    }

    /// This part and all that are inside it, by their keys.
    pub(crate) fn by_key(self: &Rc<Self>) -> FxHashMap<Key, Rc<Self>> {
        let mut all = FxHashMap::default();
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            all.insert(part.key, part.clone());
            pending.extend(part.children.values());
        }
        all
    }
}

pub(super) fn joined_keys<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(quote).collect()
}

/// The entries of an object whose keys are all spelt out. The last of a repeated key wins.
pub(crate) fn literal_entries(expr: &Expr) -> Option<BTreeMap<&str, &Expr>> {
    let mut entries = BTreeMap::new();
    for item in expr.as_object()? {
        let ExprKind::Literal(key) = unwrapped(&item.key).kind() else {
            return None;
        };
        entries.insert(key.as_str()?, &item.value);
    }
    Some(entries)
}
