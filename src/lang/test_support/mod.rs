//! What the unit tests of this crate share.

mod functions;
mod project;
pub(crate) mod random;
mod scope;

pub(crate) use functions::{Functions, attribute, error, refusal, value};
pub(crate) use project::Project;
pub(crate) use scope::TestScope;

use crate::eval::functions::FunctionContext;
use crate::system::Environment;

/// A context in which no relative path names a file.
pub(crate) fn function_context() -> FunctionContext {
    FunctionContext::new(Environment::empty("/nonexistent"))
}

/// Runs `work` on a thread with less stack than any that planwalk starts.
pub(crate) fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(work).unwrap().join().unwrap();
}
