//! Reads a state, sharing the names and lists that its entries repeat.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::document::{
    ObjectDocument, OutputDocument, ResourceDocument, Rest, StateDocument, Text,
};
use super::{VERSION, legacy, text, values};
use crate::addr::{
    ConfigResource, DeposedKey, InstanceKey, LocalResource, Mode, ModuleInstance, Name,
    ProviderConfig, Resource,
};
use crate::diag::Diagnostic;
use crate::state::{Attributes, Json, Object, Output, ResourceState, State, Status, UnknownFields};
use crate::value::Path;

/// Reads formats 1 to 4. Anything else is refused with its reason.
pub fn decode(bytes: &[u8]) -> Result<State, Diagnostic> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let text = std::str::from_utf8(bytes).map_err(|_| {
        Diagnostic::error("The state is not UTF-8 text")
            .help("If a shell saved it as UTF-16, save it again as UTF-8.")
    })?;
    match serde_json::from_str::<StateDocument>(text) {
        Ok(document) if document.version == Some(VERSION) => {
            let mut state = Reader::default().state(document).map_err(damaged)?;
            super::doubts::read(&mut state)?;
            super::record::read(&mut state);
            Ok(state)
        }
        Ok(StateDocument {
            version: Some(version),
            ..
        }) if legacy::VERSIONS.contains(&version) => legacy::read(text, version).map_err(damaged),
        Ok(_) => Err(other_format(text).unwrap_or_else(|| damaged("it has no version".into()))),
        Err(error) if error.is_eof() => Err(Diagnostic::error("The state is truncated")
            .detail(format!("It ends early, after {} bytes.", text.len()))
            .help(RESTORE)),
        Err(error) => Err(other_format(text).unwrap_or_else(|| damaged(error.to_string()))),
    }
}

const RESTORE: &str =
    "Restore it from its backup, or from an earlier version that the backend keeps.";

pub(super) fn damaged(reason: String) -> Diagnostic {
    Diagnostic::error("The state is damaged")
        .detail(format!("It cannot be read: {reason}."))
        .help(RESTORE)
}

fn other_format(text: &str) -> Option<Diagnostic> {
    #[derive(Deserialize)]
    struct Envelope {
        version: Option<u64>,
        encryption_version: Option<IgnoredAny>,
    }
    let envelope: Envelope = serde_json::from_str(text).ok()?;
    if envelope.encryption_version.is_some() {
        return Some(
            Diagnostic::error("The state is encrypted by OpenTofu")
                .detail("planwalk does not implement OpenTofu's state encryption.")
                .help("Use OpenTofu's `unencrypted` method to store it in the clear first."),
        );
    }
    let version = envelope.version.filter(|version| *version > VERSION)?;
    Some(
        Diagnostic::error(format!("The state has format version {version}"))
            .detail(format!("planwalk reads versions up to {VERSION}."))
            .help("A later tool wrote it. Use that tool, or a later planwalk."),
    )
}

#[derive(Default)]
pub(crate) struct Reader<'a> {
    names: FxHashSet<Name>,
    modules: FxHashMap<Cow<'a, str>, ModuleInstance>,
    providers: FxHashMap<Cow<'a, str>, ProviderConfig>,
    resources: FxHashMap<Cow<'a, str>, ConfigResource>,
    dependency_lists: FxHashMap<&'a str, Arc<[ConfigResource]>>,
    path_lists: FxHashMap<&'a str, Vec<Path>>,
    scratch: String,
}

impl<'a> Reader<'a> {
    fn state(mut self, document: StateDocument<'a>) -> Result<State, String> {
        let mut state = State {
            lineage: document.lineage.unwrap_or_default(),
            serial: document.serial.unwrap_or_default(),
            check_results: document.check_results.unwrap_or_default(),
            unknown: self.unknown(document.rest),
            ..State::default()
        };
        for (name, output) in document.outputs.unwrap_or_default() {
            let output = self
                .output(output)
                .map_err(|reason| format!("output {name:?}: {reason}"))?;
            state.outputs.insert(name, output);
        }
        for resource in document.resources.unwrap_or_default() {
            let address = self.address(&resource)?;
            self.resource(&mut state, &address, resource)
                .map_err(|reason| format!("{address}: {reason}"))?;
        }
        Ok(state)
    }

    fn output(&mut self, document: OutputDocument<'a>) -> Result<Output, String> {
        let value_type = document.value_type.ok_or("it has no type")?;
        Ok(Output {
            value: values::read_value(
                document.value.map_or("null", RawValue::get),
                value_type.get(),
            )?,
            sensitive: document.sensitive.unwrap_or_default(),
            unknown: self.unknown(document.rest),
        })
    }

    fn address(&mut self, document: &ResourceDocument<'a>) -> Result<Resource, String> {
        let (Some(Text(mode)), Some(Text(type_name)), Some(Text(name))) =
            (&document.mode, &document.type_name, &document.name)
        else {
            return Err("a resource lacks its mode, type or name".into());
        };
        let mode = match &**mode {
            "managed" => Mode::Managed,
            "data" => Mode::Data,
            other => return Err(format!("a resource has the unknown mode {other:?}")),
        };
        let module = document
            .module
            .as_ref()
            .map_or(Cow::Borrowed(""), |text| text.0.clone());
        let module = parse_once(&mut self.modules, module, |text| text.parse())?;
        Ok(LocalResource::new(mode, self.name(type_name), self.name(name)).in_instance(&module))
    }

