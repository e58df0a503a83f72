//! Each provider call as a request to a plugin process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use planwalk_proto::Client;
use planwalk_proto::messages as wire;

use super::exchange::{Exchange, copy_private};
use super::process::Process;
use super::{codec, functions, schemas};
use crate::provider::{
    Applied, ApplyRequest, FunctionError, ImportTarget, Imported, Lease, MoveRequest, Object,
    Opened, PlanRequest, Planned, Provider, ReadDataRequest, ReadRequest, Stored, Subject,
};
use planwalk_lang::addr::Mode;
use planwalk_lang::config::LANGUAGE_VERSION;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::schema::ProviderSchema;
use planwalk_lang::value::{Type, Value};

pub(in crate::provider) struct Plugin {
    process: Arc<Process>,
    schema: Arc<ProviderSchema>,
    may_defer: AtomicBool,
}

impl Plugin {
    /// Waits until the process is ready for work.
    pub(crate) fn new(
        process: Arc<Process>,
        schema: Arc<ProviderSchema>,
    ) -> Result<Self, Diagnostic> {
        process.protocol()?;
        // Older providers set themselves up in the schema call, so a cached schema does not spare
        // it.
        if !schema.capabilities.schema_call_optional {
            process
                .schema_requested
                .get_or_init(|| schemas::fetch(&process).map(drop))
                .clone()?;
        }
        Ok(Self {
            process,
            schema,
            may_defer: AtomicBool::new(false),
        })
    }

    fn may_defer(&self) -> bool {
        self.may_defer.load(Ordering::Relaxed)
    }

    fn capabilities(&self) -> Option<wire::ClientCapabilities> {
        Some(wire::ClientCapabilities {
            deferral: self.may_defer(),
            write_only_attributes: true,
        })
    }

    fn begin<'a>(
        &'a self,
        mode: Mode,
        subject: Subject<'a>,
        diagnostics: &'a mut Diagnostics,
    ) -> Result<Exchange<'a>, Reported> {
        Exchange::about_resource(&self.process, &self.schema, mode, subject, diagnostics)
    }

    fn validate(
        &self,
        mode: Mode,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let mut exchange = self.begin(mode, subject, diagnostics)?;
        let request = wire::ValidateRequest {
            type_name: exchange.type_name(),
            config: exchange.encode_object(config)?,
            capabilities: self.capabilities(),
        };
        let send = match mode {
            Mode::Managed => Client::validate_resource,
            Mode::Data => Client::validate_data,
            Mode::Ephemeral => Client::validate_ephemeral,
        };
        let response = exchange.send("validate a block", send, request)?;
        exchange.accept_diagnostics(response.diagnostics)
    }
}

impl Provider for Plugin {
    fn validate_provider(
        &self,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let mut exchange = Exchange::about_provider(&self.process, &self.schema, diagnostics);
        let request = wire::ValidateProviderRequest {
            config: exchange.encode_object(config)?,
        };
        let response = exchange.send(
            "validate its configuration",
            Client::validate_provider,
            request,
        )?;
        exchange.accept_diagnostics(response.diagnostics)
    }

    fn validate_resource(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.validate(Mode::Managed, subject, config, diagnostics)
    }

    fn validate_data(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.validate(Mode::Data, subject, config, diagnostics)
    }

    fn validate_ephemeral(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.validate(Mode::Ephemeral, subject, config, diagnostics)
    }

    fn offer_deferral(&self) {
        self.may_defer.store(true, Ordering::Relaxed);
    }

    fn without_deferral(&self) -> Option<Arc<dyn Provider>> {
        Some(Arc::new(Self {
            process: self.process.clone(),
            schema: self.schema.clone(),
            may_defer: AtomicBool::new(false),
        }))
    }

    fn configure(&self, config: &Value, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        self.process.note_configured();
        let mut exchange = Exchange::about_provider(&self.process, &self.schema, diagnostics);
        let request = wire::ConfigureRequest {
            language_version: LANGUAGE_VERSION.to_string(),
            config: exchange.encode_object(config)?,
            capabilities: self.capabilities(),
        };
        let response = exchange.send("take its configuration", Client::configure, request)?;
        exchange.accept_diagnostics(response.diagnostics)
    }

    fn upgrade_state(
        &self,
        subject: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let mut exchange = self.begin(Mode::Managed, subject, diagnostics)?;
        let request = codec::upgrade_request(subject.type_name, stored);
        let response = exchange.send("upgrade a stored object", Client::upgrade_state, request)?;
        exchange.accept_diagnostics(response.diagnostics)?;
        exchange
            .decode_existing(response.state, &[], None)
            .map(|object| object.value)
    }

