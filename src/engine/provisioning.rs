//! Evaluating and running a resource's provisioners.

use std::sync::atomic::Ordering;

use crate::evaluation::WalkContext;
use crate::{EventKind, ProvisionerCall, ProvisionerHost, ProvisionerProgress};
use planwalk_lang::addr;
use planwalk_lang::config::{Connection, Provisioner, Removed, Resource, When};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported, Severity};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::Body;
use planwalk_lang::value::{Type, Value};

/// Lays a provisioner's own `connection` over its resource's. What is overridden is not evaluated.
fn merge_connection(shared: Option<&Connection>, own: Option<&Connection>) -> Option<Body> {
    let (Some(shared), Some(own)) = (shared, own) else {
        return own.or(shared).map(|connection| connection.body.clone());
    };
    let mut attributes = shared.body.attributes.to_vec();
    attributes.retain(|attribute| own.body.attribute(&attribute.name).is_none());
    attributes.extend(own.body.attributes.iter().cloned());
    let blocks = [&shared.body.blocks[..], &own.body.blocks[..]].concat();
    Some(Body::new(attributes, blocks, own.body.span))
}

/// One provisioner block, evaluated and validated. The values keep their marks.
pub(super) struct Arguments {
    config: Value,
    connection: Value,
}

impl Arguments {
    /// `shared` is the `connection` block of the provisioner's resource.
    pub(crate) fn evaluate(
        host: &dyn ProvisionerHost,
        block: &Provisioner,
        shared: Option<&Connection>,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let Some(schema) = host.schema(&block.kind) else {
            return Err(diagnostics.report(
                Diagnostic::error("Unknown provisioner")
                    .detail(format!("There is no provisioner {:?}.", block.kind))
                    .at(block.span),
            ));
        };
        let config = eval::decode(&block.body, schema, scope, diagnostics);
        let connection = match merge_connection(shared, block.connection.as_ref()) {
            Some(body) => eval::decode(&body, host.connection_schema(), scope, diagnostics),
            None => Ok(Value::null(Type::Dynamic)),
        };
        let arguments = Self {
            config: config?,
            connection: connection?,
        };
        host.validate(arguments.call(block))
            .map_err(|error| diagnostics.report(error.or_at(block.span)))?;
        Ok(arguments)
    }

    fn call<'a>(&'a self, block: &'a Provisioner) -> ProvisionerCall<'a> {
        ProvisionerCall {
            kind: &block.kind,
            config: &self.config,
            connection: &self.connection,
        }
    }
}

/// The provisioners of a `resource` or `removed` block.
#[derive(Clone, Copy)]
pub(super) struct Provisioners<'a> {
    blocks: &'a [Provisioner],
    connection: Option<&'a Connection>,
}

impl<'a> Provisioners<'a> {
    pub(crate) fn of_resource(block: &'a Resource) -> Self {
        Self {
            blocks: &block.provisioners,
            connection: block.connection.as_ref(),
        }
    }

    pub(crate) fn of_removed(block: &'a Removed) -> Self {
        Self {
            blocks: &block.provisioners,
            connection: block.connection.as_ref(),
        }
    }

    pub(crate) fn any(&self, when: When) -> bool {
        self.blocks.iter().any(|block| block.when == when)
    }

    /// Runs those for `when` in order, up to the first that fails.
    pub(crate) fn run(
        &self,
        walk: &WalkContext<'_>,
        when: When,
        step: usize,
        object: &addr::Object,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let host = &*walk.context.provisioners;
        let interrupted = &walk.context.control.interrupted;
        for block in self.blocks.iter().filter(|block| block.when == when) {
            let arguments = Arguments::evaluate(host, block, self.connection, scope, diagnostics)?;
            let send = |progress| {
                walk.context.hooks.emit(|| EventKind::Provisioner {
                    step,
                    object: object.clone(),
                    kind: block.kind.clone(),
                    progress,
                })
            };
            send(ProvisionerProgress::Started);
            let output = |line: &str| send(ProvisionerProgress::Output(line.to_owned()));
            let Err(error) = host.run(arguments.call(block), &output, interrupted) else {
                send(ProvisionerProgress::Done);
                continue;
            };
            send(ProvisionerProgress::Failed);
            let mut error = error.or_at(block.span).about(object);
            let was_cut_short = interrupted.load(Ordering::SeqCst);
            if was_cut_short {
                error = error.code(Code::Interrupted);
            }
            // `on_failure = continue` forgives a command that failed, not one that was cut short.
            if !block.continue_on_failure || was_cut_short {
                return Err(diagnostics.report(error));
            }
            diagnostics.push(Diagnostic {
                severity: Severity::Warning,
                ..error
            });
        }
        Ok(())
    }
}
