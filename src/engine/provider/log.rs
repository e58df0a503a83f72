//! Provider output for the views.

use std::sync::Arc;

use planwalk_lang::addr;

/// One line that a provider logged at level info or above, or printed.
#[derive(Clone, Debug)]
pub struct LogLine {
    pub provider: addr::Provider,
    /// Providers name only the resource type in their logs, so this is known only while a single
    /// call about that type is in flight.
    pub address: Option<addr::ResourceInstance>,
    /// As the provider wrote it, control characters included.
    pub text: String,
}

/// Must not block: the thread that calls it also carries every provider's answers.
pub(crate) type LogSink = Arc<dyn Fn(LogLine) + Send + Sync>;
