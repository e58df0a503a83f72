//! `moved` and `removed` blocks, and the moves that adding or dropping `count` implies.

mod checks;
mod removed;
mod routing;
mod statement;

pub(super) use checks::{check_sources_are_gone, check_statements};
pub(super) use removed::removal;
pub(super) use routing::{Moves, apply};
