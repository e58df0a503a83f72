//! The engine's results as public documents, which the `ui` crate and other tools read.

pub(crate) mod answer;
pub(crate) mod configuration;
pub(crate) mod diagnostic;
pub(crate) mod estate;
pub(crate) mod events;
pub(crate) mod outputs;
pub(crate) mod plan;
pub(crate) mod schema;
mod shapes;
pub(crate) mod state;
pub(crate) mod value_text;
