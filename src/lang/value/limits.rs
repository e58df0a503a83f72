//! The limits on what a configuration may build. `docs/limits.md` describes them.

use super::Value;
pub(crate) use super::number::MAX_EXPONENT;

/// Containers inside containers, in a value, a type, or a JSON, YAML or msgpack document.
pub(crate) const MAX_NESTING: usize = 256;
/// Elements of one collection.
pub(crate) const MAX_COLLECTION: usize = 4_000_000;
/// Bytes of one string.
pub(crate) const MAX_STRING: usize = 128 << 20;
/// [`Value::weight`] of one value. Sharing makes it cheap to build what could never be written out.
pub(crate) const MAX_WEIGHT: u64 = 4 << 30;
/// What [`Value::weight`] counts for each value, besides its text and children.
pub(super) const VALUE_WEIGHT: u64 = 32;
/// Instances of one resource or module call.
pub const MAX_INSTANCES: usize = 1_000_000;
/// Module calls inside module calls.
pub(crate) const MAX_MODULE_DEPTH: usize = 100;
/// Values that the aliases of one YAML document may stand for.
pub(crate) const MAX_YAML_ALIAS_VALUES: usize = 1_000_000;
/// Loop turns, splat elements and generated blocks in one evaluation. The product of the sizes
/// of nested loops is held to it too, so that they are refused before they run.
pub(crate) const MAX_ITERATIONS: usize = 200_000_000;

/// A limit that was passed. The message names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Exceeded {
    #[error("the value is nested deeper than the nesting limit of {MAX_NESTING} levels")]
    Nesting,
    #[error("the collection is larger than the collection size limit of {MAX_COLLECTION} elements")]
    Collection,
    #[error("the string is longer than the string size limit of {} MiB", MAX_STRING >> 20)]
    String,
    #[error("written out, the value would pass the value size limit of {} GiB", MAX_WEIGHT >> 30)]
    Weight,
    #[error("the loops take more turns than the iteration limit of {MAX_ITERATIONS}")]
    Iterations,
}

/// Call before building a collection of `count` elements.
pub(crate) fn check_collection(count: usize) -> Result<(), Exceeded> {
    if count > MAX_COLLECTION {
        Err(Exceeded::Collection)
    } else {
        Ok(())
    }
}

/// Call before building a string of `bytes` bytes.
pub(crate) fn check_string(bytes: usize) -> Result<(), Exceeded> {
    if bytes > MAX_STRING {
        Err(Exceeded::String)
    } else {
        Ok(())
    }
}

pub(crate) fn check_nesting(depth: usize) -> Result<(), Exceeded> {
    if depth > MAX_NESTING {
        Err(Exceeded::Nesting)
    } else {
        Ok(())
    }
}

/// Checks a value that was just built from checked parts. Takes constant time.
pub fn check(value: &Value) -> Result<(), Exceeded> {
    check_nesting(value.depth())?;
    check_collection(value.count().unwrap_or(0))?;
    check_string(value.as_str().map_or(0, str::len))?;
    check_weight(value.weight())
}

pub(crate) fn check_weight(weight: u64) -> Result<(), Exceeded> {
    if weight > MAX_WEIGHT {
        Err(Exceeded::Weight)
    } else {
        Ok(())
    }
}
