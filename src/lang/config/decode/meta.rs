//! The meta-arguments that resources, module calls and outputs share.

use super::reader::{Reader, not_a_traversal, unquoted_traversal};
use crate::addr::Reference;
use crate::config::Repetition;
use crate::diag::{Diagnostic, Diagnostics};
use crate::eval::Ref;
use crate::syntax::{Expr, StaticStep};

pub(crate) fn repetition(reader: &mut Reader<'_>) -> Repetition {
    match (reader.attribute("count"), reader.attribute("for_each")) {
        (None, None) => Repetition::Single,
        (Some(count), None) => Repetition::Count(count.value),
        (count, Some(for_each)) => {
            if let Some(count) = count {
                reader.report(
                    Diagnostic::error("Both count and for_each are set")
                        .detail("Only one of them can say how many instances there are.")
                        .at(for_each.name_span)
                        .label(count.name_span, "count is set here"),
                );
            }
            Repetition::ForEach(for_each.value)
        }
    }
}

pub(crate) fn depends_on(reader: &mut Reader<'_>) -> Vec<Ref> {
    let items = reader.list("depends_on");
    let dependencies = items.iter().filter_map(|item| {
        let dependency = dependency(item, reader.diagnostics);
        reader.diagnostics.record(dependency).ok()
    });
    dependencies.collect()
}

fn dependency(expr: &Expr, diagnostics: &mut Diagnostics) -> Result<Ref, Diagnostic> {
    let traversal =
        unquoted_traversal(expr, diagnostics).ok_or_else(|| not_a_traversal(expr.span))?;
    let reference = Ref::parse(&traversal)?;
    use StaticStep::{Attribute, Index};
    match (&reference.subject, &reference.rest[..]) {
        (_, [])
        | (Reference::Resource(_), [Index(..)])
        | (Reference::ModuleCall(_), [_] | [Index(..), Attribute(..)]) => Ok(reference),
        (subject, _) => Err(Diagnostic::error("Invalid depends_on reference")
            .detail("depends_on takes whole objects, and not their attributes.")
            .at(expr.span)
            .help(format!("Write {subject}."))),
    }
}
