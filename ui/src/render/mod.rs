//! Text for scrollbacks, pipelines and pull requests.

pub mod diagnostic;
pub mod live;
