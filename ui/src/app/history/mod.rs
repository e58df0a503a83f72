//! The history screen: a list of past applies, each of which opens its review and its result.

mod list;
mod reopened;

pub use list::HistoryScreen;
