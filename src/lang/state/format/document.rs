//! The shape of a state file, borrowed from its text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::state::CheckResult;

/// A string that is copied only if it holds escapes.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub(crate) type Rest<'a> = Vec<(Text<'a>, &'a RawValue)>;

/// Declares a JSON object whose fields may be absent or null, and whose other fields go to `rest`.
/// serde's own `flatten` would buffer the whole document and cannot give raw text.
macro_rules! document {
    ($name:ident, $expected:literal { $($key:literal $field:ident: $type:ty,)* }) => {
        #[derive(Default)]
        pub(crate) struct $name<'a> {
            $(pub $field: Option<$type>,)*
            pub rest: Rest<'a>,
        }

        impl<'de: 'a, 'a> Deserialize<'de> for $name<'a> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Fields;
                impl<'a> Visitor<'a> for Fields {
                    type Value = $name<'a>;

                    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        f.write_str($expected)
                    }

                    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                        let mut document = $name::default();
                        while let Some(key) = map.next_key::<Text>()? {
                            match &*key.0 {
                                $($key if document.$field.is_some() => {
                                    return Err(serde::de::Error::duplicate_field($key));
                                }
                                $key => document.$field = map.next_value()?,)*
                                _ => document.rest.push((key, map.next_value()?)),
                            }
                        }
                        Ok(document)
                    }
                }
                deserializer.deserialize_map(Fields)
            }
        }
    };
}

document!(StateDocument, "a state" {
    "version" version: u64,
    "terraform_version" terraform_version: Text<'a>,
    "serial" serial: u64,
    "lineage" lineage: String,
    "outputs" outputs: BTreeMap<String, OutputDocument<'a>>,
    "resources" resources: Vec<ResourceDocument<'a>>,
    "check_results" check_results: Vec<CheckResult>,
});

document!(OutputDocument, "an output" {
    "value" value: &'a RawValue,
    "type" value_type: &'a RawValue,
    "sensitive" sensitive: bool,
});

document!(ResourceDocument, "a resource" {
    "module" module: Text<'a>,
    "mode" mode: Text<'a>,
    "type" type_name: Text<'a>,
    "name" name: Text<'a>,
    "each" each: Text<'a>,
    "provider" provider: Text<'a>,
    "instances" instances: Vec<ObjectDocument<'a>>,
});

document!(ObjectDocument, "a resource instance" {
    "index_key" index_key: &'a RawValue,
    "status" status: Text<'a>,
    "deposed" deposed: Text<'a>,
    "schema_version" schema_version: u64,
    "attributes" attributes: &'a RawValue,
    "attributes_flat" attributes_flat: BTreeMap<String, String>,
    "sensitive_attributes" sensitive_attributes: &'a RawValue,
    "identity_schema_version" identity_schema_version: u64,
    "identity" identity: &'a RawValue,
    "private" private: Text<'a>,
    "dependencies" dependencies: &'a RawValue,
    "create_before_destroy" create_before_destroy: bool,
});
