//! `import` blocks.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::provider;
use super::reader::{Reader, duplicate};
use crate::addr::{LocalResource, Mode, ModulePath, Name};
use crate::config::{Import, ImportBy, ImportTarget};
use crate::diag::{Diagnostic, Diagnostics, Reported};
use crate::eval;
use crate::syntax::{Block, Expr, ExprKind, StepKind};

pub(crate) fn import(block: &Block, diagnostics: &mut Diagnostics) -> Result<Import, Reported> {
    let mut reader = Reader::new(block, diagnostics);
    let to = reader.required("to");
    let for_each = reader.expr("for_each");
    let id = reader.expr("id");
    let identity = reader.expr("identity");
    let provider = provider::argument(&mut reader);
    reader.finish();
    let by = match (id, identity) {
        (Some(id), None) => ImportBy::Id(id),
        (None, Some(identity)) => ImportBy::Identity(identity),
        _ => {
            let detail = "It needs exactly one of `id` and `identity`.";
            return Err(diagnostics.report(
                Diagnostic::error("Invalid import block")
                    .detail(detail)
                    .at(block.header_span),
            ));
        }
    };
    let to = to?;
    let to = diagnostics.record(target(&to).ok_or_else(|| {
        Diagnostic::error("Invalid import address")
            .detail("`to` is one instance of a managed resource, such as module.net.aws_vpc.main[each.key].")
            .at(to.span)
    }))?;
    Ok(Import {
        to,
        by,
        for_each,
        provider,
        span: block.header_span,
    })
}

fn target(written: &Expr) -> Option<ImportTarget> {
    let words = keyed_names(&written.as_native()?)?;
    let mut module = ModulePath::root();
    let mut module_keys = Vec::new();
    let mut rest = &words[..];
    loop {
        match rest {
            [(word, None), (name, key), inner @ ..] if &**word == "module" => {
                module = module.child(name.clone());
                module_keys.push(key.clone());
                rest = inner;
            }
            [(word, None), _, _] if &**word == "resource" => rest = &rest[1..],
            [(type_name, None), (name, key)]
                if !matches!(&**type_name, "data" | "ephemeral" | "var" | "local") =>
            {
                return Some(ImportTarget {
                    resource: LocalResource::new(Mode::Managed, type_name.clone(), name.clone())
                        .in_module(&module),
                    module_keys,
                    key: key.clone(),
                    span: written.span,
                });
            }
            _ => return None,
        }
    }
}

/// `a.b[k].c` as its names, each with the key that follows it.
fn keyed_names(expr: &Expr) -> Option<Vec<(Name, Option<Expr>)>> {
    let ExprKind::Traversal { source, steps } = expr.kind() else {
        return None;
    };
    let mut names = vec![(source.as_keyword()?, None)];
    for step in steps {
        match (&step.kind, names.last_mut()?) {
            (StepKind::Attribute(name), _) => names.push((name.clone(), None)),
            (StepKind::Index(key), (_, slot @ None)) => *slot = Some(key.clone()),
            _ => return None,
        }
    }
    Some(names)
}

/// Finds the repeats that show without evaluating anything.
pub(crate) fn check_duplicates(imports: &[Arc<Import>], diagnostics: &mut Diagnostics) {
    let mut seen = FxHashMap::default();
    for import in imports.iter().filter(|import| import.for_each.is_none()) {
        let to = &import.to;
        let keys = to.module_keys.iter().chain([&to.key]).map(|key| {
            key.as_ref()
                .map(|key| eval::constant(key).map(|key| key.to_string()))
                .transpose()
        });
        if let Ok(keys) = keys.collect::<Result<Vec<_>, _>>()
            && let Some(first) = seen.insert((&to.resource, keys), to.span)
        {
            diagnostics.push(duplicate(
                &format!("import to {}", to.span.text()),
                to.span,
                first,
            ));
        }
    }
}
