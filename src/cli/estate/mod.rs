//! The root modules below a directory, and the links between them. Nothing here prints or asks.
//!
//! `loading` has the steps in order: `discovery` finds the directories, `root` makes a project of
//! each workspace in them, `links` joins the roots, and `selection` applies the flags.

mod changed_files;
mod discovery;
mod links;
mod loading;
mod model;
mod order;
mod project_files;
mod root;
pub(crate) mod root_diagnostics;
mod selection;
mod shared_variables;
mod state_place;
mod static_scope;

pub(crate) use discovery::is_above_roots;
pub(crate) use model::{Estate, Link, LinkReason, Root, RootId};
pub(crate) use order::Order;
pub(crate) use state_place::StatePlace;
