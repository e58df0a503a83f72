//! `terraform_data`: a value with the life cycle of a resource, and nothing behind it.

use std::sync::LazyLock;

use uuid::Uuid;

use crate::provider::{ImportTarget, MoveRequest, Object, Planned, Stored};
use planwalk_lang::diag::{Diagnostic, Diagnostics, PathStep};
use planwalk_lang::schema::{Attribute, Block, IdentitySchema, ResourceSchema};
use planwalk_lang::value::{Path, Type, Value, json};

static BLOCK: LazyLock<Block> = LazyLock::new(|| {
    Block::of_attributes([
        ("id", Attribute::computed(Type::String)),
        ("input", Attribute::optional(Type::Dynamic)),
        ("output", Attribute::computed(Type::Dynamic)),
        ("triggers_replace", Attribute::optional(Type::Dynamic)),
    ])
});

fn identity_block() -> Block {
    Block::of_attributes([("id", Attribute::required(Type::String))])
}

pub(super) fn schema() -> ResourceSchema {
    ResourceSchema {
        version: 0,
        block: BLOCK.clone(),
        identity: Some(IdentitySchema {
            version: 0,
            block: identity_block(),
        }),
    }
}

pub(super) fn validate(config: &Value) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    for name in ["id", "output"] {
        if config.get(name).is_some_and(|value| !value.is_null()) {
            diagnostics.push(
                Diagnostic::error("Attribute cannot be set")
                    .detail(format!("terraform_data computes {name:?} itself."))
                    .on_path(vec![PathStep::Attribute(name.into())]),
            );
        }
    }
    diagnostics
}

pub(super) fn decode(stored: Stored) -> Result<Value, Diagnostic> {
    decode_as(stored, BLOCK.implied_type())
}

pub(super) fn decode_identity(stored: Stored) -> Result<Value, Diagnostic> {
    decode_as(stored, identity_block().implied_type())
}

fn decode_as(stored: Stored, ty: &Type) -> Result<Value, Diagnostic> {
    json::decode(&String::from_utf8_lossy(stored.json), ty).map_err(|error| {
        Diagnostic::error("Stored object cannot be read").detail(format!(
            "The state does not fit the resource's schema: {error}."
        ))
    })
}

pub(super) fn plan(prior: &Value, proposed: &Value) -> Planned {
    let differs = |name| prior.get(name) != proposed.get(name);
    let mut requires_replace = Vec::new();
    let value = match proposed.get("input") {
        Some(input) if prior.is_null() || differs("triggers_replace") => {
            if !prior.is_null() {
                requires_replace.push(Path::new().attr("triggers_replace"));
            }
            let output = if input.is_null() {
                input.clone()
            } else {
                Value::unknown(input.ty().clone())
            };
            with_output(
                proposed,
                Some(Value::unknown_not_null(Type::String)),
                output,
            )
        }
        Some(input) if differs("input") => {
            with_output(proposed, None, Value::unknown(input.ty().clone()))
        }
        _ => proposed.clone(),
    };
    Planned {
        object: Object::plain(value),
        requires_replace,
        legacy_type_system: false,
    }
}

pub(super) fn apply(planned: &Value) -> Value {
    let Some((input, output)) = planned.get("input").zip(planned.get("output")) else {
        return planned.clone();
    };
    let id = planned.get("id").filter(|id| id.is_unknown()).map(|_| {
        let id = uuid::Builder::from_random_bytes(rand::random()).into_uuid();
        Value::string(&*id.hyphenated().encode_lower(&mut Uuid::encode_buffer()))
    });
    with_output(
        planned,
        id,
        if output.is_unknown() { input } else { output }.clone(),
    )
}

/// The object with another output and perhaps another id, in one copy.
fn with_output(object: &Value, mut id: Option<Value>, output: Value) -> Value {
    let mut entries = object.entries().cloned().unwrap_or_default();
    for (name, value) in &mut entries {
        match &**name {
            "id" => *value = id.take().unwrap_or_else(|| value.clone()),
            "output" => *value = output.clone(),
            _ => {}
        }
    }
    Value::from_entries(entries)
}

pub(super) fn import(target: ImportTarget) -> Value {
    let id = match target {
        ImportTarget::Id(id) => id.into(),
        ImportTarget::Identity(identity) => identity
            .get("id")
            .cloned()
            .unwrap_or(Value::null(Type::String)),
    };
    BLOCK.empty_value().with_entry("id", id)
}

/// `null_resource` is the same idea, with `triggers` for `triggers_replace`.
pub(super) fn move_from(request: &MoveRequest) -> Result<Value, Diagnostic> {
    let source = request.source_provider;
    if (&*source.namespace, &*source.type_name, request.source_type)
        != ("hashicorp", "null", "null_resource")
    {
        let detail = format!(
            "Only a null_resource of hashicorp/null can become a terraform_data, not a {} of {}.",
            request.source_type,
            source.short()
        );
        let error = Diagnostic::error("Provider cannot move objects between these types");
        return Err(error.detail(detail));
    }
    let ty = Type::object([("id", Type::String), ("triggers", Type::map(Type::String))]);
    let old = decode_as(request.source_state, &ty)?;
    let mut moved = BLOCK.empty_value();
    if let Some(id) = old.get("id") {
        moved = moved.with_entry("id", id.clone());
    }
    // An object, because that is what `triggers_replace = { ... }` evaluates to.
    if let Some(triggers) = old.get("triggers").and_then(Value::entries) {
        moved = moved.with_entry("triggers_replace", Value::from_entries(triggers.clone()));
    }
    Ok(moved)
}
