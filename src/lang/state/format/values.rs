//! The parts of a state that are typed values: outputs, and the steps of sensitive paths.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Writer;
use crate::value::{Path, Step, Value, json};

pub(crate) fn read_value(value: &str, value_type: &str) -> Result<Value, String> {
    let value_type = json::decode_type(value_type).map_err(|error| error.to_string())?;
    json::decode(value, &value_type).map_err(|error| error.to_string())
}

/// Writes the fields `value` and `type` of the open object.
pub(crate) fn write_typed(writer: &mut Writer, value: &Value) {
    writer.key("value");
    // What JSON cannot hold, such as an infinity, must not stop the resources from being saved.
    writer
        .raw(&json::encode(value, value.ty()).unwrap_or_else(|_| json::to_json(value).to_string()));
    writer.key("type");
    writer.raw(&json::encode_type(value.ty()));
}

pub(crate) fn read_paths(text: &str) -> Result<Vec<Path>, String> {
    #[derive(Deserialize)]
    struct Typed<'a> {
        #[serde(borrow)]
        value: &'a RawValue,
        #[serde(rename = "type")]
        kind: &'a RawValue,
    }
    let step = |step: Typed| match step.kind.get() {
        "\"get_attr\"" => serde_json::from_str::<String>(step.value.get())
            .map(Step::attr)
            .map_err(|error| error.to_string()),
        "\"index\"" => {
            let key: Typed =
                serde_json::from_str(step.value.get()).map_err(|error| error.to_string())?;
            read_value(key.value.get(), key.kind.get()).map(Step::Index)
        }
        other => Err(format!("the kind of step {other} is unknown")),
    };
    let paths: Vec<Vec<Typed>> = serde_json::from_str(text).map_err(|error| error.to_string())?;
    paths
        .into_iter()
        .map(|path| path.into_iter().map(step).collect())
        .collect()
}

pub(crate) fn write_path(writer: &mut Writer, path: &Path) {
    writer.list(path.steps(), |writer, step| match step {
        Step::Attr(name) => {
            writer.raw(r#"{"type":"get_attr""#);
            writer.field("value", name);
            writer.raw("}");
        }
        Step::Index(key) => {
            writer.raw(r#"{"type":"index","value":{"#);
            write_typed(writer, key);
            writer.raw("}}");
        }
    });
}
