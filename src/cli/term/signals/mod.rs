//! What SIGINT, SIGTERM and SIGHUP do. `policy` has the table, and `listener` carries it out.

mod listener;
mod policy;

pub use listener::{Registration, Stoppable, listen, register, wait_if_exiting};
pub use policy::{Phase, Reaction};
