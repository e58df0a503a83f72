//! `moved` and `removed` blocks, and the moves that adding or dropping `count` implies.

mod checks;
mod dependencies;
mod guards;
pub(crate) mod parts;
mod previous;
mod removed;
mod routing;
mod sources;
mod statement;
#[cfg(test)]
mod tests;

pub(super) use checks::{check_imports, check_sources_are_gone, check_statements};
pub(super) use guards::guards_destroy;
pub use previous::previous_addresses;
pub(super) use removed::Removals;
pub(super) use routing::{Moves, Origin, apply, undo};
