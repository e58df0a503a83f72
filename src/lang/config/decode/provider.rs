//! `provider` blocks, and references to them.

use super::reader::{Reader, constant_string, invalid_identifier, unquoted_traversal};
use super::settings::constraint;
use crate::addr::{LocalProviderConfig, LocalResource};
use crate::config::ProviderBlock;
use crate::diag::{Diagnostic, Diagnostics, Reported, Span};
use crate::syntax::{self, Block, StaticStep, StaticTraversal};

pub fn provider(block: &Block, diagnostics: &mut Diagnostics) -> Result<ProviderBlock, Reported> {
    let mut reader = Reader::new(block, diagnostics);
    let addr = address(block, &mut reader)?;
    let version = reader.expr("version").and_then(|expr| {
        let warning = Diagnostic::warning("A version in a provider block is deprecated");
        reader.report(
            warning
                .at(expr.span)
                .help("Move it to `required_providers`."),
        );
        reader.diagnostics.record(constraint(&expr)).ok()?
    });
    reader.refuse_feature("for_each", "`for_each` on a provider");
    for name in ["count", "depends_on", "source"] {
        reader.refuse(name, || {
            Diagnostic::error(format!("A provider block cannot have `{name}`"))
        });
    }
    reader.refuse_reserved_blocks(&["lifecycle", "locals"]);
    Ok(ProviderBlock {
        addr,
        version,
        body: reader.rest(),
        span: block.header_span,
    })
}

/// The block's label and its `alias`.
pub fn address(block: &Block, reader: &mut Reader<'_>) -> Result<LocalProviderConfig, Reported> {
    let name = &block.labels[0];
    reader
        .diagnostics
        .record(check_name(&name.text, name.span))?;
    let mut alias = None;
    if let Some(expr) = reader.expr("alias") {
        let text = reader.diagnostics.record(constant_string(&expr))?;
        if !syntax::is_identifier(&text) {
            reader.report(invalid_identifier("provider alias", expr.span));
        }
        alias = Some(text.into());
    }
    Ok(LocalProviderConfig {
        name: name.text.clone(),
        alias,
    })
}

/// The rule for a local name, a namespace and a type, which is that for a label of a host name.
pub(crate) fn is_name_part(text: &str) -> bool {
    text.split('-').all(|piece| {
        !piece.is_empty()
            && piece
                .chars()
                .all(|c| c.is_alphanumeric() && !c.is_uppercase())
    })
}

pub(crate) fn check_name(name: &str, span: Span) -> Result<(), Diagnostic> {
    if is_name_part(name) {
        return Ok(());
    }
    Err(Diagnostic::error("Invalid provider name")
        .detail(format!("{name:?} is not made of lower-case letters and digits, with single dashes between them."))
        .at(span))
}

pub fn implied_config(resource: &LocalResource) -> LocalProviderConfig {
    LocalProviderConfig {
        name: resource.implied_provider().into(),
        alias: None,
    }
}

/// The `provider` argument of a resource or an import.
pub fn argument(reader: &mut Reader<'_>) -> Option<(LocalProviderConfig, Span)> {
    let expr = reader.expr("provider")?;
    let traversal = unquoted_traversal(&expr, reader.diagnostics);
    Some((
        reader
            .diagnostics
            .record(reference(traversal, expr.span))
            .ok()?,
        expr.span,
    ))
}

/// `aws` or `aws.east`.
pub fn reference(
    traversal: Option<StaticTraversal>,
    span: Span,
) -> Result<LocalProviderConfig, Diagnostic> {
    let invalid = || {
        Diagnostic::error("Invalid provider reference")
            .detail("This must be a provider's name, or its name, a dot and an alias.")
            .at(span)
    };
    let traversal = traversal.ok_or_else(invalid)?;
    check_name(&traversal.root, span)?;
    let alias = match &traversal.steps[..] {
        [] => None,
        [StaticStep::Attribute(alias, _)] => Some(alias.clone()),
        _ => return Err(invalid()),
    };
    Ok(LocalProviderConfig {
        name: traversal.root,
        alias,
    })
}
