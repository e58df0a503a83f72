//! The document that `providers schema -json` prints.

use serde_json::{Map, Value as Json};

use planwalk_engine::provider::Providers;
use planwalk_lang::addr;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::{
    Attribute, Block, Catalog, Description, FunctionParameter, FunctionSignature, IdentitySchema,
    Nesting, ProviderSchema, ResourceSchema,
};
use planwalk_lang::value::json::type_to_json;

/// The schemas of these providers.
pub(crate) fn document<'a>(
    providers: &Providers,
    wanted: impl IntoIterator<Item = &'a addr::Provider>,
) -> Result<Json, Diagnostic> {
    let mut schemas = Map::new();
    for address in wanted {
        schemas.insert(address.to_string(), provider(&*providers.schema(address)?)?);
    }
    Ok(sparse([
        ("format_version", "1.0".into()),
        ("provider_schemas", schemas.into()),
    ]))
}

/// An object without the members that are null, false or empty, which the format leaves out.
fn sparse<const N: usize>(members: [(&str, Json); N]) -> Json {
    let is_present = |value: &Json| match value {
        Json::Null | Json::Bool(false) => false,
        Json::String(text) => !text.is_empty(),
        Json::Array(items) => !items.is_empty(),
        Json::Object(members) => !members.is_empty(),
        _ => true,
    };
    let mut object = Map::new();
    for (name, value) in members {
        if is_present(&value) {
            object.insert(name.to_owned(), value);
        }
    }
    object.into()
}

fn provider(schema: &ProviderSchema) -> Result<Json, Diagnostic> {
    let each = |catalog: &Catalog, describe: fn(&ResourceSchema) -> Option<Json>| {
        let mut described = Map::new();
        for name in catalog.names() {
            described.extend(
                catalog
                    .get(name)?
                    .and_then(|schema| describe(schema))
                    .map(|json| (name.into(), json)),
            );
        }
        Ok::<Json, Diagnostic>(described.into())
    };
    Ok(sparse([
        ("provider", resource(&schema.config)),
        (
            "resource_schemas",
            each(&schema.resources, |schema| Some(resource(schema)))?,
        ),
        (
            "data_source_schemas",
            each(&schema.data_sources, |schema| Some(resource(schema)))?,
        ),
        (
            "ephemeral_resource_schemas",
            each(&schema.ephemeral_resources, |schema| Some(resource(schema)))?,
        ),
        (
            "resource_identity_schemas",
            each(&schema.resources, |schema| {
                schema.identity.as_ref().map(identity)
            })?,
        ),
        (
            "functions",
            schema
                .functions
                .iter()
                .map(|(name, signature)| (name, function(signature)))
                .collect(),
        ),
    ]))
}

fn resource(schema: &ResourceSchema) -> Json {
    sparse([
        ("version", schema.version.into()),
        ("block", block(&schema.block)),
    ])
}

fn block(schema: &Block) -> Json {
    let blocks = schema.blocks.iter().map(|(name, nested)| {
        let limit = |count: usize| match count {
            0 => Json::Null,
            count => count.into(),
        };
        let described = sparse([
            ("nesting_mode", nesting(nested.nesting)),
            ("block", block(&nested.block)),
            ("min_items", limit(nested.min_items)),
            ("max_items", limit(nested.max_items)),
        ]);
        (&**name, described)
    });
    sparse([
        ("attributes", attributes(schema)),
        ("block_types", blocks.collect()),
        ("description", schema.description.text.as_str().into()),
        ("description_kind", description_kind(&schema.description)),
        ("deprecated", schema.deprecated.into()),
        (
            "deprecation_message",
            schema.deprecation_message.as_str().into(),
        ),
    ])
}

fn attributes(schema: &Block) -> Json {
    schema
        .attributes
        .iter()
        .map(|(name, schema)| (&**name, attribute(schema)))
        .collect()
}

fn attribute(schema: &Attribute) -> Json {
    sparse([
        match &schema.nested {
            Some(nested) => (
                "nested_type",
                sparse([
                    ("attributes", attributes(&nested.block)),
                    ("nesting_mode", nesting(nested.nesting)),
                ]),
            ),
            None => ("type", type_to_json(&schema.ty)),
        },
        ("description", schema.description.text.as_str().into()),
        ("description_kind", description_kind(&schema.description)),
        ("deprecated", schema.deprecated.into()),
        (
            "deprecation_message",
            schema.deprecation_message.as_str().into(),
        ),
        ("required", schema.required.into()),
        ("optional", schema.optional.into()),
        ("computed", schema.computed.into()),
        ("sensitive", schema.sensitive.into()),
        ("write_only", schema.write_only.into()),
    ])
}

fn nesting(nesting: Nesting) -> Json {
    Json::from(match nesting {
        Nesting::Single => "single",
        Nesting::Group => "group",
        Nesting::List => "list",
        Nesting::Set => "set",
        Nesting::Map => "map",
    })
}

fn description_kind(description: &Description) -> Json {
    if description.markdown {
        "markdown"
    } else {
        "plain"
    }
    .into()
}

fn identity(schema: &IdentitySchema) -> Json {
    let attributes = schema.block.attributes.iter().map(|(name, attribute)| {
        let described = sparse([
            ("type", type_to_json(&attribute.ty)),
            ("description", attribute.description.text.as_str().into()),
            ("required_for_import", attribute.required.into()),
            ("optional_for_import", attribute.optional.into()),
        ]);
        (&**name, described)
    });
    sparse([
        ("version", schema.version.into()),
        ("attributes", attributes.collect()),
    ])
}

fn function(signature: &FunctionSignature) -> Json {
    let parameter = |parameter: &FunctionParameter| {
        sparse([
            ("name", parameter.name.as_str().into()),
            ("description", parameter.description.as_str().into()),
            ("is_nullable", parameter.allow_null.into()),
            ("type", type_to_json(&parameter.ty)),
        ])
    };
    sparse([
        ("description", signature.description.as_str().into()),
        ("summary", signature.summary.as_str().into()),
        (
            "deprecation_message",
            signature.deprecation_message.as_str().into(),
        ),
        ("return_type", type_to_json(&signature.return_type)),
        (
            "parameters",
            signature.parameters.iter().map(parameter).collect(),
        ),
        (
            "variadic_parameter",
            signature.variadic.as_ref().map(parameter).into(),
        ),
    ])
}
