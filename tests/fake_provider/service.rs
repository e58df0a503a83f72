//! The calls, and the order in which they may come.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use planwalk_proto::messages::*;
use planwalk_proto::{Handler, Protocol, Reply, Timestamp};
use serde_json::{Value, json};

use crate::cloud::{Cloud, Faults};
use crate::schema;
use crate::wire::{UNKNOWN, error, holds_unknown, pack, unpack};

pub(crate) type Answer<T> = Result<T, Diagnostic>;

pub(crate) struct Fake {
    pub protocol: Protocol,
    pub cloud: Cloud,
    pub config: OnceLock<Value>,
    schema_given: AtomicBool,
}

pub(crate) fn text(value: &Value) -> &str {
    match value.as_str() {
        Some(UNKNOWN) => "?",
        other => other.unwrap_or(""),
    }
}

fn renewal() -> Option<Timestamp> {
    Some((SystemTime::now() + Duration::from_millis(200)).into())
}

impl Fake {
    pub(crate) fn new(protocol: Protocol, cloud: Cloud) -> Self {
        Self {
            protocol,
            cloud,
            config: OnceLock::new(),
            schema_given: AtomicBool::new(protocol == Protocol::V6),
        }
    }

    pub(crate) fn value(&self, encoded: &Option<Encoded>) -> Answer<Value> {
        self.cloud.require(
            self.schema_given.load(Ordering::SeqCst),
            "a call came before the schema call",
        )?;
        unpack(encoded).ok_or_else(|| self.cloud.violation("a value is missing or malformed"))
    }

    pub(crate) fn raw(&self, stored: &Option<Stored>) -> Answer<Value> {
        // Of the flat form, only the plain strings are read.
        if let Some(stored) = stored.as_ref().filter(|stored| stored.json.is_empty())
            && !stored.flatmap.is_empty()
        {
            return Ok(serde_json::json!(stored.flatmap));
        }
        let parsed = stored
            .as_ref()
            .and_then(|stored| serde_json::from_slice(&stored.json).ok());
        parsed.ok_or_else(|| self.cloud.violation("stored JSON is missing or malformed"))
    }

    pub(crate) fn begin_configured(&self, call: &str, name: &str) -> Answer<Faults> {
        self.cloud.require(
            self.config.get().is_some(),
            &format!("{call} came before configure"),
        )?;
        self.cloud.begin(call, name)
    }

    /// The part of an answer that puts the work off, if the faults ask for that.
    pub(crate) fn deferral(
        &self,
        faults: &Faults,
        client: Option<ClientCapabilities>,
    ) -> Answer<Option<Deferred>> {
        let exists = |name| (self.cloud.ids().iter()).any(|id| self.cloud.get(id)["name"] == name);
        if !faults.has("defer") && faults.value("defer-until").is_none_or(exists) {
            return Ok(None);
        }
        if !client.is_some_and(|client| client.deferral) {
            return Err(error("a prerequisite is absent"));
        }
        Ok(Some(Deferred { reason: 3 }))
    }

    fn give_schema(&self, _: Empty) -> Answer<SchemaResponse> {
        self.cloud.begin("schema", "provider")?;
        self.schema_given.store(true, Ordering::SeqCst);
        Ok(schema::provider(self.protocol))
    }

    fn give_identities(&self, _: Empty) -> Answer<IdentitySchemasResponse> {
        Ok(schema::identities())
    }

    fn check_provider(&self, request: ValidateProviderRequest) -> Answer<ValidateProviderResponse> {
        self.value(&request.config).map(|_| Default::default())
    }

    fn check_named(&self, request: ValidateRequest) -> Answer<DiagnosticsResponse> {
        let faults = self
            .cloud
            .begin("validate", text(&self.value(&request.config)?["name"]))?;
        Ok(DiagnosticsResponse {
            diagnostics: faults.diagnostics(),
        })
    }

    fn take_config(&self, request: ConfigureRequest) -> Answer<DiagnosticsResponse> {
        let config = self.value(&request.config)?;
        self.cloud.require(
            request.language_version.starts_with("1."),
            "no language version was given",
        )?;
        let faults = self.cloud.begin("configure", text(&config["region"]))?;
        let is_first = self.config.set(config).is_ok();
        let is_shared = std::env::var_os("FAKE_SHARED").is_some();
        self.cloud
            .require(is_first || is_shared, "configured twice")?;
        Ok(DiagnosticsResponse {
            diagnostics: faults.diagnostics(),
        })
    }

    fn keep_identity(&self, request: UpgradeRequest) -> Answer<UpgradeIdentityResponse> {
        let data = pack(&self.raw(&request.stored)?);
        Ok(UpgradeIdentityResponse {
            identity: Some(Identity { data }),
            diagnostics: Vec::new(),
        })
    }

    fn known_config(&self, encoded: &Option<Encoded>) -> Answer<Value> {
        let config = self.value(encoded)?;
        self.cloud
            .require(!holds_unknown(&config), "a read had an unknown argument")?;
        Ok(config)
    }

    fn look_up(&self, request: ReadDataRequest) -> Answer<ReadDataResponse> {
        let mut found = self.known_config(&request.config)?;
        let faults = self.begin_configured("lookup", text(&found["name"]))?;
        let mut ids = self.cloud.ids();
        ids.retain(|id| self.cloud.get(id)["name"] == found["name"]);
        found["ids"] = if faults.has("unknown") {
            UNKNOWN.into()
        } else {
            ids.into()
        };
        let state = pack(if faults.has("null") {
            &Value::Null
        } else {
            &found
        });
        Ok(ReadDataResponse {
            state,
            diagnostics: faults.diagnostics(),
            deferred: self.deferral(&faults, request.capabilities)?,
        })
    }

