//! What the dialog shows for a choice, against plans that are made independently of it.

mod cases;
mod graphs;
mod project;
mod random_choices;
