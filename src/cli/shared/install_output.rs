//! What installing prints: lines or JSON messages, and progress bars on a terminal.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use planwalk_lang::addr::Provider;
use planwalk_lang::config::ManifestRecord;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::backend::StateSession;
use planwalk_remote::install::DownloadObserver;
use planwalk_remote::install::modules::ModuleStatus;
use planwalk_remote::install::modules::redact;
use planwalk_remote::install::providers::Selection;
use planwalk_ui::render::Layout;
use planwalk_ui::text::escape;
use serde_json::json;

use super::state_access::HeldLocks;
use crate::cli::project::Project;
use crate::cli::project::init::{self, InitObserver, InitOptions, Initialised, OpenState};
use crate::cli::term::{self, CommandResult, Exit, Failure, Terminal, json_messages, println};

pub(crate) struct InstallOutput<'a> {
    terminal: &'a Terminal,
    pub json: bool,
    screen: MultiProgress,
    bars: Mutex<BTreeMap<String, ProgressBar>>,
    /// Present once a migration has locked a state.
    locks: Mutex<Option<HeldLocks>>,
}

impl<'a> InstallOutput<'a> {
    pub(crate) fn text(terminal: &'a Terminal) -> Self {
        let target = if terminal.is_interactive() && std::io::stderr().is_terminal() {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        Self {
            terminal,
            json: false,
            screen: MultiProgress::with_draw_target(target),
            bars: Mutex::default(),
            locks: Mutex::default(),
        }
    }

    pub(crate) fn json(terminal: &'a Terminal) -> Self {
        println(json_messages::version());
        Self {
            json: true,
            screen: MultiProgress::with_draw_target(ProgressDrawTarget::hidden()),
            ..Self::text(terminal)
        }
    }

    pub(crate) fn report(&self, diagnostics: &[Diagnostic]) {
        if self.json {
            for diagnostic in diagnostics {
                println(json_messages::diagnostic(diagnostic));
            }
        } else {
            self.terminal.report(diagnostics);
        }
    }

    fn speaks_as_terraform(&self) -> bool {
        !self.json && self.terminal.layout() == Layout::Terraform
    }

    /// Runs `init`, and prints its progress, its diagnostics and its last line.
    pub(crate) fn init(&self, project: &Project, options: &InitOptions) -> CommandResult {
        let mut diagnostics = Diagnostics::new();
        let result = init::run(project, options, self, &mut diagnostics);
        *self.locks.lock() = None;
        self.report(&diagnostics);
        match result {
            Ok(Initialised::EmptyDirectory) => self.stage(
                "output_init_empty_message",
                "Terraform initialized in an empty directory!\nWrite a .tf file, then run `planwalk init` again.",
            ),
            Ok(Initialised::Configuration) => self.stage(
                "output_init_success_message",
                "Terraform has been successfully initialized!",
            ),
            Err(_) => return Err(Failure::already_shown()),
        }
        Ok(Exit::Success)
    }
}

impl InitObserver for InstallOutput<'_> {
    fn stage(&self, code: &str, text: &str) {
        if self.json {
            println(json_messages::info(
                text,
                json!({"type": "init_output", "message_code": code}),
            ));
        } else {
            println(text);
        }
    }

    fn item(&self, text: &str) {
        if self.json {
            println(json_messages::info(text, json!({"type": "log"})));
        } else {
            println(format_args!("- {}", escape(text)));
        }
    }

    fn module(&self, record: &ManifestRecord, status: ModuleStatus) {
        let ManifestRecord { key, dir, .. } = record;
        if status != ModuleStatus::Fetched {
            return self.item(&format!("{key} in {dir}"));
        }
        let version = record.version.as_ref().map(|version| format!(" {version}"));
        let source = format!("{}{}", redact(&record.source), version.unwrap_or_default());
        if self.speaks_as_terraform() {
            println(escape(&format!("Downloading {source} for {key}...")));
            self.item(&format!("{key} in {dir}"));
        } else {
            self.item(&format!("{key} in {dir} (fetched {source})"));
        }
    }

    fn choosing(&self, provider: &Provider, constraints: &str, is_locked: bool) {
        if !self.speaks_as_terraform() {
            return;
        }
        let name = provider.short();
        self.item(&if is_locked {
            format!("Reusing previous version of {name} from the dependency lock file")
        } else if constraints.is_empty() {
            format!("Finding latest version of {name}...")
        } else {
            format!("Finding {name} versions matching {constraints:?}...")
        });
    }

    fn providers(&self, selections: &BTreeMap<Provider, Selection>) {
        for (provider, selection) in selections {
            let (version, provenance) = (&selection.locked.version, &selection.provenance);
            let package = format!("{} v{version}", provider.short());
            if !self.speaks_as_terraform() {
                self.item(&format!("{provider} {version} ({provenance})"));
            } else if selection.was_installed {
                self.item(&format!("Using previously-installed {package}"));
            } else {
                self.item(&format!("Installing {package}..."));
                self.item(&format!("Installed {package} ({provenance})"));
            }
        }
    }

    fn warn(&self, warnings: &[Diagnostic]) {
        self.report(warnings);
    }

    fn lock_state(&self, open: OpenState) -> Result<StateSession, Diagnostic> {
        let mut held = self.locks.lock();
        let locks = match held.take() {
            Some(locks) => locks,
            None => HeldLocks::new(self.terminal)?,
        };
        held.insert(locks).track(open)
    }

    fn confirm(&self, headline: &str, explanation: &str) -> Option<bool> {
        if !self.terminal.may_ask() {
            return None;
        }
        term::confirm(headline, explanation)
    }
}

impl DownloadObserver for InstallOutput<'_> {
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
