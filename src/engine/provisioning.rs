//! Evaluating and running a resource's provisioners.

use std::sync::atomic::AtomicBool;

use super::evaluation::WalkContext;
use super::{EventKind, ProvisionerProgress};
use planwalk_lang::addr;
use planwalk_lang::config::{Connection, Provisioner, When};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Severity};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::schema::Block;
use planwalk_lang::value::{Type, Value};

/// Knows and runs the provisioners. The engine itself starts no command and opens no connection.
pub trait ProvisionerHost: Send + Sync {
    /// `None` if there is no provisioner of that kind.
    fn schema(&self, kind: &str) -> Option<&Block>;

    fn connection_schema(&self) -> &Block;

    /// Makes the checks that a schema cannot express. Unknown values pass.
    fn validate(&self, call: ProvisionerCall<'_>) -> Result<(), Diagnostic>;

    /// Runs a provisioner to its end, or until `cancelled` is set.
    fn run(
        &self,
        call: ProvisionerCall<'_>,
        output: &(dyn Fn(&str) + Sync),
        cancelled: &AtomicBool,
    ) -> Result<(), Diagnostic>;
}

/// One provisioner block, evaluated. The values keep their marks.
#[derive(Clone, Copy)]
pub struct ProvisionerCall<'a> {
    pub kind: &'a str,
    pub config: &'a Value,
    /// Null if there is no `connection` block.
    pub connection: &'a Value,
}

/// Lays a provisioner's own `connection` over its resource's. Either may be null.
fn merge_connection(of_resource: &Value, of_provisioner: &Value) -> Value {
    if of_resource.is_null() {
        return of_provisioner.clone();
    }
    let own = of_provisioner
        .entries()
        .into_iter()
        .flat_map(|entries| entries.iter());
    own.filter(|(_, value)| !value.is_null())
        .fold(of_resource.clone(), |merged, (name, value)| {
            merged.with_entry(name.clone(), value.clone())
        })
}

/// A provisioner's own arguments and its connection, checked.
pub(super) fn arguments(
    host: &dyn ProvisionerHost,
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
    let schema = diagnostics.ok(host.schema(&block.kind).ok_or_else(unknown))?;
    let config = eval::decode(&block.body, schema, scope, diagnostics);
    let [shared, own] = [shared, block.connection.as_ref()].map(|connection| match connection {
        Some(connection) => eval::decode(
            &connection.body,
            host.connection_schema(),
            scope,
            diagnostics,
        ),
        None => Value::null(Type::Dynamic),
    });
    if diagnostics.error_count() > errors {
        return None;
    }
    let connection = merge_connection(&shared, &own);
    diagnostics.ok(host
        .validate(ProvisionerCall {
            kind: &block.kind,
            config: &config,
            connection: &connection,
        })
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
        run: &WalkContext<'_>,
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
                let Some((config, connection)) = arguments(
                    &*run.context.provisioners,
                    block,
                    self.connection,
                    scope,
                    diagnostics,
                ) else {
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
                let Err(fault) = run.context.provisioners.run(
                    ProvisionerCall {
                        kind: &block.kind,
                        config: &config,
                        connection: &connection,
                    },
                    &output,
                    interrupted,
                ) else {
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
