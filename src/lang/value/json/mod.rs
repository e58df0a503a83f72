//! Values and types as JSON. Marks are ignored.

mod read;
mod types;
mod write;

pub use read::{decode, decode_implied};
pub use types::{decode_type, encode_type, type_to_json};
pub(crate) use write::write_string;
pub use write::{encode, encode_plain, to_json};

use serde::Deserialize;

use super::ValueError;

/// Reads one level of a document, leaving what is inside it as raw text. Going level by level
/// keeps numbers exact, and lets a value's type be read before the value that precedes it.
fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, ValueError> {
    serde_json::from_str(text).map_err(malformed)
}

fn malformed(error: serde_json::Error) -> ValueError {
    if error.is_data() {
        // The library's own message would quote the data.
        return ValueError::new("the JSON does not have the shape that its type requires");
    }
    ValueError::new(format!("the JSON is malformed: {error}"))
}