    fn upgrade_identity(
        &self,
        subject: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let mut exchange = self.begin(Mode::Managed, subject, diagnostics)?;
        let request = codec::upgrade_request(subject.type_name, stored);
        let response = exchange.send(
            "upgrade a stored identity",
            Client::upgrade_identity,
            request,
        )?;
        exchange.accept_diagnostics(response.diagnostics)?;
        Ok(exchange
            .decode_identity(response.identity)?
            .unwrap_or_else(|| Value::null(Type::Dynamic)))
    }

    fn read(
        &self,
        request: ReadRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let mut exchange = self.begin(Mode::Managed, request.subject, diagnostics)?;
        let request = wire::ReadRequest {
            type_name: exchange.type_name(),
            state: exchange.encode_object(&request.current.value)?,
            private: request.current.private.clone(),
            provider_meta: exchange.encode_meta(request.provider_meta)?,
            capabilities: self.capabilities(),
            identity: exchange.encode_identity(request.current.identity.as_ref())?,
        };
        let response = exchange.send("refresh an object", Client::read, request)?;
        exchange.accept_diagnostics(response.diagnostics)?;
        exchange.check_not_deferred(response.deferred, self.may_defer())?;
        exchange.decode_existing(response.state, &response.private, response.identity)
    }

    fn plan(
        &self,
        request: PlanRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Planned, Reported> {
        if request.proposed.is_null() && !self.schema.capabilities.plan_destroy {
            let object = Object {
                value: request.proposed.clone(),
                ..request.prior.clone()
            };
            return Ok(Planned {
                object,
                requires_replace: Vec::new(),
                legacy_type_system: false,
            });
        }
        let mut exchange = self.begin(Mode::Managed, request.subject, diagnostics)?;
        let request = wire::PlanRequest {
            type_name: exchange.type_name(),
            prior: exchange.encode_object(&request.prior.value)?,
            proposed: exchange.encode_object(request.proposed)?,
            config: exchange.encode_object(request.config)?,
            private: request.prior.private.clone(),
            provider_meta: exchange.encode_meta(request.provider_meta)?,
            capabilities: self.capabilities(),
            identity: exchange.encode_identity(request.prior.identity.as_ref())?,
        };
        let response = exchange.send("plan a change", Client::plan, request)?;
        exchange.accept_diagnostics(response.diagnostics)?;
        exchange.check_not_deferred(response.deferred, self.may_defer())?;
        Ok(Planned {
            object: Object {
                value: exchange.decode_object(response.planned)?,
                private: copy_private(&response.private),
                identity: exchange.decode_identity(response.identity)?,
            },
            requires_replace: response
                .requires_replace
                .into_iter()
                .map(codec::path)
                .collect(),
            legacy_type_system: response.legacy_type_system,
        })
    }

    fn apply(
        &self,
        request: ApplyRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Applied, Reported> {
        let mut exchange = self.begin(Mode::Managed, request.subject, diagnostics)?;
        let request = wire::ApplyRequest {
            type_name: exchange.type_name(),
            prior: exchange.encode_object(request.prior)?,
            planned: exchange.encode_object(&request.planned.value)?,
            config: exchange.encode_object(request.config)?,
            private: request.planned.private.clone(),
            provider_meta: exchange.encode_meta(request.provider_meta)?,
            identity: exchange.encode_identity(request.planned.identity.as_ref())?,
        };
        let response = exchange.send("apply a change", Client::apply, request)?;
        // A failed change may still have made or altered an object, which must not be lost.
        let _reported = exchange.accept_diagnostics(response.diagnostics);
        let object = Object {
            value: exchange.decode_object(response.state)?,
            private: copy_private(&response.private),
            // An unreadable identity is an error, but no reason to lose the object.
            identity: exchange.decode_identity(response.identity).unwrap_or(None),
        };
        Ok(Applied {
            object,
            legacy_type_system: response.legacy_type_system,
        })
    }

    fn import(
        &self,
        subject: Subject,
        target: ImportTarget,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Imported>, Reported> {
        let mut exchange = self.begin(Mode::Managed, subject, diagnostics)?;
        let (id, identity) = match target {
            ImportTarget::Id(id) => (id.into(), None),
            ImportTarget::Identity(identity) => {
                (String::new(), exchange.encode_identity(Some(identity))?)
            }
        };
        let request = wire::ImportRequest {
            type_name: exchange.type_name(),
            id,
            capabilities: self.capabilities(),
            identity,
        };
        let response = exchange.send("import an object", Client::import, request)?;
        exchange.accept_diagnostics(response.diagnostics)?;
        exchange.check_not_deferred(response.deferred, self.may_defer())?;
        let decode = |imported: wire::Imported| {
            let mut exchange = self.begin(
                Mode::Managed,
                Subject::of_type(&imported.type_name),
                diagnostics,
            )?;
            let object =
                exchange.decode_existing(imported.state, &imported.private, imported.identity)?;
            Ok(Imported {
                type_name: imported.type_name,
                object,
            })
        };
        response.objects.into_iter().map(decode).collect()
    }

    fn generate_config(
        &self,
        subject: Subject,
        object: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Value>, Reported> {
        if !self.schema.capabilities.generate_config {
            return Ok(None);
        }
        let mut exchange = self.begin(Mode::Managed, subject, diagnostics)?;
        let request = wire::GenerateConfigRequest {
            type_name: exchange.type_name(),
            state: exchange.encode_object(object)?,
        };
        let response = exchange.send("generate configuration", Client::generate_config, request)?;
        exchange.accept_diagnostics(response.diagnostics)?;
        let config = exchange.decode_object(response.config)?;
        Ok(Some(config).filter(|config| !config.is_null() && config.is_wholly_known()))
    }

    fn move_state(
        &self,
        request: MoveRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        if !self.schema.capabilities.move_state {
            return Err(diagnostics.report(
                Diagnostic::error("Provider cannot move objects between types").detail(format!(
                    "Provider {} offers no way to turn a {} into a {}.",
                    self.process.address().short(),
                    request.source_type,
                    request.subject.type_name
                )),
            ));
        }
        let mut exchange = self.begin(Mode::Managed, request.subject, diagnostics)?;
        let request = wire::MoveRequest {
            source_provider: request.source_provider.to_string(),
            source_type: request.source_type.into(),
            source_version: codec::version(request.source_state),
            source_state: Some(codec::stored(request.source_state)),
            target_type: exchange.type_name(),
            source_private: request.source_private.clone(),
            source_identity: request.source_identity.map(codec::stored),
            source_identity_version: request.source_identity.map_or(0, codec::version),
        };
        let response = exchange.send(
            "move an object to another type",
            Client::move_state,
            request,
        )?;
        exchange.accept_diagnostics(response.diagnostics)?;
        exchange.decode_existing(response.state, &response.private, response.identity)
    }

    fn read_data(
        &self,
        request: ReadDataRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let mut exchange = self.begin(Mode::Data, request.subject, diagnostics)?;
        let request = wire::ReadDataRequest {
            type_name: exchange.type_name(),
            config: exchange.encode_object(request.config)?,
            provider_meta: exchange.encode_meta(request.provider_meta)?,
            capabilities: self.capabilities(),
        };
        let response = exchange.send("read a data source", Client::read_data, request)?;
        exchange.accept_diagnostics(response.diagnostics)?;
        exchange.check_not_deferred(response.deferred, self.may_defer())?;
        exchange.decode_object(response.state)
    }

    fn open_ephemeral(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Opened, Reported> {
        let mut exchange = self.begin(Mode::Ephemeral, subject, diagnostics)?;
        let request = wire::OpenRequest {
            type_name: exchange.type_name(),
            config: exchange.encode_object(config)?,
            capabilities: self.capabilities(),
        };
        let response = exchange.send(
            "open an ephemeral resource",
            Client::open_ephemeral,
            request,
        )?;
        exchange.accept_diagnostics(response.diagnostics)?;
        exchange.check_not_deferred(response.deferred, self.may_defer())?;
        let lease = Lease {
            private: response.private,
            renew_at: codec::time(response.renew_at),
        };
        Ok(Opened {
            value: exchange.decode_object(response.result)?,
            lease,
        })
    }

    fn renew_ephemeral(
        &self,
        subject: Subject,
        private: &Bytes,
        diagnostics: &mut Diagnostics,
    ) -> Result<Lease, Reported> {
        let mut exchange = self.begin(Mode::Ephemeral, subject, diagnostics)?;
        let request = wire::LeaseRequest {
            type_name: exchange.type_name(),
            private: private.clone(),
        };
        let response = exchange.send(
            "renew an ephemeral resource",
            Client::renew_ephemeral,
            request,
        )?;
        exchange.accept_diagnostics(response.diagnostics)?;
        Ok(Lease {
            private: response.private,
            renew_at: codec::time(response.renew_at),
        })
    }

    fn close_ephemeral(
        &self,
        subject: Subject,
        private: &Bytes,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let mut exchange = self.begin(Mode::Ephemeral, subject, diagnostics)?;
        let request = wire::LeaseRequest {
            type_name: exchange.type_name(),
            private: private.clone(),
        };
        let response = exchange.send(
            "close an ephemeral resource",
            Client::close_ephemeral,
            request,
        )?;
        exchange.accept_diagnostics(response.diagnostics)
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        functions::call(&self.process, &self.schema, name, arguments)
    }

    fn stop(&self) {
        self.process.stop();
    }
}
