//! The live views, fed a run that is written out event by event.

mod lines;
mod screens;
mod settings;
mod story;
