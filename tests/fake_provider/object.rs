//! The life of a `fake_object`.

use bytes::Bytes;
use planwalk_proto::Protocol;
use planwalk_proto::messages::*;
use serde_json::{Value, json};

use crate::cloud::Faults;
use crate::schema;
use crate::service::{Answer, Fake, text};
use crate::wire::{UNKNOWN, error, holds_unknown, pack, path, unpack};

const PLANNED: &str = "planned";

fn private(id: &str) -> Bytes {
    format!("private-{id}").into()
}

fn identity(object: &Value) -> Option<Identity> {
    let id = object["id"].as_str().filter(|id| *id != UNKNOWN)?;
    Some(Identity {
        data: pack(&json!({ "id": id })),
    })
}

/// Encodes an answer, spoiling it as the faults ask.
fn answer(mut object: Value, faults: &Faults) -> Option<Encoded> {
    for (fault, name, value) in [
        ("lie", "value", "a lie"),
        ("unknown", "output", UNKNOWN),
        ("leak", "token_wo", "leaked"),
    ] {
        if faults.has(fault) && !object.is_null() {
            object[name] = value.into();
        }
    }
    if faults.has("garbage") {
        return pack(&json!([1, 2]));
    }
    pack(if faults.has("null") {
        &Value::Null
    } else {
        &object
    })
}

fn rules(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object["rule"]
        .as_array_mut()
        .into_iter()
        .flatten()
        .filter(|rule| rule.is_object())
}

fn default(field: &mut Value, value: &str) {
    if field.is_null() {
        *field = value.into();
    }
}

impl Fake {
    /// Every attribute of the schema, taken from `known` where it has one.
    fn complete(&self, known: &Value) -> Value {
        if known.is_null() {
            return Value::Null;
        }
        let mut object = json!({ "rule": known.get("rule").unwrap_or(&json!([])) });
        let settings = (self.protocol == Protocol::V6).then_some("settings");
        for name in schema::object_rows()
            .iter()
            .map(|row| row.0)
            .chain(settings)
        {
            object[name] = known[name].clone();
        }
        object
    }

    fn object(&self, encoded: &Option<Encoded>) -> Answer<Value> {
        let object = self.value(encoded)?;
        self.cloud.require(
            object == self.complete(&object),
            "an object does not fit the schema",
        )?;
        Ok(object)
    }

    fn stored(&self, encoded: &Option<Encoded>) -> Answer<Value> {
        let object = self.object(encoded)?;
        self.cloud
            .require(!holds_unknown(&object), "a stored object holds an unknown")?;
        self.cloud.require(
            object["token_wo"].is_null(),
            "a write-only value was stored",
        )?;
        Ok(object)
    }

    fn check_kept(
        &self,
        object: &Value,
        private_data: &Bytes,
        given: &Option<Identity>,
    ) -> Answer<()> {
        let id = text(&object["id"]);
        if !self.cloud.issued(id) {
            return Ok(());
        }
        self.cloud
            .require(*private_data == private(id), "private data was not kept")?;
        let given = given.as_ref().and_then(|identity| unpack(&identity.data));
        self.cloud.require(
            given == Some(json!({ "id": id })),
            "the identity was not kept",
        )
    }

    pub(crate) fn validate_object(&self, request: ValidateRequest) -> Answer<DiagnosticsResponse> {
        let config = self.object(&request.config)?;
        let allowed = request
            .capabilities
            .is_some_and(|client| client.write_only_attributes);
        self.cloud
            .require(allowed, "write-only attributes were not offered")?;
        self.cloud
            .require(!config["name"].is_null(), "a required attribute is null")?;
        self.cloud
            .require(config["id"].is_null(), "a computed attribute is configured")?;
        let faults = self.cloud.begin("validate", text(&config["name"]))?;
        Ok(DiagnosticsResponse {
            diagnostics: faults.diagnostics(),
        })
    }

    /// Version 0 called `value` by the name `val`.
    pub(crate) fn upgrade_object(&self, request: UpgradeRequest) -> Answer<UpgradeStateResponse> {
        let mut object = self.raw(&request.stored)?;
        self.cloud
            .require(request.version <= 1, "a state of a later schema was sent")?;
        let faults = self.cloud.begin("upgrade", text(&object["name"]))?;
        if request.version == 0 {
            object["value"] = object["val"].take();
        }
        Ok(UpgradeStateResponse {
            state: answer(self.complete(&object), &faults),
            diagnostics: faults.diagnostics(),
        })
    }

    pub(crate) fn read_object(&self, request: ReadRequest) -> Answer<ReadResponse> {
        let stored = self.stored(&request.state)?;
        self.cloud
            .require(!stored.is_null(), "a null object was refreshed")?;
        self.check_kept(&stored, &request.private, &request.identity)?;
        let faults = self.begin_configured("read", text(&stored["name"]))?;
        let object = self.complete(&self.cloud.get(text(&stored["id"])));
        Ok(ReadResponse {
            identity: identity(&object),
            state: answer(object, &faults),
            private: request.private,
            diagnostics: faults.diagnostics(),
            deferred: self.deferral(&faults, request.capabilities)?,
        })
    }

