//! The provider that needs no installing: `terraform_data`, `terraform_remote_state`, and
//! functions for `.tfvars` syntax.

mod data;
mod functions;
mod remote_state;

use std::sync::{Arc, LazyLock};

use bytes::Bytes;

pub(crate) use remote_state::remote_state_type;
pub use remote_state::{RemoteOutputs, RemoteStateReader};

use super::{
    Applied, ApplyRequest, FunctionError, ImportTarget, Imported, Lease, MoveRequest, Object,
    Opened, PlanRequest, Planned, Provider, ReadDataRequest, ReadRequest, Stored, Subject,
};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::schema::{Capabilities, ProviderSchema};
use planwalk_lang::value::Value;

pub(super) fn schema() -> Arc<ProviderSchema> {
    static SCHEMA: LazyLock<Arc<ProviderSchema>> = LazyLock::new(|| {
        let mut schema = ProviderSchema {
            functions: functions::signatures(),
            capabilities: Capabilities {
                move_state: true,
                ..Capabilities::default()
            },
            ..ProviderSchema::default()
        };
        schema
            .resources
            .insert("terraform_data".into(), || Ok(data::schema()));
        schema
            .data_sources
            .insert("terraform_remote_state".into(), || {
                Ok(remote_state::schema())
            });
        Arc::new(schema)
    });
    SCHEMA.clone()
}

/// The built-in provider has one type of each kind, so no call needs to look at the type's name.
pub(super) struct Builtin {
    remote_states: Option<Arc<dyn RemoteStateReader>>,
}

impl Builtin {
    pub(crate) fn new(remote_states: Option<Arc<dyn RemoteStateReader>>) -> Self {
        Self { remote_states }
    }
}

fn refuse_ephemeral<T>(subject: Subject, diagnostics: &mut Diagnostics) -> Result<T, Reported> {
    let detail = format!(
        "The built-in provider has no ephemeral resource named {:?}.",
        subject.type_name
    );
    Err(diagnostics.report(Diagnostic::error("Unknown resource type").detail(detail)))
}

impl Provider for Builtin {
    fn validate_provider(&self, _: &Value, _: &mut Diagnostics) -> Result<(), Reported> {
        Ok(())
    }

    fn validate_resource(
        &self,
        _: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        diagnostics.append(data::validate(config))
    }

    fn validate_data(
        &self,
        _: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        diagnostics.record(remote_state::validate(config))
    }

    fn validate_ephemeral(
        &self,
        subject: Subject,
        _: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        refuse_ephemeral(subject, diagnostics)
    }

    fn configure(&self, _: &Value, _: &mut Diagnostics) -> Result<(), Reported> {
        Ok(())
    }

    fn upgrade_state(
        &self,
        _: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        diagnostics.record(data::decode(stored))
    }

    fn upgrade_identity(
        &self,
        _: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        diagnostics.record(data::decode_identity(stored))
    }

    fn read(&self, request: ReadRequest, _: &mut Diagnostics) -> Result<Object, Reported> {
        Ok(request.current.clone())
    }

    fn plan(&self, request: PlanRequest, _: &mut Diagnostics) -> Result<Planned, Reported> {
        Ok(data::plan(&request.prior.value, request.proposed))
    }

    fn apply(&self, request: ApplyRequest, _: &mut Diagnostics) -> Result<Applied, Reported> {
        Ok(Applied {
            object: Object::plain(data::apply(&request.planned.value)),
            legacy_type_system: false,
        })
    }

    fn import(
        &self,
        subject: Subject,
        target: ImportTarget,
        _: &mut Diagnostics,
    ) -> Result<Vec<Imported>, Reported> {
        Ok(vec![Imported {
            type_name: subject.type_name.into(),
            object: Object::plain(data::import(target)),
        }])
    }

    fn move_state(
        &self,
        request: MoveRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        diagnostics
            .record(data::move_from(&request))
            .map(Object::plain)
    }

    fn read_data(
        &self,
        request: ReadDataRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let reader = self.remote_states.as_deref();
        let result = remote_state::read(request.config, reader, diagnostics);
        diagnostics.record(result)
    }

    fn open_ephemeral(
        &self,
        subject: Subject,
        _: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Opened, Reported> {
        refuse_ephemeral(subject, diagnostics)
    }

    fn renew_ephemeral(
        &self,
        subject: Subject,
        _: &Bytes,
        diagnostics: &mut Diagnostics,
    ) -> Result<Lease, Reported> {
        refuse_ephemeral(subject, diagnostics)
    }

    fn close_ephemeral(
        &self,
        subject: Subject,
        _: &Bytes,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        refuse_ephemeral(subject, diagnostics)
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        functions::call(name, arguments)
    }

    fn stop(&self) {}
}
