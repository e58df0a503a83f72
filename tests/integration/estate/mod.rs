//! Many root modules in one command.

mod chain;
mod home;
mod late_links;
mod random;
mod roots_commands;
mod roots_finding;
mod roots_links;
mod roots_selection;
mod roots_support;
mod rounds;
mod runs;
mod saved_plans;
mod views;
