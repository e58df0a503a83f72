//! Version 2: a `format::Header` and then a `format::Body`, each a MessagePack map with named fields.
//!
//! A reader ignores the fields that it does not know, so the format can gain optional ones. If an
//! older reader would go wrong by ignoring an addition, or could not decode it (as with a new
//! variant), a plan that uses the addition must name a feature in the header's `requires`. A reader
//! checks those names before it looks at the body, and refuses any that it does not know.

mod format;
mod notes;
mod read;
mod shapes;
mod write;

pub(super) use read::read;
pub(super) use write::write;
