//! Logs (`TF_LOG`) and traces (`OTEL_TRACES_EXPORTER`). With neither asked for, no subscriber is
//! installed, and each `tracing` call costs one comparison.

mod log;
mod traces;

use std::io::IsTerminal;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use tracing_subscriber::prelude::*;

use super::term::eprint;
use crate::report;

/// Dropping it ends the command's span, and sends the spans that are still waiting.
pub(crate) struct Guard {
    _trace: Option<traces::Trace>,
}

pub(crate) fn start(environment: &Environment, command: &str) -> Guard {
    let log = log::layer(environment).unwrap_or_else(warn);
    let (spans, trace) = traces::start(environment, command)
        .unwrap_or_else(warn)
        .unzip();
    let layers: Vec<_> = log.into_iter().chain(spans).collect();
    if !layers.is_empty() {
        // A process has one subscriber. If it runs several commands, the first one's serves them all.
        let _ =
            tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layers));
        tracing::info!("planwalk {} runs {command:?}", env!("CARGO_PKG_VERSION"));
    }
    Guard { _trace: trace }
}

/// Whether log lines would be drawn over the full screen.
pub(crate) fn logs_to_terminal(environment: &Environment) -> bool {
    log::is_on(environment)
        && environment.get("TF_LOG_PATH").is_none()
        && std::io::stderr().is_terminal()
}

type Layer = Box<dyn tracing_subscriber::Layer<tracing_subscriber::Registry> + Send + Sync>;

/// Trouble with logs or traces never stops a command.
fn warn<T>(warning: Diagnostic) -> Option<T> {
    eprint(report::diagnostic::text(
        &[warning],
        false,
        Default::default(),
    ));
    None
}
