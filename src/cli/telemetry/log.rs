//! `TF_LOG`, `TF_LOG_CORE`, `TF_LOG_PROVIDER` and `TF_LOG_PATH`.

use std::fmt::{self, Write as _};
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_ui::text::escape;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};

use crate::cli::term::{eprint, signals};

/// Other libraries' events are left out: some of them quote requests, credentials included.
const TARGETS: [(&str, &str); 2] = [("planwalk", "TF_LOG_CORE"), ("provider", "TF_LOG_PROVIDER")];

/// Any other word, such as `1` or `json`, means everything.
fn level(environment: &Environment, variable: &str) -> LevelFilter {
    let Some(word) = environment.get(variable).or(environment.get("TF_LOG")) else {
        return LevelFilter::OFF;
    };
    if word.parse::<u8>().is_ok() {
        return LevelFilter::TRACE;
    }
    word.parse().unwrap_or(LevelFilter::TRACE)
}

pub(super) fn is_on(environment: &Environment) -> bool {
    TARGETS
        .iter()
        .any(|(_, variable)| level(environment, variable) != LevelFilter::OFF)
}

pub(super) fn layer(environment: &Environment) -> Result<Option<super::Layer>, Diagnostic> {
    if !is_on(environment) {
        return Ok(None);
    }
    let open = |path: &str| {
        OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(environment.path(path))
            .map_err(|error| {
                Diagnostic::warning("Cannot open TF_LOG_PATH")
                    .detail(format!("{path}: {error}. Nothing is logged."))
            })
    };
    let log = Log {
        file: environment.get("TF_LOG_PATH").map(open).transpose()?,
        json: environment
            .get("TF_LOG")
            .is_some_and(|word| word.eq_ignore_ascii_case("json")),
    };
    let levels = TARGETS.map(|(target, variable)| (target, level(environment, variable)));
    Ok(Some(log.with_filter(Targets::from_iter(levels)).boxed()))
}

struct Log {
    /// Standard error if there is none.
    file: Option<File>,
    json: bool,
}

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (mut message, mut fields) = (String::new(), String::new());
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(fields, " {name}={value:?}"),
            };
        });
        message += &fields;
        let time = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true);
        let (level, module) = (event.metadata().level(), event.metadata().target());
        let line = if self.json {
            let level = level.as_str().to_lowercase();
            format!(
                "{}\n",
                serde_json::json!({"@timestamp": time, "@level": level, "@module": module, "@message": message})
            )
        } else {
            format!("{time} [{level}] {module}: {}\n", escape(&message))
        };
        // One write a line, so that threads and processes can share the file.
        match self.file.as_ref() {
            Some(mut file) => drop(file.write_all(line.as_bytes())),
            // A reader that takes nothing must not hold up the last save of the state.
            None if signals::is_exiting() => {}
            None => eprint(line),
        }
    }
}
