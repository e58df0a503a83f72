//! The state browser: stored objects beside their attributes. With a [`Host`] behind it, it is the
//! workbench, which can also edit the state.

mod answers;
mod detail;
mod dialog;
mod event_loop;
mod host;
mod keys;
mod links;
mod menus;
mod outline;
mod picker;
mod rows;
mod screen;
mod search;

pub use event_loop::show_workbench;
pub use host::{Answer, Edit, EditPreview, Host, Outcome, Section, Snapshot, Sources, Task};
pub use screen::StateBrowser;
