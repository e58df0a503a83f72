//! The screens and text views, driven through the crate's interface with no engine behind them.

mod ask;
mod destination;
mod estate_review;
mod estate_run;
mod fixes;
mod lines;
mod live_screens;
mod notices;
mod review_layout;
mod review_screen;
mod settings;
mod story;
mod workbench;
