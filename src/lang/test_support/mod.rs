//! What the unit tests of this crate share.

mod functions;
mod project;
pub mod random;
mod scope;

pub use functions::{Functions, attribute, error, refusal, value};
pub use project::Project;
pub use scope::TestScope;

use crate::eval::functions::FunctionContext;
use crate::system::Environment;

/// A context in which no relative path names a file.
pub fn function_context() -> FunctionContext {
    FunctionContext::new(Environment::empty("/nonexistent"))
}
