//! What installing prints: lines or JSON messages, and progress bars on a terminal.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use planwalk_ui::text::escape;
use serde_json::json;

use crate::cli::{Exit, Invocation, println};
use crate::report;
use planwalk_lang::addr::Provider;
use planwalk_lang::config::{LANGUAGE_VERSION, ManifestRecord};
use planwalk_lang::diag::Diagnostics;
use planwalk_remote::install::Transfers;
use planwalk_remote::install::modules::redact;
use planwalk_remote::install::providers::Selection;

pub(super) struct Output<'a> {
    invocation: &'a Invocation,
    json: bool,
    screen: MultiProgress,
    bars: Mutex<BTreeMap<String, ProgressBar>>,
}

impl<'a> Output<'a> {
    pub(super) fn text(invocation: &'a Invocation) -> Self {
        let shown = invocation.is_interactive() && std::io::stderr().is_terminal();
        let target = if shown {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        Output {
            invocation,
            json: false,
            screen: MultiProgress::with_draw_target(target),
            bars: Mutex::default(),
        }
    }

    pub(super) fn json(invocation: &'a Invocation) -> Self {
        let output = Output {
            json: true,
            ..Output::text(invocation)
        };
        output.screen.set_draw_target(ProgressDrawTarget::hidden());
        let fields =
            json!({"type": "version", "terraform": LANGUAGE_VERSION.to_string(), "ui": "1.3"});
        emit(
            "info",
            concat!("planwalk ", env!("CARGO_PKG_VERSION")),
            fields,
        );
        output
    }

    /// The start or end of a stage. `code` names it for programs.
    pub(super) fn stage(&self, code: &str, text: &str) {
        if self.json {
            emit(
                "info",
                text,
                json!({"type": "init_output", "message_code": code}),
            );
        } else {
            println(text);
        }
    }

    pub(super) fn item(&self, text: &str) {
        if self.json {
            emit("info", text, json!({"type": "log"}));
        } else {
            println(format_args!("- {}", escape(text)));
        }
    }

    pub(super) fn module(&self, record: &ManifestRecord, fetched: bool) {
        let ManifestRecord { key, dir, .. } = record;
        if fetched {
            let version = record.version.as_ref().map(|version| format!(" {version}"));
            let source = redact(&record.source);
            self.item(&format!(
                "{key} in {dir} (fetched {source}{})",
                version.unwrap_or_default()
            ));
        } else {
            self.item(&format!("{key} in {dir}"));
        }
    }

    pub(super) fn selections(&self, selections: &BTreeMap<Provider, Selection>) {
        for (provider, Selection { locked, provenance }) in selections {
            self.item(&format!("{provider} {} ({provenance})", locked.version));
        }
    }

    /// Prints the diagnostics, and gives the exit status that they call for.
    pub(super) fn finish(&self, diagnostics: &Diagnostics) -> Exit {
        if self.json {
            for diagnostic in diagnostics {
                let (level, label) = if diagnostic.is_error() {
                    ("error", "Error")
                } else {
                    ("warn", "Warning")
                };
                let fields = json!({"type": "diagnostic", "diagnostic": report::diagnostic::document(diagnostic)});
                emit(level, &format!("{label}: {}", diagnostic.summary), fields);
            }
        } else {
            self.invocation.report(diagnostics);
        }
        Exit::success_if(!diagnostics.has_errors())
    }
}

fn emit(level: &str, text: &str, mut message: serde_json::Value) {
    message["@level"] = level.into();
    message["@message"] = text.into();
    message["@module"] = "terraform.ui".into();
    message["@timestamp"] = chrono::Utc::now()
        .to_rfc3339_opts(chrono::SecondsFormat::Micros, true)
        .into();
    println(message);
}

impl Transfers for Output<'_> {
    fn advanced(&self, name: &str, bytes: u64, total: Option<u64>) {
        let mut bars = self.bars.lock();
        let bar = bars.entry(name.to_owned()).or_insert_with(|| {
            let template = match total {
                Some(_) => "  {wide_msg} {bar:20} {bytes:>10} of {total_bytes:10}",
                None => "  {wide_msg} {bytes:>10}",
            };
            let style = ProgressStyle::with_template(template)
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = self.screen.add(ProgressBar::new(total.unwrap_or(0)));
            bar.with_style(style)
                .with_message(escape(name).into_owned())
        });
        bar.set_position(bytes);
    }

    fn ended(&self, name: &str) {
        if let Some(bar) = self.bars.lock().remove(name) {
            bar.finish_and_clear();
        }
    }
}