    pub(crate) fn plan_object(&self, request: PlanRequest) -> Answer<PlanResponse> {
        let (prior, config) = (self.stored(&request.prior)?, self.object(&request.config)?);
        let mut planned = self.object(&request.proposed)?;
        self.check_kept(&prior, &request.private, &request.identity)?;
        self.value(&request.provider_meta)?;
        if planned.is_null() {
            self.cloud.require(
                self.protocol == Protocol::V6,
                "a delete was planned unasked",
            )?;
            let faults = self.begin_configured("plan", text(&prior["name"]))?;
            let diagnostics = faults.diagnostics();
            return Ok(PlanResponse {
                planned: pack(&planned),
                private: request.private,
                diagnostics,
                ..Default::default()
            });
        }
        self.cloud.require(
            planned["id"] == prior["id"],
            "the proposal lost the computed id",
        )?;
        self.cloud.require(
            planned["value"] == config["value"],
            "the proposal lost a configured value",
        )?;
        let faults = self.begin_configured("plan", text(&config["name"]))?;

        planned["token_wo"] = Value::Null;
        default(&mut planned["id"], UNKNOWN);
        default(&mut planned["zone"], "a");
        rules(&mut planned).for_each(|rule| default(&mut rule["id"], UNKNOWN));
        if let Some(tier) = planned.pointer_mut("/settings/tier") {
            default(tier, "basic");
        }
        if prior.is_null() || prior["value"] != planned["value"] {
            planned["output"] = UNKNOWN.into();
        }
        let waits_for_arguments = faults.has("defer-unknown")
            && holds_unknown(&config)
            && request.capabilities.is_some_and(|client| client.deferral);
        Ok(PlanResponse {
            identity: identity(&planned),
            planned: answer(planned, &faults),
            // Like many real providers, it names these whether they changed or not.
            requires_replace: vec![path("name"), path("trigger")],
            private: PLANNED.into(),
            diagnostics: faults.diagnostics(),
            legacy_type_system: faults.has("legacy"),
            deferred: if waits_for_arguments {
                Some(Deferred { reason: 1 })
            } else {
                self.deferral(&faults, request.capabilities)?
            },
        })
    }

    pub(crate) fn apply_object(&self, request: ApplyRequest) -> Answer<ApplyResponse> {
        let (prior, config) = (self.stored(&request.prior)?, self.object(&request.config)?);
        let mut object = self.object(&request.planned)?;
        self.cloud.require(
            !holds_unknown(&config),
            "an unknown was left in the configuration",
        )?;
        self.cloud.require(
            config.is_null() == object.is_null(),
            "only a delete has no configuration",
        )?;
        if object.is_null() {
            self.cloud
                .require(!prior.is_null(), "a null object was deleted")?;
            let faults = self.begin_configured("delete", text(&prior["name"]))?;
            self.cloud.set(text(&prior["id"]), &object);
            return Ok(ApplyResponse {
                state: pack(&object),
                diagnostics: faults.diagnostics(),
                ..Default::default()
            });
        }

        self.cloud.require(
            request.private == PLANNED,
            "the planned private data was not kept",
        )?;
        self.cloud.require(
            object["token_wo"].is_null(),
            "a write-only value was planned",
        )?;
        let in_place = ["id", "name", "trigger"]
            .iter()
            .all(|name| prior[name] == object[name]);
        self.cloud.require(
            prior.is_null() || in_place,
            "a replacement was sent as an update",
        )?;
        let faults = self.begin_configured(
            if prior.is_null() { "create" } else { "update" },
            text(&config["name"]),
        )?;
        for needed in object["needs"].as_array().into_iter().flatten() {
            if self.cloud.get(text(needed)).is_null() {
                return Err(error(format!("the needed object {needed} does not exist")));
            }
        }
        if prior.is_null() {
            object["id"] = self.cloud.issue_id(text(&object["name"])).into();
        }
        if object["output"] == UNKNOWN {
            object["output"] = format!("{}!", text(&object["value"])).into();
        }
        let id = text(&object["id"]).to_owned();
        for rule in rules(&mut object).filter(|rule| rule["id"] == UNKNOWN) {
            rule["id"] = format!("rule-{}", rule["port"]).into();
        }
        // What only the remote side sees, and the schema has no place for.
        let mut remote = object.clone();
        remote["token"] = config["token_wo"].clone();
        remote["meta"] = self.value(&request.provider_meta)?;
        remote["region"] = self.config.get().unwrap()["region"].clone();
        self.cloud.set(&id, &remote);
        Ok(ApplyResponse {
            identity: identity(&object),
            state: answer(object, &faults),
            private: private(&id),
            diagnostics: faults.diagnostics(),
            legacy_type_system: faults.has("legacy"),
        })
    }

    pub(crate) fn import_object(&self, request: ImportRequest) -> Answer<ImportResponse> {
        let id = match &request.identity {
            Some(identity) => text(&self.value(&identity.data)?["id"]).to_owned(),
            None => request.id,
        };
        let faults = self.begin_configured("import", &id)?;
        let stub = self.complete(&json!({ "id": id }));
        let object = Imported {
            type_name: request.type_name,
            identity: identity(&stub),
            state: answer(stub, &faults),
            private: private(&id),
        };
        Ok(ImportResponse {
            objects: vec![object],
            diagnostics: faults.diagnostics(),
            deferred: self.deferral(&faults, request.capabilities)?,
        })
    }

    /// The source's string `input` is the id of an existing object.
    pub(crate) fn move_object(&self, request: MoveRequest) -> Answer<MoveResponse> {
        if (&*request.source_provider, &*request.source_type)
            != ("terraform.io/builtin/terraform", "terraform_data")
        {
            return Err(error("only terraform_data can become a fake_object"));
        }
        let source = self.raw(&request.source_state)?;
        let id = text(&source["input"]["value"]);
        let faults = self.cloud.begin("move", id)?;
        let object = self.complete(&self.cloud.get(id));
        Ok(MoveResponse {
            identity: identity(&object),
            state: answer(object, &faults),
            private: private(id),
            diagnostics: faults.diagnostics(),
        })
    }
}
