//! The saved plan: the line `planwalk plan VERSION`, a CRC-32 of the rest (little-endian), and the
//! contents that `version_1` or `version_2` describes. Only the newest version is written.

mod causes;
mod errors;
mod estate;
mod file;
mod stored_enum;
#[cfg(test)]
mod tests;
mod values;
mod version_1;
mod version_2;

pub use estate::{SavedEstate, SavedRoot, SavedRootPlan, is_saved_estate};
pub use file::{is_saved_plan, read_file};
