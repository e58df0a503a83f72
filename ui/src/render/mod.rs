//! Text for scrollbacks, pipelines and pull requests.

mod blocks;

pub mod live;
pub mod markdown;
mod page;
pub mod plan;
pub mod state;
pub mod why;
