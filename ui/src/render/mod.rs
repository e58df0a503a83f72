//! Text for scrollbacks, pipelines and pull requests.

mod blocks;
mod deferred;
mod estate;
mod layout;
mod left_out;
mod page;

pub mod comparison;
pub mod fix;
pub mod history;
pub mod live;
pub mod markdown;
pub mod plan;
pub mod state;
pub mod terraform;
pub mod why;

pub use layout::{Layout, TextOptions};
