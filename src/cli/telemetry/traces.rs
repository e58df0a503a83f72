//! Keeps a command's trace open until the command ends.

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_remote::traces;

pub(super) struct Trace(traces::Trace);

pub(super) fn start(
    environment: &Environment,
    command: &str,
) -> Result<Option<(super::Layer, Trace)>, Diagnostic> {
    let started = traces::Trace::start(environment, command)?;
    Ok(started.map(|(layer, trace)| (layer, Trace(trace))))
}

impl Drop for Trace {
    fn drop(&mut self) {
        if let Err(warning) = self.0.finish() {
            super::warn::<()>(warning);
        }
    }
}
