//! From a path in a decoded value back to the source that gave it.

use super::decode::{blocks_of_type, is_dynamic};
use crate::diag::Span;
use crate::syntax::{Block, Body, Expr};
use crate::system::with_stack;
use crate::value::{Path, Step};

/// The place in `body` that is nearest to `path`, if any part of the path is written there.
pub fn locate(body: &Body, path: &Path) -> Option<Span> {
    in_body(body, path.steps())
}

fn in_body(body: &Body, steps: &[Step]) -> Option<Span> {
    let (first, rest) = steps.split_first()?;
    let name = first.name()?;
    if let Some(attribute) = body.attribute(name) {
        return Some(in_expression(&attribute.value, rest));
    }
    let blocks: Vec<&Block> = blocks_of_type(body, name).collect();
    let (block, rest) = match rest.split_first() {
        Some((step @ Step::Index(_), rest)) => (pick(&blocks, step), rest),
        _ => (blocks.first().copied(), rest),
    };
    let Some(block) = block else {
        return blocks.first().map(|block| block.header_span);
    };
    let content = match block.body.blocks.first() {
        Some(content) if is_dynamic(block) => content,
        _ => block,
    };
    with_stack(|| in_body(&content.body, rest)).or(Some(block.header_span))
}

/// The block that gave one element, where that can be told without evaluating anything.
fn pick<'a>(blocks: &[&'a Block], step: &Step) -> Option<&'a Block> {
    let found = match (blocks, step.position(), step.name()) {
        ([only], ..) => Some(only),
        (_, Some(position), _) => {
            let mut candidates = blocks.iter().enumerate();
            candidates
                .find(|(at, block)| *at == position || is_dynamic(block))
                .map(|(_, block)| block)
        }
        (_, _, label) => blocks.iter().find(|block| {
            block
                .labels
                .first()
                .is_some_and(|first| Some(&*first.text) == label)
        }),
    };
    found.copied()
}

fn in_expression(expr: &Expr, steps: &[Step]) -> Span {
    let inner = steps.first().and_then(|step| match step.name() {
        Some(name) => {
            let item = expr
                .as_object()?
                .iter()
                .rfind(|item| item.key.as_literal_string() == Some(name));
            item.map(|item| &item.value)
        }
        None => expr.as_list()?.get(step.position()?),
    });
    inner.map_or(expr.span, |inner| {
        with_stack(|| in_expression(inner, &steps[1..]))
    })
}
