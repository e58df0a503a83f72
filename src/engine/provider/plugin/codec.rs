//! Values, paths and diagnostics to and from their wire forms.

use std::time::SystemTime;

use bytes::Bytes;
use planwalk_proto::Timestamp;
use planwalk_proto::messages::{self as wire, step::Selector};

use crate::provider::Stored;
use planwalk_lang::diag::{Diagnostic, PathStep, Severity};
use planwalk_lang::value::{Path, Step, Type, Value, ValueError, json, msgpack};

pub(super) fn encode(value: &Value, ty: &Type) -> Result<wire::Encoded, Diagnostic> {
    let bytes = msgpack::encode(value, ty).map_err(|error| {
        Diagnostic::error("Value cannot be sent to the provider")
            .detail(format!("It does not fit the provider's schema: {error}."))
    })?;
    Ok(wire::Encoded {
        msgpack: bytes.into(),
        json: Bytes::new(),
    })
}

/// A value that is left out is null.
pub(super) fn decode(encoded: Option<wire::Encoded>, ty: &Type) -> Result<Value, ValueError> {
    match encoded {
        Some(encoded) if !encoded.msgpack.is_empty() => msgpack::decode(&encoded.msgpack, ty),
        Some(encoded) if !encoded.json.is_empty() => json::decode(
            str::from_utf8(&encoded.json).map_err(|error| ValueError::new(error.to_string()))?,
            ty,
        ),
        _ => Ok(Value::null(ty.clone())),
    }
}

pub(super) fn stored(stored: Stored) -> wire::Stored {
    wire::Stored {
        json: Bytes::copy_from_slice(stored.json),
        flatmap: stored.flatmap.cloned().unwrap_or_default(),
    }
}

pub(super) fn upgrade_request(type_name: &str, object: Stored) -> wire::UpgradeRequest {
    wire::UpgradeRequest {
        type_name: type_name.into(),
        version: version(object),
        stored: Some(stored(object)),
    }
}

pub(super) fn version(stored: Stored) -> i64 {
    stored.version.try_into().unwrap_or(i64::MAX)
}

fn selectors(path: wire::Path) -> impl Iterator<Item = Selector> {
    path.steps.into_iter().map_while(|step| step.selector)
}

pub(super) fn path(path: wire::Path) -> Path {
    let step = |selector| match selector {
        Selector::Attribute(name) => Step::attr(name),
        Selector::Key(key) => Step::index(key),
        Selector::Index(index) => Step::index(index),
    };
    selectors(path).map(step).collect()
}

pub(super) fn diagnostic(raw: wire::Diagnostic) -> Diagnostic {
    let severity = if raw.severity() == wire::Severity::Warning {
        Severity::Warning
    } else {
        Severity::Error
    };
    let step = |selector| match selector {
        Selector::Attribute(name) => PathStep::Attribute(name),
        Selector::Key(key) => PathStep::Key(key),
        Selector::Index(index) => PathStep::Index(index),
    };
    let path = selectors(raw.path.unwrap_or_default()).map(step).collect();
    Diagnostic::new(severity, raw.summary)
        .detail(raw.detail)
        .on_path(path)
}

/// Some providers send Go's zero time for "never".
pub(super) fn time(timestamp: Option<Timestamp>) -> Option<SystemTime> {
    timestamp
        .filter(|timestamp| timestamp.seconds > 0)?
        .try_into()
        .ok()
}
