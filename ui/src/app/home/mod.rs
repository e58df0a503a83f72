//! The home screen: a row for each root of an estate, filled in as the answers arrive.

mod detail;
mod event_loop;
mod facts;
mod rows;
mod screen;

pub use event_loop::show_home;
pub use facts::{Answer, Finding, HomeRoot, LastApply, Lock, Pending};
pub use screen::{HomeChoice, HomeScreen};
