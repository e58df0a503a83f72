//! Logs and traces.

pub struct Guard;

pub fn start(_env: &super::Environment, _command: &str) -> Guard {
    Guard
}
