//! The loop of plan, review and apply, and what any command that walks the graph needs around it.
//!
//! The command's own thread does the work. Everything shown goes through a queue to the outputs,
//! which have a thread to themselves, so that a slow terminal or pipe never slows the walk. Keys
//! and signals come back in two ways: an interrupt acts on the walk at once, and a decision waits
//! in a queue for the command's thread.

mod address_file;
mod applying;
mod approval;
mod asking;
mod background;
mod causes;
mod closing;
mod command_line;
mod decisions;
mod destination;
mod edits;
pub(crate) mod estate;
mod file_watcher;
mod fix_background;
mod fix_command;
mod fix_offers;
mod fix_preview;
mod fix_writing;
mod fixing;
mod fixing_failure;
mod gates;
mod generated_config;
mod held_lock;
mod interrupts;
mod job;
mod locking;
mod next;
mod operation;
mod output_handle;
mod outputs;
mod planning;
mod reviewing;
mod rounds;
mod run_loop;
mod saved_plan;
mod selection;
mod state_lock;
mod timing_files;

pub(crate) use background::{BackgroundThreads, stop_walk};
pub(crate) use command_line::shell_word;
pub(crate) use decisions::DecisionSender;
pub(crate) use fix_command::FixCommand;
pub(crate) use gates::Gates;
pub(crate) use job::{Goal, Job};
pub(crate) use operation::Operation;
pub(crate) use output_handle::OutputHandle;
pub(crate) use outputs::Outputs;
pub(crate) use run_loop::RunLoop;
pub(crate) use saved_plan::SavedPlan;
