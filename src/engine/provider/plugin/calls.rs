//! Each provider call as a request to a plugin process.

use std::sync::Arc;

use bytes::Bytes;
use planwalk_proto::messages as wire;
use planwalk_proto::{Client, Reply};

use super::process::Process;
use super::{codec, schemas};
use crate::provider::{
    Applied, ApplyRequest, FunctionError, ImportTarget, Imported, Lease, MoveRequest, Object,
    Opened, PlanRequest, Planned, Provider, ReadDataRequest, ReadRequest, Stored, Subject,
};
use planwalk_lang::addr::Mode;
use planwalk_lang::config::LANGUAGE_VERSION;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::schema::{ProviderSchema, ResourceSchema};
use planwalk_lang::value::{Type, Value};

const CAPABILITIES: Option<wire::ClientCapabilities> = Some(wire::ClientCapabilities {
    deferral: false,
    write_only_attributes: true,
});

pub(in crate::provider) struct Plugin {
    process: Arc<Process>,
    schema: Arc<ProviderSchema>,
}

/// One call about one type. A step that fails says why in `diags`, and gives `None`.
struct Call<'a> {
    plugin: &'a Plugin,
    subject: Subject<'a>,
    schema: &'a ResourceSchema,
    diags: &'a mut Diagnostics,
}

impl Plugin {
    /// Waits until the process is ready for work.
    pub fn new(process: Arc<Process>, schema: Arc<ProviderSchema>) -> Result<Self, Diagnostic> {
        process.protocol()?;
        if !schema.capabilities.schema_call_optional {
            process
                .introduced
                .get_or_init(|| schemas::fetch(&process).map(drop))
                .clone()?;
        }
        Ok(Self { process, schema })
    }

    fn begin<'a>(
        &'a self,
        mode: Mode,
        subject: Subject<'a>,
        diags: &'a mut Diagnostics,
    ) -> Option<Call<'a>> {
        let schema = diags.ok(self.schema_of(mode, subject.type_name))?;
        Some(Call {
            plugin: self,
            subject,
            schema,
            diags,
        })
    }

    fn begin_for_provider<'a>(&'a self, diags: &'a mut Diagnostics) -> Call<'a> {
        Call {
            plugin: self,
            subject: Subject::of_type(""),
            schema: &self.schema.config,
            diags,
        }
    }

    fn schema_of(&self, mode: Mode, type_name: &str) -> Result<&ResourceSchema, Diagnostic> {
        self.schema
            .resource(mode, type_name)?
            .map(|schema| &**schema)
            .ok_or_else(|| {
                Diagnostic::error("Unknown resource type").detail(format!(
                    "Provider {} has no type named {type_name:?}.",
                    self.process.address().short()
                ))
            })
    }

    fn validate(
        &self,
        mode: Mode,
        subject: Subject,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let mut call = self.begin(mode, subject, diags)?;
        let request = wire::ValidateRequest {
            type_name: call.type_name(),
            config: call.value(config)?,
            capabilities: CAPABILITIES,
        };
        let send = match mode {
            Mode::Managed => Client::validate_resource,
            Mode::Data => Client::validate_data,
            Mode::Ephemeral => Client::validate_ephemeral,
        };
        let response = call.send("validate a block", send, request)?;
        call.judge(response.diagnostics, None)
    }

    fn unreadable(&self, problem: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error("Provider gave an invalid answer")
            .detail(format!(
                "The answer of provider {} cannot be used: {problem}.",
                self.process.address().short()
            ))
            .help("This is a fault in the provider. Report it to its maintainers.")
    }
}

