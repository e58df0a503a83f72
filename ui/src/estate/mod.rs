//! Many root modules as one plan and one run.

mod standing;

pub use standing::Standing;
