//! `init -all`

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use planwalk_lang::addr::Provider;
use planwalk_lang::config::ManifestRecord;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::parallel;
use planwalk_remote::backend::StateSession;
use planwalk_remote::install::DownloadObserver;
use planwalk_remote::install::modules::ModuleStatus;
use planwalk_remote::install::providers::Selection;
use planwalk_ui::text::{escape, plural};
use serde_json::json;

use crate::cli::estate::{Estate, Root, root_diagnostics};
use crate::cli::flags::EstateFlags;
use crate::cli::project::Project;
use crate::cli::project::init::{self, BackendChange, InitObserver, InitOptions, OpenState};
use crate::cli::shared::install_output::InstallOutput;
use crate::cli::term::{CommandResult, Exit, Failure, json_messages, println};

pub(super) fn run(
    output: &InstallOutput,
    project: &Project,
    flags: &EstateFlags,
    options: &InitOptions,
) -> CommandResult {
    let fail = |errors: Diagnostics| {
        output.report(&errors);
        Failure::already_shown()
    };
    refuse_single_root_options(options).map_err(|error| fail(error.into()))?;
    // What a pipe gives is kept in the log, and the estate is loaded twice.
    project.environment.reads().start();
    let estate = Estate::load(project, flags, &options.load.variables).map_err(fail)?;
    output.report(&estate.warnings);
    let results = init_roots(&estate, output, &for_any_root(options, project));
    if results.is_empty() {
        output.stage("no_roots_selected", root_diagnostics::NONE_SELECTED);
        return Ok(Exit::Success);
    }
    if !output.json {
        output.report(&root_diagnostics::named(&results));
    }
    let roots = plural(results.len(), "root");
    let failed = results
        .iter()
        .filter(|(_, diagnostics)| diagnostics.has_errors());
    let failed: Vec<_> = failed.map(|(name, _)| escape(name)).collect();
    if !failed.is_empty() {
        let text = format!(
            "Failed in {} of {roots}: {}.",
            failed.len(),
            failed.join(", ")
        );
        output.stage("roots_failed", &text);
        return Err(Failure::already_shown());
    }
    // Only now is it known whether -backend-config has given two roots one state.
    if !options.backend_config.is_empty() {
        Estate::load(project, &EstateFlags::default(), &options.load.variables).map_err(fail)?;
    }
    let text = format!("Terraform has been successfully initialized! ({roots})");
    output.stage("output_init_success_message", &text);
    Ok(Exit::Success)
}

fn refuse_single_root_options(options: &InitOptions) -> Result<(), Diagnostic> {
    let (name, reason) = if options.from_module.is_some() {
        ("-from-module", "It fills one empty directory.")
    } else if options.backend_change == BackendChange::Migrate {
        (
            if options.force_copy {
                "-force-copy"
            } else {
                "-migrate-state"
            },
            "One slip in a setting that the roots share would copy their states over each other.",
        )
    } else {
        return Ok(());
    };
    Err(
        Diagnostic::error(format!("{name} cannot be used with -all"))
            .detail(reason)
            .help("Run it in one root at a time, with -chdir=DIR."),
    )
}

/// The options with paths that mean the same in each root's directory.
fn for_any_root(options: &InitOptions, project: &Project) -> InitOptions {
    let absolute = |path: &str| project.path(path).to_string_lossy().into_owned();
    let mut options = options.clone();
    options.downloads = Some(Arc::default());
    for dir in options.plugin_dirs.iter_mut().filter(|dir| !dir.is_empty()) {
        *dir = absolute(dir);
    }
    // A file that is not here is one that each root has for itself.
    for text in &mut options.backend_config {
        if !text.contains('=') && project.path(&text).is_file() {
            *text = absolute(text);
        }
    }
    options
}

