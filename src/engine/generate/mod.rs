//! Configuration for an imported object that has none. `plan -generate-config-out` lists every
//! argument, and `fix config` the fewest.

mod arguments;
mod judge;
mod minimal_block;
mod references;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use arguments::fewest_arguments;
pub(crate) use judge::{ProviderJudge, differing_attributes};
pub(crate) use minimal_block::MinimalBlock;
pub use minimal_block::MinimalBlocks;
pub(crate) use references::References;
pub(crate) use write::{Argument, json_document};

use planwalk_lang::addr::{LocalProviderConfig, ResourceInstance};
use planwalk_lang::schema::{Attribute, Block};
use planwalk_lang::value::Value;
use write::{Unset, Writer};

/// Whether a body is that of the resource itself, or of something inside it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Resource,
    Nested,
}

/// The formatted `resource` block for an object, with every argument. Secrets are written as null.
pub(crate) fn resource_block(
    address: &ResourceInstance,
    provider: Option<&LocalProviderConfig>,
    schema: &Block,
    object: &Value,
) -> String {
    let mut substitute = |_: Argument, _: &Value| None;
    let mut writer = Writer::new(address, provider, Unset::Listed, &mut substitute);
    writer.body(schema, &configurable(schema, object), Level::Resource);
    writer.finish(&[])
}

/// A formatted nested block, with the arguments that say something. Zero and false do, since a
/// default may be something else.
pub(crate) fn nested_block(name: &str, schema: &Block, object: &Value) -> String {
    let mut substitute = |_: Argument, _: &Value| None;
    let mut writer = Writer::nested(name, &mut substitute);
    writer.body(
        schema,
        &keep_arguments(schema, object, Level::Nested),
        Level::Nested,
    );
    writer.finish(&[])
}

/// What the block that [`resource_block`] writes decodes to.
fn configurable(schema: &Block, object: &Value) -> Value {
    keep_arguments(schema, object, Level::Resource)
        .unmark_deep()
        .0
}

/// The older provider SDK declares every resource's `id` optional, though it cannot be set.
fn can_be_set(name: &str, attribute: &Attribute, level: Level) -> bool {
    let is_own_id = level == Level::Resource && name == "id" && attribute.computed;
    attribute.required || (attribute.optional && !is_own_id)
}

fn is_argument(name: &str, attribute: &Attribute, level: Level) -> bool {
    attribute.required || (can_be_set(name, attribute, level) && !attribute.deprecated)
}

fn keep_arguments(schema: &Block, object: &Value, level: Level) -> Value {
    let Some(entries) = object.entries() else {
        return object.clone();
    };
    let kept = entries.iter().map(|(name, value)| {
        let is_dropped = schema.attributes.get(name).is_some_and(|attribute| {
            // That SDK also stores an unset string as an empty one, which it may then refuse.
            let is_unset = !attribute.required && value.as_str() == Some("");
            let is_secret = attribute.sensitive
                || attribute.write_only
                || (attribute.nested.is_none() && value.has_marks_deep());
            is_unset || is_secret || !is_argument(name, attribute, level)
        });
        let value = match schema.child(name) {
            _ if is_dropped => Value::null(value.ty().clone()),
            Some((nesting, inner)) => {
                nesting.map_objects(value, |item| keep_arguments(inner, item, Level::Nested))
            }
            None => value.clone(),
        };
        (name.clone(), value)
    });
    object.with_entries(kept.collect())
}
