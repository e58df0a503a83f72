//! The provider that needs no installing: `terraform_data`, `terraform_remote_state`, and
//! functions for `.tfvars` syntax.

mod data;
mod functions;
mod remote_state;

use std::sync::{Arc, LazyLock};

use bytes::Bytes;

pub use remote_state::RemoteStateReader;

use super::{
    Applied, ApplyRequest, FunctionError, ImportTarget, Imported, Lease, MoveRequest, Object,
    Opened, PlanRequest, Planned, Provider, ReadDataRequest, ReadRequest, Stored, Subject,
};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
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

/// It has one type of each kind, so no call needs to look at the type's name.
pub(super) struct Builtin {
    remote_states: Option<Arc<dyn RemoteStateReader>>,
}

impl Builtin {
    pub fn new(remote_states: Option<Arc<dyn RemoteStateReader>>) -> Self {
        Self { remote_states }
    }
}

fn refuse_ephemeral<T>(subject: Subject, diags: &mut Diagnostics) -> Option<T> {
    let detail = format!(
        "The built-in provider has no ephemeral resource named {:?}.",
        subject.type_name
    );
    diags.ok(Err(
        Diagnostic::error("Unknown resource type").detail(detail)
    ))
}

impl Provider for Builtin {
    fn validate_provider(&self, _: &Value, _: &mut Diagnostics) {}

    fn validate_resource(&self, _: Subject, config: &Value, diags: &mut Diagnostics) {
        data::validate(config, diags);
    }

    fn validate_data(&self, _: Subject, config: &Value, diags: &mut Diagnostics) {
        diags.ok(remote_state::validate(config));
    }

    fn validate_ephemeral(&self, subject: Subject, _: &Value, diags: &mut Diagnostics) {
        refuse_ephemeral::<()>(subject, diags);
    }

    fn configure(&self, _: &Value, _: &mut Diagnostics) {}

    fn upgrade_state(&self, _: Subject, stored: Stored, diags: &mut Diagnostics) -> Option<Value> {
        diags.ok(data::decode(stored))
    }

    fn upgrade_identity(
        &self,
        _: Subject,
        stored: Stored,
        diags: &mut Diagnostics,
    ) -> Option<Value> {
        diags.ok(data::decode_identity(stored))
    }

    fn read(&self, request: ReadRequest, _: &mut Diagnostics) -> Option<Object> {
        Some(request.current.clone())
    }

    fn plan(&self, request: PlanRequest, _: &mut Diagnostics) -> Option<Planned> {
        Some(data::plan(&request.prior.value, request.proposed))
    }

    fn apply(&self, request: ApplyRequest, _: &mut Diagnostics) -> Option<Applied> {
        Some(Applied {
            object: Object::plain(data::apply(&request.planned.value)),
            legacy_type_system: false,
        })
    }

    fn import(
        &self,
        subject: Subject,
        target: ImportTarget,
        _: &mut Diagnostics,
    ) -> Option<Vec<Imported>> {
        Some(vec![Imported {
            type_name: subject.type_name.into(),
            object: Object::plain(data::import(target)),
        }])
    }

    fn move_state(&self, request: MoveRequest, diags: &mut Diagnostics) -> Option<Object> {
        diags.ok(data::move_from(&request)).map(Object::plain)
    }

    fn read_data(&self, request: ReadDataRequest, diags: &mut Diagnostics) -> Option<Value> {
        diags.ok(remote_state::read(
            request.config,
            self.remote_states.as_deref(),
        ))
    }

    fn open_ephemeral(
        &self,
        subject: Subject,
        _: &Value,
        diags: &mut Diagnostics,
    ) -> Option<Opened> {
        refuse_ephemeral(subject, diags)
    }

    fn renew_ephemeral(
        &self,
        subject: Subject,
        _: &Bytes,
        diags: &mut Diagnostics,
    ) -> Option<Lease> {
        refuse_ephemeral(subject, diags)
    }

    fn close_ephemeral(&self, subject: Subject, _: &Bytes, diags: &mut Diagnostics) {
        refuse_ephemeral::<()>(subject, diags);
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        functions::call(name, arguments)
    }

    fn stop(&self) {}
}
