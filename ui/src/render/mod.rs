//! Text for scrollbacks, pipelines and pull requests.

mod blocks;
mod layout;

pub mod comparison;
pub mod live;
pub mod markdown;
mod page;
pub mod plan;
pub mod state;
pub mod terraform;
pub mod why;

pub use layout::Layout;
