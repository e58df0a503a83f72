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

/// Runs `work` on a thread with less stack than any that planwalk starts.
pub fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(work).unwrap().join().unwrap();
}
