//! Skipping changes of a plan, or keeping only some.
//!
//! Nothing here predicts what a choice does. It is planned, and the two plans are compared.

mod addresses;
mod difference;
mod flags;
mod preview;

pub use difference::{OutputDifference, Why};
pub use flags::{SelectionFlags, equivalent_flags};
pub use preview::{Choice, Preview, preview};