impl Call<'_> {
    fn type_name(&self) -> String {
        self.subject.type_name.into()
    }

    /// The inner option is for the field that it goes into.
    fn value(&mut self, value: &Value) -> Option<Option<wire::Encoded>> {
        self.diags
            .ok(codec::encode(value, self.schema.block.implied_type()))
            .map(Some)
    }

    fn identity(&mut self, identity: Option<&Value>) -> Option<Option<wire::Identity>> {
        let Some((identity, schema)) = identity.zip(self.schema.identity.as_ref()) else {
            return Some(None);
        };
        let data = self
            .diags
            .ok(codec::encode(identity, schema.block.implied_type()))?;
        Some(Some(wire::Identity { data: Some(data) }))
    }

    /// A provider that has a schema for it expects a value, even a null one.
    fn meta(&mut self, meta: Option<&Value>) -> Option<Option<wire::Encoded>> {
        let Some(schema) = &self.plugin.schema.provider_meta else {
            return Some(None);
        };
        self.diags
            .ok(codec::encode(
                meta.unwrap_or(&schema.null_value()),
                schema.implied_type(),
            ))
            .map(Some)
    }

    fn send<Q, R>(
        &mut self,
        doing: &'static str,
        method: fn(&Client, Q) -> Reply<R>,
        request: Q,
    ) -> Option<R> {
        self.diags.ok(self
            .plugin
            .process
            .call(doing, self.subject.address, |client| {
                method(client, request)
            }))
    }

    /// Passes the provider's diagnostics on, and gives `None` if one is an error.
    fn judge(
        &mut self,
        diagnostics: Vec<wire::Diagnostic>,
        deferred: Option<wire::Deferred>,
    ) -> Option<()> {
        let errors = self.diags.error_count();
        self.diags
            .extend(diagnostics.into_iter().map(codec::diagnostic));
        if deferred.is_some() {
            self.diags.push(
                self.plugin
                    .unreadable("it puts the work off, which it was not allowed to do"),
            );
        }
        (self.diags.error_count() == errors).then_some(())
    }

    fn decode(&mut self, encoded: Option<wire::Encoded>, ty: &Type) -> Option<Value> {
        self.diags
            .ok(codec::decode(encoded, ty).map_err(|error| self.plugin.unreadable(error)))
    }

    fn read_value(&mut self, encoded: Option<wire::Encoded>) -> Option<Value> {
        self.decode(encoded, self.schema.block.implied_type())
    }

    fn read_identity(&mut self, identity: Option<wire::Identity>) -> Option<Option<Value>> {
        let Some((identity, schema)) = identity.zip(self.schema.identity.as_ref()) else {
            return Some(None);
        };
        let value = self.decode(identity.data, schema.block.implied_type())?;
        Some((!value.is_null()).then_some(value))
    }

    /// An object that exists, as opposed to one that is planned.
    fn read_existing(
        &mut self,
        state: Option<wire::Encoded>,
        private: &[u8],
        identity: Option<wire::Identity>,
    ) -> Option<Object> {
        let value = self.read_value(state)?;
        Some(Object {
            value: self.schema.block.normalize(&value),
            private: own(private),
            identity: self.read_identity(identity)?,
        })
    }
}

/// A slice of the answer would keep its whole buffer alive for as long as the state.
fn own(private: &[u8]) -> Bytes {
    Bytes::copy_from_slice(private)
}

impl Provider for Plugin {
    fn validate_provider(&self, config: &Value, diags: &mut Diagnostics) {
        let mut call = self.begin_for_provider(diags);
        let request = call
            .value(config)
            .map(|config| wire::ValidateProviderRequest { config });
        if let Some(response) = request.and_then(|request| {
            call.send(
                "validate its configuration",
                Client::validate_provider,
                request,
            )
        }) {
            call.judge(response.diagnostics, None);
        }
    }

    fn validate_resource(&self, subject: Subject, config: &Value, diags: &mut Diagnostics) {
        self.validate(Mode::Managed, subject, config, diags);
    }

    fn validate_data(&self, subject: Subject, config: &Value, diags: &mut Diagnostics) {
        self.validate(Mode::Data, subject, config, diags);
    }

    fn validate_ephemeral(&self, subject: Subject, config: &Value, diags: &mut Diagnostics) {
        self.validate(Mode::Ephemeral, subject, config, diags);
    }

    fn configure(&self, config: &Value, diags: &mut Diagnostics) {
        self.process.note_configured();
        let mut call = self.begin_for_provider(diags);
        let language_version = LANGUAGE_VERSION.to_string();
        let request = call.value(config).map(|config| wire::ConfigureRequest {
            language_version,
            config,
            capabilities: CAPABILITIES,
        });
        if let Some(response) = request
            .and_then(|request| call.send("take its configuration", Client::configure, request))
        {
            call.judge(response.diagnostics, None);
        }
    }

    fn upgrade_state(
        &self,
        subject: Subject,
        stored: Stored,
        diags: &mut Diagnostics,
    ) -> Option<Value> {
        let mut call = self.begin(Mode::Managed, subject, diags)?;
        let request = wire::UpgradeRequest {
            type_name: call.type_name(),
            version: codec::version(stored),
            stored: Some(codec::stored(stored)),
        };
        let response = call.send("upgrade a stored object", Client::upgrade_state, request)?;
        call.judge(response.diagnostics, None)?;
        call.read_existing(response.state, &[], None)
            .map(|object| object.value)
    }

