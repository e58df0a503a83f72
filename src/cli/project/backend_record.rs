//! `.terraform/terraform.tfstate`, where any of the tools records the backend that it initialised.

use std::fmt::Write;
use std::path::PathBuf;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::TERRAFORM_VERSION;
use planwalk_lang::system::files;
use planwalk_remote::backend::{self, Settings, Shape};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::Project;

const VERSION: u64 = 3;

#[derive(Serialize, Deserialize)]
struct File {
    version: u64,
    #[serde(default)]
    terraform_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    backend: Option<BackendRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state_store: Option<Json>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BackendRecord {
    #[serde(rename = "type")]
    pub kind: String,
    /// The block together with the `-backend-config` arguments.
    config: Map<String, Json>,
    /// The checksum of the block alone, to notice when it is edited.
    hash: u64,
}

fn path(project: &Project) -> PathBuf {
    project.data_dir.join("terraform.tfstate")
}

impl BackendRecord {
    pub(crate) fn new(written: &Settings, effective: &Settings) -> Self {
        let config = effective.to_json();
        BackendRecord {
            kind: written.kind.name.to_owned(),
            hash: hash(written, &config),
            config,
        }
    }

    pub(crate) fn read(project: &Project) -> Result<Option<Self>, Diagnostic> {
        let path = path(project);
        let bytes = files::if_present(project.environment.reads().read(&project.path(&path)))
            .map_err(files::failed("Cannot read the backend record", &path))?;
        let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) else {
            return Ok(None);
        };
        let unusable = |reason: &str| {
            Diagnostic::error("Cannot read the backend record")
                .detail(format!("{} {reason}.", path.display()))
                .help("`planwalk init -reconfigure` writes a new one.")
        };
        match serde_json::from_slice::<File>(&bytes) {
            Ok(file) if file.state_store.is_some() => Err(unusable(
                "names a state_store, which planwalk does not implement",
            )),
            Ok(file) if file.version == VERSION => {
                Ok(file.backend.filter(|record| !record.kind.is_empty()))
            }
            Ok(file) => Err(unusable(&format!("has format version {}", file.version))),
            Err(_) => Err(unusable("is damaged")),
        }
    }

    /// With `None`, records that there is no backend block.
    pub(crate) fn write(record: Option<Self>, project: &Project) -> Result<(), Diagnostic> {
        let path = path(project);
        if record.is_none() && !project.path(&path).exists() {
            return Ok(());
        }
        let file = File {
            version: VERSION,
            terraform_version: TERRAFORM_VERSION.into(),
            backend: record,
            state_store: None,
        };
        let text = serde_json::to_string_pretty(&file).expect("the record is plain data");
        files::write_atomically(
            &project.path(&path),
            text.as_bytes(),
            files::FileKind::State,
        )
        .map_err(files::failed("Cannot write the backend record", &path))
    }

    pub(crate) fn settings(&self) -> Result<Settings, Diagnostic> {
        let mut settings = Settings::new(backend::kind(&self.kind)?);
        for (name, value) in &self.config {
            // OpenTofu records a block that is absent as an empty list.
            if *value != Json::Array(Vec::new()) || settings.kind.shape(name).is_ok() {
                settings.set(name, value.clone())?;
            }
        }
        Ok(settings)
    }

    pub(crate) fn has_hash_of(&self, written: &Settings) -> bool {
        self.hash == hash(written, &self.config)
    }

    /// Whether the block that holds just `written` is the one that was initialised.
    pub(crate) fn was_made_from(&self, written: &Settings) -> bool {
        self.kind == written.kind.name
            && (self.has_hash_of(written)
                || self.settings().is_ok_and(|recorded| recorded == *written))
    }
}

/// Terraform's checksum of a backend block. It covers the arguments that are not set too, and
/// those differ between tools and releases, so they are taken from the record's own `config`.
fn hash(written: &Settings, config: &Map<String, Json>) -> u64 {
    let mut text = format!("<{};", quote(written.kind.name));
    let whole = Shape::Object(written.kind.arguments);
    push_value(
        &mut text,
        &written.to_json().into(),
        Some(whole),
        Some(config),
    );
    crc32fast::hash((text + ";>").as_bytes()).into()
}

fn push_value(
    text: &mut String,
    value: &Json,
    shape: Option<Shape>,
    recorded: Option<&Map<String, Json>>,
) {
    match (value, shape) {
        (Json::Null, _) => text.push('~'),
        (Json::Bool(value), _) => text.push(if *value { 'T' } else { 'F' }),
        (Json::Number(number), _) => *text += &number.to_string(),
        (Json::String(string), _) => *text += &quote(string),
        (Json::Array(items), _) => {
            text.push('[');
            for item in items {
                push_value(text, item, None, None);
                text.push(';');
            }
            text.push(']');
        }
        (Json::Object(entries), Some(Shape::Object(arguments))) => {
            text.push('<');
            let recorded = recorded.unwrap_or(entries);
            let set = entries.iter().filter(|(_, value)| !value.is_null());
            let names: std::collections::BTreeSet<_> =
                recorded.keys().chain(set.map(|(name, _)| name)).collect();
            for name in names {
                let shape = arguments
                    .iter()
                    .find(|(known, _)| known == name)
                    .map(|(_, shape)| *shape);
                let inner = recorded.get(name).and_then(Json::as_object);
                push_value(text, entries.get(name).unwrap_or(&Json::Null), shape, inner);
                text.push(';');
            }
            text.push('>');
        }
        (Json::Object(entries), _) => {
            text.push('{');
            for (key, item) in entries {
                *text += &(quote(key) + ":");
                push_value(text, item, None, None);
                text.push(';');
            }
            text.push('}');
        }
    }
}

/// Quotes a string as Go does.
fn quote(string: &str) -> String {
    let mut quoted = String::from('"');
    for c in string.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if c.is_ascii_control() => drop(write!(quoted, "\\x{:02x}", c as u32)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