    fn resource(
        &mut self,
        state: &mut State,
        address: &Resource,
        document: ResourceDocument<'a>,
    ) -> Result<(), String> {
        let objects = document.instances.unwrap_or_default();
        if objects.is_empty() {
            return Ok(());
        }
        let Some(Text(provider)) = document.provider else {
            let own_provider = objects[0].rest.iter().any(|(key, _)| key.0 == "provider");
            return Err(if own_provider {
                "its instances use OpenTofu's provider for_each, which planwalk does not implement"
            } else {
                "it names no provider"
            }
            .into());
        };
        let provider = self.provider(provider)?;
        let resource = state
            .resources
            .entry(address.clone())
            .or_insert_with(|| ResourceState::new(provider));
        resource.unknown = self.unknown(document.rest);
        for mut object in objects {
            let key = instance_key(object.index_key)?;
            let instance = resource.instances.entry(key.clone()).or_default();
            let deposed = object.deposed.take().filter(|key| !key.0.is_empty());
            let object = Arc::new(self.object(object)?);
            let displaced = match deposed {
                None => instance.current.replace(object),
                Some(key) => instance.deposed.insert(DeposedKey(key.0.into()), object),
            };
            if displaced.is_some() {
                return Err(format!("the instance {address}{key} is listed twice"));
            }
        }
        Ok(())
    }

    pub(crate) fn provider(&mut self, text: Cow<'a, str>) -> Result<ProviderConfig, String> {
        parse_once(&mut self.providers, text, |text| {
            text.parse()
                .or_else(|error| legacy::provider::parse(text).ok_or(error))
        })
    }

    pub(crate) fn object(&mut self, document: ObjectDocument<'a>) -> Result<Object, String> {
        let attributes = match (document.attributes, document.attributes_flat) {
            (Some(json), _) => Attributes::Json(self.json(json)),
            (None, Some(flat)) => Attributes::Flat(flat),
            (None, None) => Attributes::Json(Json::new("{}")),
        };
        let status = match document.status.as_ref().map(|text| &*text.0) {
            None | Some("") => Status::Ready,
            Some("tainted") => Status::Tainted,
            Some(other) => return Err(format!("an instance has the unknown status {other:?}")),
        };
        let private = match document.private {
            Some(text) => BASE64_STANDARD
                .decode(&*text.0)
                .map_err(|_| "its private data is not base64")?,
            None => Vec::new(),
        };
        Ok(Object {
            attributes,
            schema_version: document.schema_version.unwrap_or_default(),
            status,
            private,
            identity: document.identity.map(|json| self.json(json)),
            identity_schema_version: document.identity_schema_version.unwrap_or_default(),
            sensitive_paths: self
                .paths(document.sensitive_attributes.map_or("[]", RawValue::get))?,
            dependencies: self.dependencies(document.dependencies.map_or("[]", RawValue::get))?,
            create_before_destroy: document.create_before_destroy.unwrap_or_default(),
            unknown: self.unknown(document.rest),
        })
    }

    fn paths(&mut self, text: &'a str) -> Result<Vec<Path>, String> {
        if let Some(paths) = self.path_lists.get(text) {
            return Ok(paths.clone());
        }
        let paths = values::read_paths(text)
            .map_err(|reason| format!("its sensitive_attributes: {reason}"))?;
        self.path_lists.insert(text, paths.clone());
        Ok(paths)
    }

    fn dependencies(&mut self, text: &'a str) -> Result<Arc<[ConfigResource]>, String> {
        if let Some(list) = self.dependency_lists.get(text) {
            return Ok(list.clone());
        }
        let names: Vec<Text<'a>> =
            serde_json::from_str(text).map_err(|_| "its dependencies are not a list of strings")?;
        let mut list = names
            .into_iter()
            .map(|name| parse_once(&mut self.resources, name.0, |text| text.parse()))
            .collect::<Result<Vec<_>, _>>()?;
        list.sort();
        list.dedup();
        Ok(self
            .dependency_lists
            .entry(text)
            .or_insert(list.into())
            .clone())
    }

    fn name(&mut self, text: &str) -> Name {
        self.names.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.names.insert(name.clone());
            name
        })
    }

    fn json(&mut self, raw: &RawValue) -> Json {
        Json::new(text::compact(raw.get(), &mut self.scratch))
    }

    fn unknown(&mut self, rest: Rest<'a>) -> UnknownFields {
        rest.into_iter()
            .map(|(key, value)| (key.0.into_owned(), self.json(value)))
            .collect()
    }
}

fn parse_once<'a, T: Clone>(
    seen: &mut FxHashMap<Cow<'a, str>, T>,
    text: Cow<'a, str>,
    parse: impl FnOnce(&str) -> Result<T, crate::addr::ParseError>,
) -> Result<T, String> {
    if let Some(parsed) = seen.get(&*text) {
        return Ok(parsed.clone());
    }
    let parsed = parse(&text).map_err(|error| error.to_string())?;
    seen.insert(text, parsed.clone());
    Ok(parsed)
}

fn instance_key(raw: Option<&RawValue>) -> Result<InstanceKey, String> {
    let Some(text) = raw.map(RawValue::get) else {
        return Ok(InstanceKey::None);
    };
    if let Ok(index @ 0..) = text.parse() {
        return Ok(InstanceKey::Int(index));
    }
    match serde_json::from_str::<Text>(text) {
        Ok(key) => Ok(InstanceKey::Str(key.0.into())),
        Err(_) => Err("an index_key is neither a whole number nor a string".into()),
    }
}
