//! Planning and applying many root modules in one run.
//!
//! `run_loop` goes round `planning`, `reviewing`, `locking` and `applying` until `rounds` has nothing
//! left. Each root is worked on through a `root_run`, and reads the others through `remote_states`.

mod applying;
mod held_up;
mod locking;
mod outputs;
mod plan;
mod planning;
mod remote_states;
mod reviewing;
mod root_planning;
mod root_run;
mod rounds;
mod run_loop;
mod saved_plan;
mod still_used;
mod stored_links;
mod survey;
mod view;

pub(crate) use plan::{EstatePlan, PlannedRoot, RootPlan};
pub(crate) use run_loop::run_estate;
pub(crate) use saved_plan::SavedEstatePlan;
pub(crate) use survey::survey;
