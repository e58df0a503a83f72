//! The plugin protocol's encoding of values.

mod read;
mod write;

pub use read::decode;
pub use write::encode;

/// The extension code of an unknown with refinements. Any other extension is a plain unknown.
const REFINED_UNKNOWN: i8 = 12;

/// The keys of the map inside that extension.
const KEY_IS_NULL: i64 = 1;
const KEY_PREFIX: i64 = 2;
const KEY_LOWER: i64 = 3;
const KEY_UPPER: i64 = 4;
const KEY_MIN_LENGTH: i64 = 5;
const KEY_MAX_LENGTH: i64 = 6;