    /// Leaves out the zone, which only the provider knows to be a default.
    fn suggest_config(&self, request: GenerateConfigRequest) -> Answer<GenerateConfigResponse> {
        self.cloud.require(
            self.protocol == Protocol::V6,
            "configuration was asked for but not offered",
        )?;
        let mut config = self.known_config(&request.state)?;
        let faults = self.begin_configured("generate", text(&config["name"]))?;
        config["zone"] = Value::Null;
        Ok(GenerateConfigResponse {
            config: pack(&config),
            diagnostics: faults.diagnostics(),
        })
    }

    fn open(&self, request: OpenRequest) -> Answer<OpenResponse> {
        let mut token = self.known_config(&request.config)?;
        let name = text(&token["name"]).to_owned();
        let faults = self.begin_configured("open", &name)?;
        token["value"] = format!("token-{name}").into();
        Ok(OpenResponse {
            renew_at: renewal().filter(|_| token["renew"] == true),
            result: pack(&token),
            private: name.into(),
            diagnostics: faults.diagnostics(),
            deferred: self.deferral(&faults, request.capabilities)?,
        })
    }

    fn lease(&self, call: &str, request: &LeaseRequest) -> Answer<Vec<Diagnostic>> {
        self.cloud.require(
            !request.private.is_empty(),
            "an ephemeral resource's private data was not kept",
        )?;
        Ok(self
            .begin_configured(call, &String::from_utf8_lossy(&request.private))?
            .diagnostics())
    }

    fn renew(&self, request: LeaseRequest) -> Answer<RenewResponse> {
        Ok(RenewResponse {
            diagnostics: self.lease("renew", &request)?,
            renew_at: renewal(),
            private: request.private,
        })
    }

    fn close(&self, request: LeaseRequest) -> Answer<DiagnosticsResponse> {
        Ok(DiagnosticsResponse {
            diagnostics: self.lease("close", &request)?,
        })
    }

    fn shout(&self, request: CallRequest) -> Answer<CallResponse> {
        let argument = self.known_config(&request.arguments.first().cloned())?;
        let faults = self.cloud.begin("call", &request.name)?;
        let refusal = CallError {
            text: "there is nothing to shout".into(),
            argument: Some(0),
        };
        let result = if faults.has("lie") {
            json!("a lie")
        } else {
            text(&argument).to_uppercase().into()
        };
        Ok(CallResponse {
            result: pack(&result),
            error: (argument == "").then_some(refusal),
        })
    }

    /// Faults block, so each call gets a thread.
    fn spawn<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Reply<T> {
        Box::pin(async move {
            Ok(tokio::task::spawn_blocking(move || work(&self))
                .await
                .unwrap())
        })
    }
}

/// Answers each call with a method, and puts that method's error among the diagnostics.
macro_rules! forward {
    ($($call:ident = $method:ident($request:ty) -> $response:ty;)*) => {$(
        fn $call(self: Arc<Self>, request: $request) -> Reply<$response> {
            self.spawn(move |fake| {
                fake.$method(request).unwrap_or_else(|error| {
                    let mut response = <$response>::default();
                    response.diagnostics.push(error);
                    response
                })
            })
        }
    )*};
}

impl Handler for Fake {
    forward! {
        schema = give_schema(Empty) -> SchemaResponse;
        identity_schemas = give_identities(Empty) -> IdentitySchemasResponse;
        validate_provider = check_provider(ValidateProviderRequest) -> ValidateProviderResponse;
        validate_resource = validate_object(ValidateRequest) -> DiagnosticsResponse;
        validate_data = check_named(ValidateRequest) -> DiagnosticsResponse;
        validate_ephemeral = check_named(ValidateRequest) -> DiagnosticsResponse;
        configure = take_config(ConfigureRequest) -> DiagnosticsResponse;
        upgrade_state = upgrade_object(UpgradeRequest) -> UpgradeStateResponse;
        upgrade_identity = keep_identity(UpgradeRequest) -> UpgradeIdentityResponse;
        read = read_object(ReadRequest) -> ReadResponse;
        plan = plan_object(PlanRequest) -> PlanResponse;
        apply = apply_object(ApplyRequest) -> ApplyResponse;
        import = import_object(ImportRequest) -> ImportResponse;
        move_state = move_object(MoveRequest) -> MoveResponse;
        generate_config = suggest_config(GenerateConfigRequest) -> GenerateConfigResponse;
        read_data = look_up(ReadDataRequest) -> ReadDataResponse;
        open_ephemeral = open(OpenRequest) -> OpenResponse;
        renew_ephemeral = renew(LeaseRequest) -> RenewResponse;
        close_ephemeral = close(LeaseRequest) -> DiagnosticsResponse;
    }

    fn call_function(self: Arc<Self>, request: CallRequest) -> Reply<CallResponse> {
        self.spawn(move |fake| {
            fake.shout(request).unwrap_or_else(|error| CallResponse {
                result: None,
                error: Some(CallError {
                    text: error.summary,
                    argument: None,
                }),
            })
        })
    }

    fn stop(self: Arc<Self>, _: Empty) -> Reply<StopResponse> {
        self.spawn(|fake| {
            fake.cloud.append("calls", "stop provider");
            fake.cloud.stopped.store(true, Ordering::SeqCst);
            StopResponse::default()
        })
    }
}
