//! Fixes: edits that mend a plan.

mod command;
