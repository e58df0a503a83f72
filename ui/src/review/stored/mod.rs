//! A state made ready to browse and search, with its secrets hidden.

mod item;
mod secrets;
mod state;

pub(crate) use item::{Item, Leaf};
pub use state::StoredState;
