//! The command's side of the workbench. Each task runs on a thread, and none prints.

mod edits;
mod host;
mod jobs;
mod message;
mod next_plan;
mod preview;
mod reading;
mod refresh;
mod storing;
mod undo;
mod workspace;

pub(super) use host::Workbench;
pub(super) use workspace::Workspace;
