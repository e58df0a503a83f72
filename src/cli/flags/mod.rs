//! The flags that more than one command takes. Each is declared with clap as a long option, and
//! `syntax::go_flags` makes it behave as Go's flags do.

mod alias;
mod display;
mod estate;
mod loading;
mod report;
mod run;
mod state;
mod variables;

pub(crate) use alias::Alias;
pub(crate) use display::{DisplayFlags, LayoutName, ScreenFlags};
pub(crate) use estate::EstateFlags;
pub(crate) use loading::LoadFlags;
pub(crate) use report::ReportFlags;
pub(crate) use run::{
    DEFAULT_PARALLEL_ROOTS, DEFAULT_PARALLELISM, EngineFlags, EstateRunFlags, ModeFlags,
    OutputFlags, RunFlags,
};
pub(crate) use state::{InstanceFilter, LockFlags, StateFlags};
pub(crate) use variables::VariableFlags;
