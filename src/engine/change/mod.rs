//! The rules for changing one object, as pure functions of its schema and of unmarked values.

mod compatible;
mod ignore;
mod pairing;
mod plan_valid;
mod problems;
mod propose;
mod replace;
#[cfg(test)]
mod tests;
mod write_only;

pub use compatible::assert_compatible;
pub use ignore::{ignore_all_changes, ignore_changes};
pub use plan_valid::assert_plan_valid;
pub use problems::provider_bug;
pub use propose::{proposed_data, proposed_new};
pub use replace::replace_paths;
pub use write_only::{assert_write_only_null, null_write_only};
