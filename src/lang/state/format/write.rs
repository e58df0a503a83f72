//! Writes a state with Terraform's field order, so that a change of tool shows no difference.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use super::{TERRAFORM_VERSION, VERSION, doubts, record, text, values};
use crate::addr::{ConfigResource, DeposedKey, InstanceKey, Resource};
use crate::state::{Attributes, Object, Output, ResourceState, State, UnknownFields};

/// The state as it is stored and as `state pull` prints it.
pub fn encode(state: &State) -> Vec<u8> {
    text::indent(&encode_compact(state))
}

/// The same document on one line.
pub fn encode_compact(state: &State) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.state(state);
    writer.out
}

/// The CRC-32 of an encoded state as it would be without planwalk's own keys, which come last. It
/// stays the same if another tool writes the state back unchanged.
pub(crate) fn checksum_without_own_keys(encoded: &[u8]) -> u32 {
    let start_of = |key| memchr::memmem::rfind(encoded, format!(",\n  \"{key}\": ").as_bytes());
    let Some(length) = start_of(record::KEY).or_else(|| start_of(doubts::KEY)) else {
        return crc32fast::hash(encoded);
    };
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&encoded[..length]);
    hasher.update(b"\n}\n");
    hasher.finalize()
}

#[derive(Default)]
pub(crate) struct Writer {
    pub out: Vec<u8>,
    /// Neighbouring objects mostly share their list.
    last_dependencies: Option<(Arc<[ConfigResource]>, Vec<u8>)>,
}

impl Writer {
    pub(crate) fn raw(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Starts a field of the open object. The name needs no escaping.
    pub(crate) fn key(&mut self, name: &str) {
        self.separate();
        self.out.push(b'"');
        self.raw(name);
        self.raw("\":");
    }

    pub(crate) fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) {
        self.key(name);
        serde_json::to_writer(&mut self.out, value).expect("plain data can be written to memory");
    }

    fn separate(&mut self) {
        if !matches!(self.out.last(), Some(b'{' | b'[')) {
            self.out.push(b',');
        }
    }

    fn own_key(&mut self, name: &str) {
        self.separate();
        text::push_string(&mut self.out, name);
        self.out.push(b':');
    }

    fn unknown(&mut self, unknown: &UnknownFields) {
        for (name, value) in unknown {
            self.own_key(name);
            self.raw(value.as_str());
        }
    }

    fn close(&mut self, unknown: &UnknownFields) {
        self.unknown(unknown);
        self.out.push(b'}');
    }

    pub(crate) fn state(&mut self, state: &State) {
        self.raw("{");
        self.field("version", &VERSION);
        self.field("terraform_version", TERRAFORM_VERSION);
        self.field("serial", &state.serial);
        self.field("lineage", &state.lineage);
        self.raw(",\"outputs\":{");
        for (name, output) in &state.outputs {
            self.own_key(name);
            self.output(output);
        }
        self.raw("},\"resources\":[");
        // The file orders modules by their text, unlike every listing.
        let mut resources: Vec<_> = state
            .resources
            .iter()
            .map(|(address, resource)| (address.module.to_string(), address, resource))
            .collect();
        resources.sort_by(|a, b| a.0.cmp(&b.0));
        for (module, address, resource) in resources {
            self.resource(&module, address, resource);
        }
        self.raw("]");
        self.field(
            "check_results",
            &Some(&state.check_results).filter(|all| !all.is_empty()),
        );
        self.unknown(&state.unknown);
        if let Some(record) = &state.record {
            self.field(record::KEY, &record::document(record));
        }
        if let Some(document) = doubts::document(state) {
            self.field(doubts::KEY, &document);
        }
        self.raw("}");
    }

    fn output(&mut self, output: &Output) {
        self.raw("{");
        values::write_typed(self, &output.value);
        if output.sensitive {
            self.field("sensitive", &true);
        }
        self.close(&output.unknown);
    }

    fn resource(&mut self, module: &str, address: &Resource, resource: &ResourceState) {
        self.separate();
        self.raw("{");
        if !module.is_empty() {
            self.field("module", module);
        }
        self.field("mode", address.local.mode.as_str());
        self.field("type", &address.local.type_name);
        self.field("name", &address.local.name);
        self.field("provider", &resource.provider.to_string());
        self.raw(",\"instances\":[");
        for (key, instance) in &resource.instances {
            for (deposed, object) in instance.objects() {
                self.separate();
                self.object(key, deposed, object);
            }
        }
        self.raw("]");
        self.close(&resource.unknown);
    }

    pub(crate) fn object(
        &mut self,
        key: &InstanceKey,
        deposed: Option<&DeposedKey>,
        object: &Object,
    ) {
        self.raw("{");
        match key {
            InstanceKey::None => {}
            InstanceKey::Int(index) => self.field("index_key", index),
            InstanceKey::Str(key) => self.field("index_key", key),
        }
        if object.is_tainted() {
            self.field("status", "tainted");
        }
        if let Some(key) = deposed {
            self.field("deposed", &key.0);
        }
        self.field("schema_version", &object.schema_version);
        match &object.attributes {
            Attributes::Json(json) => {
                self.key("attributes");
                self.raw(json.as_str());
            }
            Attributes::Flat(flat) => self.field("attributes_flat", flat),
        }
        self.key("sensitive_attributes");
        self.list(&object.sensitive_paths, values::write_path);
        self.field("identity_schema_version", &object.identity_schema_version);
        if let Some(identity) = &object.identity {
            self.key("identity");
            self.raw(identity.as_str());
        }
        if !object.private.is_empty() {
            self.field("private", &BASE64_STANDARD.encode(&object.private));
        }
        if !object.dependencies.is_empty() {
            self.key("dependencies");
            self.dependencies(&object.dependencies);
        }
        if object.create_before_destroy {
            self.field("create_before_destroy", &true);
        }
        self.close(&object.unknown);
    }

    pub(crate) fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.raw("[");
        for item in items {
            self.separate();
            write(self, item);
        }
        self.raw("]");
    }

    fn dependencies(&mut self, list: &Arc<[ConfigResource]>) {
        self.last_dependencies
            .take_if(|(last, _)| !Arc::ptr_eq(last, list));
        let (_, text) = self.last_dependencies.get_or_insert_with(|| {
            let mut names: Vec<_> = list.iter().map(ToString::to_string).collect();
            names.sort();
            (
                list.clone(),
                serde_json::to_vec(&names).expect("strings can be written to memory"),
            )
        });
        self.out.extend_from_slice(text);
    }
}
