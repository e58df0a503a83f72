//! The schemas, encoded for either protocol.

use std::path::Path;

use bytes::Bytes;
use planwalk_proto::messages::*;
use planwalk_proto::{Protocol, tfplugin5, tfplugin6};
use prost::Message;

const STRING: &str = r#""string""#;
const NUMBER: &str = r#""number""#;
const STRINGS: &str = r#"["list","string"]"#;

/// A name, a type, and flags separated by spaces.
type Row = (&'static str, &'static str, &'static str);

const OBJECT: &[Row] = &[
    ("id", STRING, "computed"),
    ("name", STRING, "required"),
    ("trigger", STRING, "optional"),
    ("value", STRING, "optional"),
    ("needs", STRINGS, "optional"),
    ("output", STRING, "computed"),
    ("zone", STRING, "optional computed"),
    ("secret", STRING, "optional sensitive"),
    ("token_wo", STRING, "optional write-only"),
];
const RULE: &[Row] = &[("port", NUMBER, "required"), ("id", STRING, "computed")];
const SETTINGS: &[Row] = &[
    ("size", NUMBER, "optional"),
    ("tier", STRING, "optional computed"),
];
const LOOKUP: &[Row] = &[("name", STRING, "required"), ("ids", STRINGS, "computed")];
const TOKEN: &[Row] = &[
    ("name", STRING, "required"),
    ("renew", r#""bool""#, "optional"),
    ("value", STRING, "computed"),
];

pub(crate) fn object_rows() -> Vec<Row> {
    let mut rows = OBJECT.to_vec();
    if std::env::var_os("FAKE_SECRET_MAP").is_some() {
        rows.push(("secrets", r#"["map","string"]"#, "optional sensitive"));
    }
    if std::env::var_os("FAKE_TAGS").is_some() {
        rows.push(("tags", r#"["map","string"]"#, "optional"));
    }
    rows
}

/// The two protocols' schema messages have the same field names but are different types.
macro_rules! block_builders {
    ($module:ident, $protocol:ident) => {
        mod $module {
            use super::$protocol::*;
            use super::{Nesting, RULE, Row};

            pub(crate) fn block(rows: &[Row]) -> Block {
                let attribute = |(name, ty, flags): &Row| Attribute {
                    name: name.to_string(),
                    type_json: ty.as_bytes().into(),
                    required: flags.contains("required"),
                    optional: flags.contains("optional"),
                    computed: flags.contains("computed"),
                    sensitive: flags.contains("sensitive"),
                    write_only: flags.contains("write-only"),
                    ..Default::default()
                };
                Block {
                    attributes: rows.iter().map(attribute).collect(),
                    ..Default::default()
                }
            }

            pub(crate) fn object() -> Block {
                let rule = NestedBlock {
                    name: "rule".into(),
                    block: Some(block(RULE)),
                    nesting: Nesting::Set.into(),
                    ..Default::default()
                };
                Block {
                    blocks: vec![rule],
                    ..block(&super::object_rows())
                }
            }

            pub(crate) fn encode(version: i64, block: Block) -> bytes::Bytes {
                prost::Message::encode_to_vec(&Schema {
                    version,
                    block: Some(block),
                })
                .into()
            }
        }
    };
}
block_builders!(v5, tfplugin5);
block_builders!(v6, tfplugin6);

fn object(protocol: Protocol) -> Bytes {
    if protocol == Protocol::V5 {
        return v5::encode(1, v5::object());
    }
    let nested = tfplugin6::NestedType {
        attributes: v6::block(SETTINGS).attributes,
        nesting: Nesting::Single.into(),
    };
    let mut block = v6::object();
    block.attributes.push(tfplugin6::Attribute {
        name: "settings".into(),
        optional: true,
        nested: Some(nested),
        ..Default::default()
    });
    // A schema may depend on a file, which a cache cannot know.
    if Path::new("no-settings").exists() {
        block.attributes.pop();
    }
    tfplugin6::Schema {
        version: 1,
        block: Some(block),
    }
    .encode_to_vec()
    .into()
}

pub(crate) fn provider(protocol: Protocol) -> SchemaResponse {
    let flat = |rows| match protocol {
        Protocol::V5 => v5::encode(0, v5::block(rows)),
        Protocol::V6 => v6::encode(0, v6::block(rows)),
    };
    // As in the older SDK, an argument with a default is optional only while that default exists.
    let has_default = std::env::var_os("FAKE_REGION").is_some() || Path::new("region").exists();
    let is_large = std::env::var_os("FAKE_LARGE_SCHEMA").is_some();
    let region: &[Row] = if std::env::var_os("FAKE_NEEDS_REGION").is_some() && !has_default {
        &[
            ("region", STRING, "required"),
            ("label", STRING, "optional"),
        ]
    } else {
        &[
            ("region", STRING, "optional"),
            ("label", STRING, "optional"),
        ]
    };
    let shout = Function {
        description: " ".repeat(if is_large { 1 << 20 } else { 0 }),
        parameters: vec![Parameter {
            name: "text".into(),
            type_json: STRING.into(),
            ..Default::default()
        }],
        returns: Some(Returns {
            type_json: STRING.into(),
        }),
        ..Default::default()
    };
    SchemaResponse {
        provider: flat(region),
        provider_meta: Some(flat(&[("label", STRING, "optional")])),
        resources: [("fake_object".into(), object(protocol))].into(),
        data_sources: [("fake_lookup".into(), flat(LOOKUP))].into(),
        ephemeral_resources: [("fake_token".into(), flat(TOKEN))].into(),
        functions: [("shout".into(), shout)].into(),
        diagnostics: Vec::new(),
        // Protocol 5 plays an old provider, and protocol 6 a new one.
        capabilities: Some(ServerCapabilities {
            plan_destroy: protocol == Protocol::V6,
            schema_call_optional: protocol == Protocol::V6,
            move_state: true,
            generate_config: protocol == Protocol::V6,
        }),
    }
}

pub(crate) fn identities() -> IdentitySchemasResponse {
    let id = IdentityAttribute {
        name: "id".into(),
        type_json: STRING.into(),
        required_for_import: true,
        ..Default::default()
    };
    let schema = IdentitySchema {
        version: 0,
        attributes: vec![id],
    };
    IdentitySchemasResponse {
        schemas: [("fake_object".into(), schema)].into(),
        diagnostics: Vec::new(),
    }
}
