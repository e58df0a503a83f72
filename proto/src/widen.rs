//! A protocol 5 schema as a protocol 6 one, which can say all that it can.

use crate::{tfplugin5 as v5, tfplugin6 as v6};

impl From<v5::Schema> for v6::Schema {
    fn from(schema: v5::Schema) -> Self {
        Self {
            version: schema.version,
            block: schema.block.map(block),
        }
    }
}

fn block(block: v5::Block) -> v6::Block {
    v6::Block {
        attributes: block.attributes.into_iter().map(attribute).collect(),
        blocks: block.blocks.into_iter().map(nested_block).collect(),
        description: block.description,
        description_format: block.description_format,
        deprecated: block.deprecated,
        deprecation_message: block.deprecation_message,
    }
}

fn nested_block(nested: v5::NestedBlock) -> v6::NestedBlock {
    v6::NestedBlock {
        name: nested.name,
        block: nested.block.map(block),
        nesting: nested.nesting,
        min_items: nested.min_items,
        max_items: nested.max_items,
    }
}

fn attribute(attribute: v5::Attribute) -> v6::Attribute {
    v6::Attribute {
        name: attribute.name,
        type_json: attribute.type_json,
        description: attribute.description,
        required: attribute.required,
        optional: attribute.optional,
        computed: attribute.computed,
        sensitive: attribute.sensitive,
        description_format: attribute.description_format,
        deprecated: attribute.deprecated,
        nested: None,
        write_only: attribute.write_only,
        deprecation_message: attribute.deprecation_message,
    }
}
