//! Override files, merged into the blocks that they override before anything is decoded.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::constant_string;
use crate::addr::Name;
use crate::diag::{Diagnostic, Diagnostics, Span};
use crate::syntax::{Attribute, Block, Body};

/// Returns the `terraform` and `locals` blocks, whose parts are overridden one by one.
pub(crate) fn merge(
    blocks: &mut Vec<Block>,
    overriding: Vec<Block>,
    diagnostics: &mut Diagnostics,
) -> Vec<Block> {
    if overriding.is_empty() {
        return overriding;
    }
    let mut places: FxHashMap<_, _> = blocks.iter().map(identity).zip(0..).collect();
    let mut unmerged = Vec::new();
    for block in overriding {
        match (&*block.name, places.get(&identity(&block))) {
            ("terraform" | "locals", _) => unmerged.push(block),
            ("moved" | "removed" | "import" | "check", _) => {
                diagnostics.push(cannot_override(&block.name, block.header_span))
            }
            (_, Some(&place)) => {
                let base: &mut Block = &mut blocks[place];
                base.body = merge_bodies(&block.name, &base.body, &block.body, diagnostics);
            }
            // A provider's default configuration always exists, if only as an empty one.
            ("provider", None) if block.body.attribute("alias").is_none() => {
                places.insert(identity(&block), blocks.len());
                blocks.push(block);
            }
            (_, None) => diagnostics.push(no_base(&identity(&block), block.header_span)),
        }
    }
    unmerged
}

fn identity(block: &Block) -> String {
    let header = block
        .labels
        .iter()
        .fold(block.name.to_string(), |header, label| {
            format!("{header} {:?}", label.text)
        });
    if &*block.name != "provider" {
        return header;
    }
    let alias = block.body.attribute("alias");
    match alias.and_then(|alias| constant_string(&alias.value).ok()) {
        Some(alias) => format!("{header} with the alias {alias:?}"),
        None => header,
    }
}

pub(crate) fn no_base(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error("Nothing to override")
        .detail(format!(
            "An override file can only change what another file declares, and none declares {what}."
        ))
        .at(span)
}

fn cannot_override(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("An override file cannot hold `{name}`"))
        .at(span)
        .help("Move it to an ordinary file.")
}

/// An argument replaces its namesake, and a nested block all those of its type. Only `lifecycle` merges.
fn merge_bodies(kind: &str, base: &Body, overriding: &Body, diagnostics: &mut Diagnostics) -> Body {
    let label_count = |name: &str| match (kind, name) {
        ("resource" | "data" | "ephemeral", "lifecycle") => Some(0),
        ("resource" | "data" | "ephemeral" | "provider", "dynamic") => Some(1),
        _ => None,
    };
    let [base, overriding] =
        [base, overriding].map(|body| body.with_blocks(label_count, diagnostics));
    let mut arguments = Vec::new();
    for argument in overriding.attributes.iter() {
        match why_without_effect(kind, argument, &base) {
            Some(reason) => diagnostics.push(
                Diagnostic::warning(format!("This `{}` overrides nothing", argument.name))
                    .detail(reason)
                    .at(argument.name_span),
            ),
            None => arguments.push(argument),
        }
    }
    let attributes = arguments
        .iter()
        .map(|attribute| (&attribute.name, attribute.name_span));
    let nested = overriding
        .blocks
        .iter()
        .map(|block| (block_type(block), block.header_span));
    let mut replaced = FxHashSet::default();
    for (name, span) in attributes.chain(nested) {
        let is_fixed = matches!(
            (kind, &**name),
            (_, "depends_on")
                | ("variable", "validation")
                | ("output" | "lifecycle", "precondition" | "postcondition")
        );
        if is_fixed {
            diagnostics.push(cannot_override(name, span));
        }
        replaced.insert(&**name);
    }
    if can_repeat(kind) && replaced.contains("count") {
        replaced.insert("for_each");
    }

    let attributes = base
        .attributes
        .iter()
        .filter(|attribute| !replaced.contains(&*attribute.name));
    let kept = base
        .blocks
        .iter()
        .filter(|block| !replaced.contains(&**block_type(block)));
    let mut blocks: Vec<_> = kept.cloned().collect();
    for block in overriding.blocks.iter() {
        let mut block = block.clone();
        if &*block.name == "lifecycle" {
            let empty = Body::empty(block.body.span);
            let base = base
                .blocks_named("lifecycle")
                .next()
                .map_or(&empty, |base| &base.body);
            block.body = merge_bodies("lifecycle", base, &block.body, diagnostics);
        }
        blocks.push(block);
    }
    Body::new(
        attributes.chain(arguments).cloned().collect(),
        blocks,
        base.span,
    )
}

/// Terraform passes over some arguments of an override, and keeps what `base` has.
pub(crate) fn why_without_effect(
    kind: &str,
    argument: &Attribute,
    base: &Body,
) -> Option<&'static str> {
    let value = &argument.value;
    let is_empty = value.as_list().is_some_and(<[_]>::is_empty)
        || value.as_object().is_some_and(<[_]>::is_empty);
    let is_all = |it: &Attribute| it.value.as_keyword().as_deref() == Some("all");
    match (kind, &*argument.name) {
        ("lifecycle", "ignore_changes") | ("module", "providers") | (_, "depends_on")
            if is_empty =>
        {
            Some("An empty value in an override file leaves the earlier one as it is.")
        }
        ("lifecycle", "ignore_changes") if base.attribute("ignore_changes").is_some_and(is_all) => {
            Some("An earlier `ignore_changes = all` stays in force.")
        }
        ("lifecycle", "replace_triggered_by") => Some("It counts only in an ordinary file."),
        (_, "for_each") if can_repeat(kind) && base.attribute("count").is_some() => {
            Some("An earlier `count` stays in force.")
        }
        _ => None,
    }
}

fn can_repeat(kind: &str) -> bool {
    matches!(kind, "resource" | "data" | "ephemeral" | "module")
}

/// A `dynamic` block counts as the type that it generates.
fn block_type(block: &Block) -> &Name {
    match (&*block.name, &block.labels[..]) {
        ("dynamic", [generated]) => &generated.text,
        _ => &block.name,
    }
}