/// Directories go side by side. The workspaces of one take turns, because they share its files.
fn init_roots(
    estate: &Estate,
    output: &InstallOutput,
    options: &InitOptions,
) -> Vec<(String, Diagnostics)> {
    let mut by_path: BTreeMap<&str, Vec<&Root>> = BTreeMap::new();
    for root in &estate.roots {
        by_path.entry(&root.path).or_default().push(root);
    }
    let has_mentioned_terms = AtomicBool::new(false);
    let results = parallel::map(&Vec::from_iter(by_path.into_values()), |workspaces| {
        let mut results = Vec::new();
        for root in workspaces.iter().filter(|root| root.is_selected) {
            let mut options = options.clone();
            options.load.variables = root.variables.clone();
            options.keeps_unused_providers = workspaces.len() > 1;
            options.is_workspace_listed = root.is_workspace_listed;
            let observer = RootObserver {
                output,
                has_mentioned_terms: &has_mentioned_terms,
                done: Mutex::default(),
                warnings: Mutex::default(),
            };
            let mut diagnostics = Diagnostics::new();
            _ = init::run(&root.project, &options, &observer, &mut diagnostics);
            results.push((root.name.clone(), observer.finish(root, diagnostics)));
        }
        results
    });
    results.into_iter().flatten().collect()
}

/// Keeps what one root's `init` tells for a single line, because other roots are at work too.
struct RootObserver<'a> {
    output: &'a InstallOutput<'a>,
    has_mentioned_terms: &'a AtomicBool,
    done: Mutex<Vec<String>>,
    warnings: Mutex<Diagnostics>,
}

impl RootObserver<'_> {
    /// Prints the root's line, and gives all of its diagnostics.
    fn finish(self, root: &Root, of_init: Diagnostics) -> Diagnostics {
        let mut diagnostics = self.warnings.into_inner();
        diagnostics.extend(of_init);
        let done = self.done.into_inner();
        let line = match diagnostics.iter().find(|it| it.is_error()) {
            Some(error) => format!("{}: FAILED ({})", root.name, error.summary),
            None if done.is_empty() => format!("{}: ready", root.name),
            None => format!("{}: ready ({})", root.name, done.join(", ")),
        };
        if !self.output.json {
            println(escape(&line));
            return diagnostics;
        }
        let fields = json!({"type": "init_root", "succeeded": !diagnostics.has_errors()});
        let messages = diagnostics.iter().map(json_messages::diagnostic);
        for mut message in messages.chain([json_messages::info(&line, fields)]) {
            message["root"] = root.name.as_str().into();
            println(message);
        }
        diagnostics
    }
}

impl InitObserver for RootObserver<'_> {
    fn stage(&self, code: &str, text: &str) {
        match code {
            "lock_info" => self.done.lock().push("lock file written".to_owned()),
            "backend_configured_success" => self.done.lock().push("backend configured".to_owned()),
            "registry_terms_message" if !self.has_mentioned_terms.swap(true, Ordering::Relaxed) => {
                self.output.stage(code, text);
            }
            _ => {}
        }
    }

    fn item(&self, _: &str) {}

    fn module(&self, record: &ManifestRecord, status: ModuleStatus) {
        if status == ModuleStatus::Fetched {
            self.done
                .lock()
                .push(format!("module {} fetched", record.key));
        }
    }

    fn choosing(&self, _: &Provider, _: &str, _: bool) {}

    fn providers(&self, selections: &BTreeMap<Provider, Selection>) {
        for (provider, selection) in selections {
            self.done
                .lock()
                .push(format!("{} {}", provider.short(), selection.locked.version));
        }
    }

    fn warn(&self, warnings: &[Diagnostic]) {
        self.warnings.lock().extend(warnings.iter().cloned());
    }

    fn lock_state(&self, open: OpenState) -> Result<StateSession, Diagnostic> {
        self.output.lock_state(open)
    }

    fn confirm(&self, _: &str, _: &str) -> Option<bool> {
        None
    }
}

impl DownloadObserver for RootObserver<'_> {
    fn advanced(&self, name: &str, bytes: u64, total: Option<u64>) {
        self.output.advanced(name, bytes, total);
    }

    fn ended(&self, name: &str) {
        self.output.ended(name);
    }
}
