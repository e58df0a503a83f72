//! The messages of `init -json` and `test -json`, one a line.

use chrono::{SecondsFormat, Utc};
use planwalk_lang::config::LANGUAGE_VERSION;
use planwalk_lang::diag::Diagnostic;
use serde_json::{Value as Json, json};

use crate::report;

/// The first message of every log.
pub(crate) fn version() -> Json {
    let fields = json!({"type": "version", "terraform": LANGUAGE_VERSION.to_string(), "ui": "1.3"});
    info(concat!("planwalk ", env!("CARGO_PKG_VERSION")), fields)
}

pub(crate) fn info(text: &str, fields: Json) -> Json {
    message("info", text, fields)
}

pub(crate) fn diagnostic(diagnostic: &Diagnostic) -> Json {
    let (level, label) = if diagnostic.is_error() {
        ("error", "Error")
    } else {
        ("warn", "Warning")
    };
    let fields =
        json!({"type": "diagnostic", "diagnostic": report::diagnostic::document(diagnostic)});
    message(level, &format!("{label}: {}", diagnostic.summary), fields)
}

fn message(level: &str, text: &str, mut fields: Json) -> Json {
    fields["@level"] = level.into();
    fields["@message"] = text.into();
    fields["@module"] = "terraform.ui".into();
    fields["@timestamp"] = Utc::now()
        .to_rfc3339_opts(SecondsFormat::Micros, true)
        .into();
    fields
}
