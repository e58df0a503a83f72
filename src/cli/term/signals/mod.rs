//! What SIGINT, SIGTERM and SIGHUP do. `policy` has the table, and `listener` carries it out.

mod listener;
mod policy;

pub(crate) use listener::listen;
pub(crate) use listener::{
    Registration, Stoppable, is_exiting, register, wait_if_exiting, was_signalled,
};
pub(crate) use policy::{Phase, Reaction};