    fn upgrade_identity(
        &self,
        subject: Subject,
        stored: Stored,
        diags: &mut Diagnostics,
    ) -> Option<Value> {
        let mut call = self.begin(Mode::Managed, subject, diags)?;
        let request = wire::UpgradeRequest {
            type_name: call.type_name(),
            version: codec::version(stored),
            stored: Some(codec::stored(stored)),
        };
        let response = call.send(
            "upgrade a stored identity",
            Client::upgrade_identity,
            request,
        )?;
        call.judge(response.diagnostics, None)?;
        Some(
            call.read_identity(response.identity)?
                .unwrap_or_else(|| Value::null(Type::Dynamic)),
        )
    }

    fn read(&self, request: ReadRequest, diags: &mut Diagnostics) -> Option<Object> {
        let mut call = self.begin(Mode::Managed, request.subject, diags)?;
        let request = wire::ReadRequest {
            type_name: call.type_name(),
            state: call.value(&request.current.value)?,
            private: request.current.private.clone(),
            provider_meta: call.meta(request.provider_meta)?,
            capabilities: CAPABILITIES,
            identity: call.identity(request.current.identity.as_ref())?,
        };
        let response = call.send("refresh an object", Client::read, request)?;
        call.judge(response.diagnostics, response.deferred)?;
        call.read_existing(response.state, &response.private, response.identity)
    }

    fn plan(&self, request: PlanRequest, diags: &mut Diagnostics) -> Option<Planned> {
        if request.proposed.is_null() && !self.schema.capabilities.plan_destroy {
            let object = Object {
                value: request.proposed.clone(),
                ..request.prior.clone()
            };
            return Some(Planned {
                object,
                requires_replace: Vec::new(),
                legacy_type_system: false,
            });
        }
        let mut call = self.begin(Mode::Managed, request.subject, diags)?;
        let request = wire::PlanRequest {
            type_name: call.type_name(),
            prior: call.value(&request.prior.value)?,
            proposed: call.value(request.proposed)?,
            config: call.value(request.config)?,
            private: request.prior.private.clone(),
            provider_meta: call.meta(request.provider_meta)?,
            capabilities: CAPABILITIES,
            identity: call.identity(request.prior.identity.as_ref())?,
        };
        let response = call.send("plan a change", Client::plan, request)?;
        call.judge(response.diagnostics, response.deferred)?;
        Some(Planned {
            object: Object {
                value: call.read_value(response.planned)?,
                private: own(&response.private),
                identity: call.read_identity(response.identity)?,
            },
            requires_replace: response
                .requires_replace
                .into_iter()
                .map(codec::path)
                .collect(),
            legacy_type_system: response.legacy_type_system,
        })
    }

    fn apply(&self, request: ApplyRequest, diags: &mut Diagnostics) -> Option<Applied> {
        let mut call = self.begin(Mode::Managed, request.subject, diags)?;
        let request = wire::ApplyRequest {
            type_name: call.type_name(),
            prior: call.value(request.prior)?,
            planned: call.value(&request.planned.value)?,
            config: call.value(request.config)?,
            private: request.planned.private.clone(),
            provider_meta: call.meta(request.provider_meta)?,
            identity: call.identity(request.planned.identity.as_ref())?,
        };
        let response = call.send("apply a change", Client::apply, request)?;
        call.judge(response.diagnostics, None);
        let object = Object {
            value: call.read_value(response.state)?,
            private: own(&response.private),
            // An unreadable identity is an error, but no reason to lose the object.
            identity: call.read_identity(response.identity).flatten(),
        };
        Some(Applied {
            object,
            legacy_type_system: response.legacy_type_system,
        })
    }

    fn import(
        &self,
        subject: Subject,
        target: ImportTarget,
        diags: &mut Diagnostics,
    ) -> Option<Vec<Imported>> {
        let mut call = self.begin(Mode::Managed, subject, diags)?;
        let (id, identity) = match target {
            ImportTarget::Id(id) => (id.into(), None),
            ImportTarget::Identity(identity) => (String::new(), call.identity(Some(identity))?),
        };
        let request = wire::ImportRequest {
            type_name: call.type_name(),
            id,
            capabilities: CAPABILITIES,
            identity,
        };
        let response = call.send("import an object", Client::import, request)?;
        call.judge(response.diagnostics, response.deferred)?;
        let imported = |found: wire::Imported| {
            let mut call = self.begin(Mode::Managed, Subject::of_type(&found.type_name), diags)?;
            let object = call.read_existing(found.state, &found.private, found.identity)?;
            Some(Imported {
                type_name: found.type_name,
                object,
            })
        };
        response.objects.into_iter().map(imported).collect()
    }

