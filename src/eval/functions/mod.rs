//! The built-in functions, one file per family.

mod environment;
mod function;

pub use environment::{Environment, Phase, ResultRecord};
pub use function::{Arguments, CallError, Function, Host, Parameter};

/// The built-in function called `name` or `core::name`.
///
/// `try` and `can` are listed for their signatures, but take expressions rather than values, so
/// the evaluator runs them itself.
pub fn lookup(name: &str) -> Option<&'static Function> {
    todo!("{name}")
}

/// Every built-in function, sorted by name.
pub fn all() -> impl Iterator<Item = &'static Function> {
    std::iter::empty()
}
