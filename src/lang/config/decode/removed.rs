//! `removed` blocks.

use super::reader::Reader;
use super::{moved, provisioner};
use crate::addr::{Mode, Target};
use crate::config::{Removed, RemovedTarget, When};
use crate::diag::{Diagnostic, Diagnostics, Reported};
use crate::syntax::{Block, Expr};

pub(crate) fn removed(block: &Block, diagnostics: &mut Diagnostics) -> Result<Removed, Reported> {
    let mut reader = Reader::new(block, diagnostics);
    let from = reader.required("from");
    let destroy = reader.block("lifecycle", &[]).and_then(|lifecycle| {
        let mut reader = Reader::new(&lifecycle, reader.diagnostics);
        let destroy = reader.bool("destroy");
        reader.finish();
        destroy
    });
    let (connection, provisioners) = provisioner::provisioners(&mut reader);
    reader.finish();
    let from = diagnostics.record(target(&from?))?;
    for provisioner in &provisioners {
        let detail = match (&from, provisioner.when) {
            (RemovedTarget::Module(_), _) => "Only a removed resource can have provisioners.",
            (_, When::Create) => {
                "A removed resource is never created, so this needs `when = destroy`."
            }
            (_, When::Destroy) => continue,
        };
        diagnostics.push(
            Diagnostic::error("Invalid provisioner")
                .detail(detail)
                .at(provisioner.span),
        );
    }
    Ok(Removed {
        from,
        destroy: destroy.unwrap_or(true),
        connection,
        provisioners,
        span: block.header_span,
    })
}

fn target(expr: &Expr) -> Result<RemovedTarget, Diagnostic> {
    let invalid = |detail: &str| {
        Diagnostic::error("Invalid address in a removed block")
            .detail(detail)
            .at(expr.span)
    };
    let target = moved::target(expr)?;
    let has_module_key = target
        .module()
        .steps()
        .iter()
        .any(|step| !step.key.is_none());
    match target {
        Target::Module(module) if !has_module_key => Ok(RemovedTarget::Module(module.path())),
        Target::Resource(resource) if !has_module_key => match resource.local.mode {
            Mode::Managed => Ok(RemovedTarget::Resource(resource.config())),
            _ => Err(invalid(
                "Only a managed resource needs a removed block; any other can simply be deleted.",
            )),
        },
        _ => Err(invalid(
            "It removes a whole declaration, so the address has no instance keys.",
        )),
    }
}
