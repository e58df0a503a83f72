//! The flags that more than one command takes. Each is declared with clap as a long option, and
//! `syntax::go_flags` makes it behave as Go's flags do.

mod display;
mod loading;
mod report;
mod run;
mod state;
mod variables;

pub use display::{DisplayFlags, ScreenFlags};
pub use loading::LoadFlags;
pub use report::ReportFlags;
pub use run::{EngineFlags, ModeFlags, OutputFlags, RunFlags};
pub use state::{LockFlags, StateFlags};
pub use variables::VariableFlags;
