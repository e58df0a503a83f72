//! Everything that a person reads from planwalk. It knows nothing of the engine.

#[doc(hidden)]
pub mod address;
#[doc(hidden)]
pub mod app;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod document;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod render;
#[doc(hidden)]
pub mod review;
#[doc(hidden)]
pub mod text;

mod effect;
mod graph;
mod parallel;
mod role;
