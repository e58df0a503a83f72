//! `check` blocks, and the conditions that several kinds of block hold.

use std::sync::Arc;

use super::reader::{Reader, identifier};
use super::resource::resource;
use crate::addr::{Mode, Name};
use crate::config::{Check, CheckRule, Resource};
use crate::diag::{Diagnostic, Diagnostics, Reported};
use crate::eval;
use crate::syntax::Block;

pub(crate) fn check(block: &Block, diagnostics: &mut Diagnostics) -> Check {
    let name = identifier(&block.labels[0], "check name", diagnostics);
    let mut body_diagnostics = Diagnostics::new();
    let mut reader = Reader::new(block, &mut body_diagnostics);
    let data = reader.block("data", &["TYPE", "NAME"]);
    let asserts = rules(&mut reader, "assert");
    reader.finish();
    if diagnostics.append(body_diagnostics).is_ok() && asserts.is_empty() {
        diagnostics.push(Diagnostic::error("A check needs an assert block").at(block.header_span));
    }
    Check {
        data: data.map(|data| Arc::new(scoped_data(&data, &name, diagnostics))),
        name,
        asserts,
        span: block.header_span,
    }
}

fn scoped_data(block: &Block, check: &Name, diagnostics: &mut Diagnostics) -> Resource {
    let mut reader = Reader::new(block, diagnostics);
    for name in ["count", "for_each", "lifecycle"] {
        reader.refuse(name, || {
            Diagnostic::error(format!("The data source of a check cannot have `{name}`"))
        });
    }
    Resource {
        check: Some(check.clone()),
        ..resource(block, Mode::Data, diagnostics)
    }
}

/// The `validation`, `precondition`, `postcondition` or `assert` blocks.
pub fn rules(reader: &mut Reader<'_>, name: &'static str) -> Vec<CheckRule> {
    let blocks = reader.blocks(name, &[]);
    blocks
        .iter()
        .filter_map(|block| rule(block, reader.diagnostics).ok())
        .collect()
}

fn rule(block: &Block, diagnostics: &mut Diagnostics) -> Result<CheckRule, Reported> {
    let mut reader = Reader::new(block, diagnostics);
    let condition = reader.required("condition");
    let error_message = reader.required("error_message");
    reader.finish();
    let condition = condition?;
    if eval::free_traversals(&condition).is_empty() {
        diagnostics.push(
            Diagnostic::error(format!("Invalid {} condition", block.name))
                .detail("The condition refers to nothing, so it checks nothing.")
                .at(condition.span),
        );
    }
    Ok(CheckRule {
        condition,
        error_message: error_message?,
        span: block.header_span,
    })
}
