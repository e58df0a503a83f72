//! The root module's outputs as text, for `output` and for the end of an apply.

use std::collections::BTreeMap;

use planwalk_lang::value::{Type, Value, json};
use planwalk_ui::document;
use planwalk_ui::text::escape;

use super::value_text;

/// `name = value` and a line feed.
pub(crate) fn line(name: &str, value: &Value, sensitive: bool) -> String {
    let text = if sensitive {
        "<sensitive>".to_owned()
    } else {
        value_text::render(value)
    };
    format!("{} = {text}\n", escape(name))
}

/// The outputs under their heading, or nothing if there are none. They may come from another tool's log.
pub(crate) fn after_apply(
    outputs: &BTreeMap<String, document::Output>,
    show_sensitive: bool,
) -> String {
    if outputs.is_empty() {
        return String::new();
    }
    let mut text = String::from("\nOutputs:\n\n");
    for (name, output) in outputs {
        text += &line(name, &value_of(output), output.sensitive && !show_sensitive);
    }
    text
}

fn value_of(output: &document::Output) -> Value {
    let Some(value) = &output.value else {
        return Value::null(Type::Dynamic);
    };
    json::decode_type(output.value_type.text())
        .and_then(|ty| json::decode(value.text(), &ty))
        .or_else(|_| json::decode_implied(value.text()))
        .unwrap_or_else(|_| Value::string(value.text()))
}
