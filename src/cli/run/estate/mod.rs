//! Planning and applying many root modules in one run.
#![allow(dead_code, unused)]

mod plan;
mod view;

pub(crate) use plan::{EstatePlan, PlannedRoot, RootPlan, StillUsed};
