//! Keeps a command's trace open until the command ends.

use planwalk_lang::diag::Diagnostic;
use planwalk_remote::traces;

use crate::cli::Environment;

pub(super) struct Trace(traces::Trace);

pub(super) fn start(
    env: &Environment,
    command: &str,
) -> Result<Option<(super::Layer, Trace)>, Diagnostic> {
    let env = &planwalk_lang::system::Environment::new(".", &env.0);
    let started = traces::Trace::start(env, command)?;
    Ok(started.map(|(layer, trace)| (layer, Trace(trace))))
}

impl Drop for Trace {
    fn drop(&mut self) {
        if let Err(warning) = self.0.finish() {
            super::warn::<()>(warning);
        }
    }
}
