//! `module` blocks.

use super::reader::{Reader, duplicate, identifier, only_attributes, unquoted_traversal};
use super::{meta, provider};
use crate::config::{ModuleCall, PassedProvider};
use crate::diag::{Diagnostic, Diagnostics, Reported};
use crate::syntax::{Block, ObjectItem};

pub(crate) fn module_call(
    block: &Block,
    diagnostics: &mut Diagnostics,
) -> Result<ModuleCall, Reported> {
    let name = identifier(&block.labels[0], "module name", diagnostics);
    let mut reader = Reader::new(block, diagnostics);
    reader.refuse_reserved_blocks(&["lifecycle", "locals"]);
    let call = ModuleCall {
        name,
        version: reader.expr("version"),
        repetition: meta::repetition(&mut reader),
        depends_on: meta::depends_on(&mut reader),
        providers: passed_providers(&mut reader).unwrap_or_default(),
        ignore_nested_deprecations: reader.bool("ignore_nested_deprecations").unwrap_or(false),
        source: reader.required("source")?,
        arguments: reader.rest(),
        span: block.header_span,
    };
    only_attributes(&call.arguments, diagnostics);
    Ok(call)
}

/// The `providers` argument, if there is one.
pub fn passed_providers(reader: &mut Reader<'_>) -> Option<Vec<PassedProvider>> {
    let expr = reader.expr("providers")?;
    let items = reader
        .diagnostics
        .record(expr.as_object().ok_or_else(|| {
            Diagnostic::error("Invalid providers argument")
                .detail("It must be written out as a map, such as { aws = aws.east }.")
                .at(expr.span)
        }))
        .ok()?;
    let mut all: Vec<PassedProvider> = Vec::new();
    for item in items {
        let Ok(passed) = passed_provider(item, reader.diagnostics) else {
            continue;
        };
        match all
            .iter()
            .find(|earlier| earlier.in_child == passed.in_child)
        {
            Some(earlier) => reader.report(duplicate(
                &format!("provider `{}`", passed.in_child),
                passed.child_span,
                earlier.child_span,
            )),
            None => all.push(passed),
        }
    }
    Some(all)
}

fn passed_provider(
    item: &ObjectItem,
    diagnostics: &mut Diagnostics,
) -> Result<PassedProvider, Reported> {
    let key = item
        .key_traversal()
        .or_else(|| unquoted_traversal(&item.key, diagnostics));
    let value = unquoted_traversal(&item.value, diagnostics);
    Ok(PassedProvider {
        in_child: diagnostics.record(provider::reference(key, item.key.span))?,
        in_parent: diagnostics.record(provider::reference(value, item.value.span))?,
        child_span: item.key.span,
        parent_span: item.value.span,
    })
}
