//! The loop of plan, review and apply, and what any command that walks the graph needs around it.
//!
//! The command's own thread does the work. Everything shown goes through a queue to the outputs,
//! which have a thread to themselves, so that a slow terminal or pipe never slows the walk. Keys
//! and signals come back in two ways: an interrupt acts on the walk at once, and a decision waits
//! in a queue for the command's thread.

mod applying;
mod background;
mod command_line;
mod decisions;
mod generated_config;
mod history;
mod interrupts;
mod job;
mod markdown;
mod next;
mod operation;
mod output_handle;
mod outputs;
mod planning;
mod reviewing;
mod run_loop;
mod saved_plan;
mod selection;
mod state_lock;

pub use decisions::DecisionSender;
pub use job::{Goal, Job};
pub use markdown::write_markdown;
pub use operation::Operation;
pub use output_handle::OutputHandle;
pub use outputs::Outputs;
pub use run_loop::RunLoop;
pub use saved_plan::SavedPlan;
