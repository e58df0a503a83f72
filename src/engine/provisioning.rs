//! Evaluating and running a resource's provisioners.

use super::evaluation::Run;
use super::{EventKind, ProvisionerProgress};
use crate::addr;
use crate::config::{Connection, Provisioner, When};
use crate::diag::{Diagnostic, Diagnostics, Severity};
use crate::eval::{self, Scope};
use crate::provisioner;
use crate::value::{Type, Value};

/// A provisioner's own arguments and its connection, checked.
pub(super) fn arguments(
    block: &Provisioner,
    shared: Option<&Connection>,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Option<(Value, Value)> {
    let errors = diagnostics.error_count();
    let unknown = || {
        Diagnostic::error("Unknown provisioner")
            .detail(format!("There is no provisioner {:?}.", block.kind))
            .at(block.span)
    };
    let schema = diagnostics.ok(provisioner::schema(&block.kind).ok_or_else(unknown))?;
    let config = eval::decode(&block.body, schema, scope, diagnostics);
    let [shared, own] = [shared, block.connection.as_ref()].map(|connection| match connection {
        Some(connection) => eval::decode(
            &connection.body,
            provisioner::connection_schema(),
            scope,
            diagnostics,
        ),
        None => Value::null(Type::Dynamic),
    });
    if diagnostics.error_count() > errors {
        return None;
    }
    let connection = provisioner::merge_connection(&shared, &own);
    diagnostics.ok(provisioner::validate(&block.kind, &config, &connection)
        .map_err(|fault| fault.or_at(block.span)))?;
    Some((config, connection))
}

/// The provisioners of a `resource` or `removed` block.
#[derive(Clone, Copy)]
pub(super) struct Provisioners<'a> {
    pub blocks: &'a [Provisioner],
    pub connection: Option<&'a Connection>,
}

impl Provisioners<'_> {
    pub fn any(&self, when: When) -> bool {
        self.blocks.iter().any(|block| block.when == when)
    }

    /// Runs those for `when` in order, up to the first that fails. True if none did.
    pub fn run(
        &self,
        run: &Run<'_>,
        when: When,
        step: usize,
        object: &addr::Object,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        self.blocks
            .iter()
            .filter(|block| block.when == when)
            .all(|block| {
                let Some((config, connection)) =
                    arguments(block, self.connection, scope, diagnostics)
                else {
                    return false;
                };
                let tell = |progress| {
                    run.context.hooks.emit(|| EventKind::Provisioner {
                        step,
                        object: object.clone(),
                        kind: block.kind.clone(),
                        progress,
                    })
                };
                tell(ProvisionerProgress::Started);
                let output = |line: &str| tell(ProvisionerProgress::Output(line.to_owned()));
                let interrupted = &run.context.control.interrupted;
                let Err(fault) =
                    provisioner::run(&block.kind, &config, &connection, &output, interrupted)
                else {
                    tell(ProvisionerProgress::Done);
                    return true;
                };
                tell(ProvisionerProgress::Failed);
                let tolerated = block.continue_on_failure
                    && !interrupted.load(std::sync::atomic::Ordering::SeqCst);
                let severity = if tolerated {
                    Severity::Warning
                } else {
                    Severity::Error
                };
                diagnostics.push(Diagnostic {
                    severity,
                    ..fault.or_at(block.span).about(object)
                });
                tolerated
            })
    }
}
