//! Reads what a plugin prints, without pause so that the plugin never blocks. It goes to the log,
//! to the views, and into the "last output" of an error.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::task::block_in_place;
use tracing::Level;

use crate::provider::{LogLine, LogSink};
use planwalk_lang::addr;

/// Longer lines are read in pieces, so that a plugin cannot fill our memory.
const LONGEST_LINE: u64 = 1 << 20;
const LONGEST_SHOWN: usize = 2000;
const KEPT_LINES: usize = 40;

pub(super) struct Output {
    pub provider: addr::Provider,
    sink: Arc<RwLock<Option<LogSink>>>,
    last: Mutex<LastOutput>,
    in_flight: Mutex<Vec<addr::ResourceInstance>>,
}

#[derive(Default)]
struct LastOutput {
    lines: VecDeque<String>,
    /// A Go crash gives its cause first, and then every goroutine's stack.
    crashed: bool,
}

/// A line of a provider's structured log.
#[derive(Deserialize)]
struct Record {
    #[serde(rename = "@level")]
    level: String,
    #[serde(rename = "@message")]
    message: String,
    tf_resource_type: Option<String>,
    tf_data_source_type: Option<String>,
}

/// Marks a call about one object as in flight, for as long as it is held.
pub(super) struct InFlight<'a>(&'a Output, &'a addr::ResourceInstance);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let mut in_flight = self.0.in_flight.lock();
        if let Some(position) = in_flight.iter().position(|address| address == self.1) {
            in_flight.swap_remove(position);
        }
    }
}

impl Output {
    pub(crate) fn new(provider: addr::Provider, sink: Arc<RwLock<Option<LogSink>>>) -> Self {
        Self {
            provider,
            sink,
            last: Mutex::default(),
            in_flight: Mutex::default(),
        }
    }

    pub(crate) fn attribute_to<'a>(&'a self, address: &'a addr::ResourceInstance) -> InFlight<'a> {
        self.in_flight.lock().push(address.clone());
        InFlight(self, address)
    }

    /// The plugin's last lines. Its log below the level of warnings is left out, as it may hold
    /// secrets.
    pub(crate) fn last(&self) -> String {
        self.last.lock().lines.make_contiguous().join("\n")
    }

    pub(crate) async fn drain(self: Arc<Self>, stream: impl AsyncRead + Unpin) {
        let mut stream = BufReader::new(stream);
        let mut line = Vec::new();
        // The rest of an overlong line has no level of its own.
        let mut is_continuation = false;
        while let Ok(1..) = (&mut stream)
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .await
        {
            if !is_continuation {
                self.accept(String::from_utf8_lossy(&line).trim_end());
            }
            is_continuation = !line.ends_with(b"\n");
            line.clear();
        }
    }

    pub(crate) fn accept(&self, line: &str) {
        let record = if line.starts_with('{') {
            serde_json::from_str::<Record>(line).ok()
        } else {
            None
        };
        let level = match &record {
            Some(record) => record.level.parse().ok(),
            None => plain_level(line),
        };
        if tracing::enabled!(target: "provider", Level::ERROR) {
            // A log that nobody reads can block, and this thread also carries signals and states.
            block_in_place(|| self.trace(level.unwrap_or(Level::DEBUG), line));
        }
        if line.is_empty() || level.is_some_and(|level| level > Level::INFO) {
            return;
        }
        let text = record.as_ref().map_or(line, |record| &record.message);
        let text = &text[..text.floor_char_boundary(LONGEST_SHOWN)];
        if level != Some(Level::INFO) {
            self.last.lock().push(text);
        }
        let sink = self.sink.read().clone();
        if let Some(sink) = sink {
            let type_name = record.as_ref().and_then(|r| {
                r.tf_resource_type
                    .as_deref()
                    .or(r.tf_data_source_type.as_deref())
            });
            sink(LogLine {
                provider: self.provider.clone(),
                address: self.sole_call(type_name),
                text: text.into(),
            });
        }
    }

    /// The object that a log line is about, if only one call in flight can have written it.
    fn sole_call(&self, type_name: Option<&str>) -> Option<addr::ResourceInstance> {
        let in_flight = self.in_flight.lock();
        let mut candidates = in_flight
            .iter()
            .filter(|address| type_name.is_none_or(|name| **address.type_name() == *name));
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => Some(only.clone()),
            _ => None,
        }
    }

    fn trace(&self, level: Level, line: &str) {
        let provider = &*self.provider.type_name;
        match level {
            Level::ERROR => tracing::error!(target: "provider", provider, "{line}"),
            Level::WARN => tracing::warn!(target: "provider", provider, "{line}"),
            Level::INFO => tracing::info!(target: "provider", provider, "{line}"),
            Level::DEBUG => tracing::debug!(target: "provider", provider, "{line}"),
            Level::TRACE => tracing::trace!(target: "provider", provider, "{line}"),
        }
    }
}

/// Go's own logger gives a date and time, then by convention `[LEVEL]`. A structured line that
/// could not be read, being cut short, is treated as the most private kind.
fn plain_level(line: &str) -> Option<Level> {
    if line.starts_with("{\"@") {
        return Some(Level::TRACE);
    }
    let start = &line[..line.floor_char_boundary(48)];
    if start.starts_with("panic") {
        return None;
    }
    start.split_once('[')?.1.split_once(']')?.0.parse().ok()
}

impl LastOutput {
    fn push(&mut self, line: &str) {
        if !self.crashed && (line.starts_with("panic: ") || line.starts_with("fatal error: ")) {
            self.crashed = true;
            self.lines.clear();
        }
        if self.lines.len() == KEPT_LINES {
            if self.crashed {
                return;
            }
            self.lines.pop_front();
        }
        self.lines.push_back(line.into());
    }
}
