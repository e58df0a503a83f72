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

pub(crate) use compatible::assert_compatible;
pub(crate) use ignore::ignore_all_changes;
pub(crate) use ignore::ignore_changes;
pub(crate) use plan_valid::assert_plan_valid;
pub(crate) use problems::provider_bug;
pub(crate) use propose::{proposed_data, proposed_new};
pub(crate) use replace::replace_paths;
pub(crate) use write_only::{assert_write_only_null, null_write_only};