    fn move_state(&self, request: MoveRequest, diags: &mut Diagnostics) -> Option<Object> {
        if !self.schema.capabilities.move_state {
            diags.push(
                Diagnostic::error("Provider cannot move objects between types").detail(format!(
                    "Provider {} offers no way to turn a {} into a {}.",
                    self.process.address().short(),
                    request.source_type,
                    request.subject.type_name
                )),
            );
            return None;
        }
        let mut call = self.begin(Mode::Managed, request.subject, diags)?;
        let request = wire::MoveRequest {
            source_provider: request.source_provider.to_string(),
            source_type: request.source_type.into(),
            source_version: codec::version(request.source_state),
            source_state: Some(codec::stored(request.source_state)),
            target_type: call.type_name(),
            source_private: request.source_private.clone(),
            source_identity: request.source_identity.map(codec::stored),
            source_identity_version: request.source_identity.map_or(0, codec::version),
        };
        let response = call.send(
            "move an object to another type",
            Client::move_state,
            request,
        )?;
        call.judge(response.diagnostics, None)?;
        call.read_existing(response.state, &response.private, response.identity)
    }

    fn read_data(&self, request: ReadDataRequest, diags: &mut Diagnostics) -> Option<Value> {
        let mut call = self.begin(Mode::Data, request.subject, diags)?;
        let request = wire::ReadDataRequest {
            type_name: call.type_name(),
            config: call.value(request.config)?,
            provider_meta: call.meta(request.provider_meta)?,
            capabilities: CAPABILITIES,
        };
        let response = call.send("read a data source", Client::read_data, request)?;
        call.judge(response.diagnostics, response.deferred)?;
        call.read_value(response.state)
    }

    fn open_ephemeral(
        &self,
        subject: Subject,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Option<Opened> {
        let mut call = self.begin(Mode::Ephemeral, subject, diags)?;
        let request = wire::OpenRequest {
            type_name: call.type_name(),
            config: call.value(config)?,
            capabilities: CAPABILITIES,
        };
        let response = call.send(
            "open an ephemeral resource",
            Client::open_ephemeral,
            request,
        )?;
        call.judge(response.diagnostics, response.deferred)?;
        let lease = Lease {
            private: response.private,
            renew_at: codec::time(response.renew_at),
        };
        Some(Opened {
            value: call.read_value(response.result)?,
            lease,
        })
    }

    fn renew_ephemeral(
        &self,
        subject: Subject,
        private: &Bytes,
        diags: &mut Diagnostics,
    ) -> Option<Lease> {
        let mut call = self.begin(Mode::Ephemeral, subject, diags)?;
        let request = wire::LeaseRequest {
            type_name: call.type_name(),
            private: private.clone(),
        };
        let response = call.send(
            "renew an ephemeral resource",
            Client::renew_ephemeral,
            request,
        )?;
        call.judge(response.diagnostics, None)?;
        Some(Lease {
            private: response.private,
            renew_at: codec::time(response.renew_at),
        })
    }

    fn close_ephemeral(&self, subject: Subject, private: &Bytes, diags: &mut Diagnostics) {
        let Some(mut call) = self.begin(Mode::Ephemeral, subject, diags) else {
            return;
        };
        let request = wire::LeaseRequest {
            type_name: call.type_name(),
            private: private.clone(),
        };
        if let Some(response) = call.send(
            "close an ephemeral resource",
            Client::close_ephemeral,
            request,
        ) {
            call.judge(response.diagnostics, None);
        }
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        let refusal = |message: &str, argument| FunctionError {
            message: message.into(),
            argument,
        };
        let signature = self
            .schema
            .functions
            .get(name)
            .ok_or_else(|| refusal("the provider has no such function", None))?;
        let encode = |(position, argument)| {
            let parameter = signature
                .parameter(position)
                .ok_or_else(|| refusal("too many arguments", Some(position)))?;
            Ok(codec::encode(argument, &parameter.ty)?)
        };
        let encoded = arguments
            .iter()
            .enumerate()
            .map(encode)
            .collect::<Result<_, FunctionError>>()?;
        let request = wire::CallRequest {
            name: name.into(),
            arguments: encoded,
        };
        let response = self.process.call("run a function", None, |client| {
            client.call_function(request)
        })?;
        if let Some(error) = response.error {
            let argument = error
                .argument
                .and_then(|position| usize::try_from(position).ok());
            return Err(refusal(
                error.text.trim_end_matches('.'),
                argument.filter(|position| *position < arguments.len()),
            ));
        }
        Ok(codec::decode(response.result, &signature.return_type)
            .map_err(|error| self.unreadable(error))?)
    }

    fn stop(&self) {
        self.process.stop();
    }
}
