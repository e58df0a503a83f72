//! `init`: the backend, then modules, then providers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{ArgAction, Args, FromArgMatches};

use super::directory::{self, Needs};
use super::modules::{LoadFlags, with_installer};
use super::output::Output;
use crate::cli::{Invocation, Outcome, state};
use planwalk_lang::addr::Provider;
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_lang::config::{self, Config, Installed, Module};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_remote::install::providers::{self, Installer, Requirements, Sources};
use planwalk_remote::install::settings::{Location, Method};
use planwalk_remote::install::{HostRule, LockFile, Locked, Settings};

#[derive(Args)]
pub struct Arguments {
    /// Move modules and providers to the newest versions that fit, whatever the lock file says
    #[arg(long)]
    upgrade: bool,
    /// With readonly, check providers against the lock file and never change it
    #[arg(long, value_name = "MODE", value_parser = ["readonly"], conflicts_with = "upgrade")]
    lockfile: Option<String>,
    /// Take providers from this directory alone; may be repeated, and is remembered until -plugin-dir=""
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<String>,
    /// With -get=false, use only the modules that are already installed
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    get: bool,
    /// First copy this module into the directory, which must hold no configuration
    #[arg(long, value_name = "SOURCE")]
    from_module: Option<String>,
    /// With -input=false, never ask a question
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    input: bool,
    /// Print one JSON message a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    backend: state::InitArgs,
    #[command(flatten)]
    load: LoadFlags,
}

struct Init<'a> {
    arguments: &'a Arguments,
    invocation: &'a Invocation,
    output: &'a Output<'a>,
    settings: Arc<Settings>,
    methods: Vec<Method>,
    lock: LockFile,
}

/// `init` with no flags.
pub(super) fn run_plainly(invocation: &Invocation) -> Outcome {
    let defaults =
        Arguments::augment_args(clap::Command::new("init")).try_get_matches_from(["init"]);
    let arguments = defaults.and_then(|matches| Arguments::from_arg_matches(&matches));
    run(
        &arguments.map_err(|error| Diagnostic::error(error.to_string()))?,
        invocation,
    )
}

pub(super) fn run(arguments: &Arguments, invocation: &Invocation) -> Outcome {
    let output = if arguments.json {
        Output::json(invocation)
    } else {
        Output::text(invocation)
    };
    let mut diagnostics = Diagnostics::new();
    let ending = Init::new(arguments, invocation, &output, &mut diagnostics)
        .and_then(|init| init.run(&mut diagnostics));
    let exit = output.finish(&diagnostics);
    if let Some((code, text)) = ending.filter(|_| !diagnostics.has_errors()) {
        output.stage(code, text);
    }
    Ok(exit)
}

impl<'a> Init<'a> {
    fn new(
        arguments: &'a Arguments,
        invocation: &'a Invocation,
        output: &'a Output<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let settings = directory::settings(invocation, diagnostics);
        let lock = diagnostics.ok(directory::lock_file(invocation))?;
        let directories = diagnostics.ok(plugin_directories(
            &arguments.plugin_dir,
            &invocation.data_dir,
        ))?;
        let methods = if directories.is_empty() {
            settings.methods.clone()
        } else {
            directories
                .into_iter()
                .map(|directory| Location::Directory(directory).into())
                .collect()
        };
        (!diagnostics.has_errors()).then_some(Init {
            arguments,
            invocation,
            output,
            settings,
            methods,
            lock,
        })
    }

    /// Gives the closing message and its code.
    fn run(mut self, diagnostics: &mut Diagnostics) -> Option<(&'static str, &'static str)> {
        if let Some(source) = &self.arguments.from_module {
            diagnostics.ok(self.copy_module(source))?;
            self.lock = diagnostics.ok(directory::lock_file(self.invocation))?;
        }
        // Loading the whole tree repeats the root's warnings.
        let mut of_root = Diagnostics::new();
        let root = load_root(&mut of_root);
        diagnostics.ok(of_root.into_result(()))?;

        let input = self.arguments.input && !self.arguments.json;
        self.output.stage(
            "initializing_backend_message",
            "Initializing the backend...",
        );
        let state = diagnostics.ok(state::init_saying(
            self.invocation,
            &self.arguments.backend,
            &root,
            input,
            &|line| self.output.item(line),
        ))?;
        let rule = self.host_rule(&root, &state);
        let (_, needs) = self.modules(&root, &rule, diagnostics)?;
        diagnostics.ok(check_built_in(&needs))?;
        self.providers(directory::requirements(needs, Some(&state)), diagnostics)?;
        Some(match root.file_count {
            0 => (
                "output_init_empty_message",
                "There are no configuration files here yet. Write a .tf file, then run `planwalk init` again.",
            ),
            _ => (
                "output_init_success_message",
                "The directory has been successfully initialized! Next: `planwalk plan`.",
            ),
        })
    }

    fn sources(&self) -> Sources {
        Sources::new(self.settings.clone(), self.methods.clone())
    }

    fn host_rule(&self, root: &Module, state: &State) -> HostRule {
        let locked = self.lock.providers.keys().cloned().collect();
        let spelled_out = root
            .provider_names
            .values()
            .filter(|provider| &*provider.host == Provider::TERRAFORM_HOST);
        HostRule::new(
            vec![
                locked,
                directory::stored_providers(state),
                spelled_out.cloned().collect(),
            ],
            self.sources(),
        )
    }

    fn copy_module(&self, source: &str) -> Result<(), Diagnostic> {
        const SUMMARY: &str = "Cannot copy the module";
        if load_root(&mut Diagnostics::new()).file_count > 0 {
            return Err(Diagnostic::error(SUMMARY)
                .detail("-from-module needs a directory without configuration files."));
        }
        let source = ModuleSource::parse(source)
            .map_err(|detail| Diagnostic::error(SUMMARY).detail(detail))?;
        self.output.stage(
            "copying_configuration_message",
            "Copying the configuration...",
        );
        let rule = directory::host_rule(self.invocation);
        with_installer(
            self.invocation,
            &self.settings,
            &rule,
            self.output,
            false,
            |installer| {
                installer
                    .copy(&source, Path::new("."))
                    .map_err(|error| error.diagnostic(SUMMARY))
            },
        )
    }

    fn modules(
        &self,
        root: &Module,
        rule: &HostRule,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Config, Needs)> {
        let Init {
            arguments,
            invocation,
            ..
        } = *self;
        if !arguments.get {
            return arguments.load.load(
                invocation,
                rule,
                &mut Installed::new(&invocation.environment(), &invocation.data_dir),
                diagnostics,
            );
        }
        if !root.calls.is_empty() {
            self.output
                .stage("initializing_modules_message", "Initializing modules...");
        }
        with_installer(
            invocation,
            &self.settings,
            rule,
            self.output,
            arguments.upgrade,
            |installer| {
                arguments
                    .load
                    .load(invocation, rule, installer, diagnostics)
            },
        )
    }

    fn providers(&self, mut required: Requirements, diagnostics: &mut Diagnostics) -> Option<()> {
        diagnostics.extend(directory::override_warning(&self.settings, required.keys()));
        // An overridden provider is not installed, and its lock entry stays as it is.
        let mut entries = self.lock.providers.clone();
        entries.retain(|provider, _| {
            required.contains_key(provider) && self.settings.dev_override(provider).is_some()
        });
        required.retain(|provider, _| self.settings.dev_override(provider).is_none());
        if self.arguments.lockfile.is_some() {
            diagnostics.ok(self.check_same_providers(&required, &entries))?;
        }
        if !required.is_empty() {
            self.output.stage(
                "initializing_provider_plugin_message",
                "Initializing provider plugins...",
            );
        }
        let installer = Installer::new(self.sources(), self.output);
        let data_dir = &self.invocation.data_dir;
        let selections = installer
            .install(
                &required,
                &self.lock,
                data_dir,
                if self.arguments.upgrade {
                    providers::VersionChoice::Newest
                } else {
                    providers::VersionChoice::Locked
                },
                diagnostics,
            )
            .ok()?;
        self.output.selections(&selections);
        entries.extend(
            selections
                .into_iter()
                .map(|(provider, selection)| (provider, selection.locked)),
        );

        let mut lock = self.lock.clone();
        lock.providers = entries;
        if lock.providers != self.lock.providers {
            self.save(&lock, diagnostics)?;
        }
        self.warm_schemas(&required, &lock);
        Some(())
    }

    fn check_same_providers(
        &self,
        required: &Requirements,
        kept: &BTreeMap<Provider, Locked>,
    ) -> Result<(), Diagnostic> {
        let locked = &self.lock.providers;
        let added = required
            .keys()
            .filter(|provider| !locked.contains_key(provider));
        let dropped = locked
            .keys()
            .filter(|provider| !required.contains_key(provider) && !kept.contains_key(provider));
        let added = added.map(|provider| format!("{provider} is needed, and not in it."));
        let changes: Vec<_> = added
            .chain(dropped.map(|provider| format!("{provider} is in it, and no longer needed.")))
            .collect();
        if changes.is_empty() {
            return Ok(());
        }
        Err(Diagnostic::error("The lock file is out of date")
            .detail(changes.join("\n"))
            .help("Run `planwalk init` without -lockfile=readonly, and commit the result."))
    }

    fn save(&self, lock: &LockFile, diagnostics: &mut Diagnostics) -> Option<()> {
        if self.arguments.lockfile.is_some() {
            let warning = Diagnostic::warning("The lock file was not updated")
                .detail("It lacks checksums or constraints that this run would have recorded.")
                .help("Run `planwalk init` without -lockfile=readonly, and commit the result.");
            diagnostics.push(warning);
            return Some(());
        }
        diagnostics.ok(lock.write(&self.invocation.environment()))?;
        self.output.stage(
            "lock_info",
            "Recorded these choices in .terraform.lock.hcl. Commit that file.",
        );
        let one_platform = |(provider, locked): &(&Provider, &Locked)| {
            locked.hashes.len() == 1 && self.lock.providers.get(provider) != Some(locked)
        };
        let names: Vec<_> = lock
            .providers
            .iter()
            .filter(one_platform)
            .map(|(provider, _)| provider.short())
            .collect();
        if !names.is_empty() {
            let warning = Diagnostic::warning(format!("The lock file covers only {}", providers::host_platform()))
                .detail(format!("No signed list of checksums came with {}.", names.join(", ")))
                .help("To use this directory on other kinds of machine, run `planwalk providers lock -platform=OS_ARCH`.");
            diagnostics.push(warning);
        }
        Some(())
    }

    /// Spares the first plan the wait. A provider that cannot start is reported when it is needed.
    fn warm_schemas(&self, required: &Requirements, lock: &LockFile) {
        if self.settings.cache_dir.is_none() || required.is_empty() {
            return;
        }
        let found = providers::find(required, lock, &self.invocation.data_dir, &self.settings);
        let registry = &directory::registry(self.invocation, &self.settings, found.packages);
        std::thread::scope(|scope| {
            for provider in required.keys() {
                scope.spawn(move || {
                    if let Err(error) = registry.schema(provider) {
                        tracing::warn!("the schema of {provider} is not cached: {error}");
                    }
                });
            }
        });
    }
}

fn check_built_in(needs: &Needs) -> Result<(), Diagnostic> {
    let only = Provider::builtin();
    match needs
        .keys()
        .find(|provider| provider.is_builtin() && **provider != only)
    {
        Some(unknown) => Err(Diagnostic::error(format!("There is no provider {unknown}"))
            .detail(format!("The only built-in provider is {only}."))),
        None => Ok(()),
    }
}

/// With OpenTofu's host for sources that have none, so any with Terraform's has it spelled out.
fn load_root(diagnostics: &mut Diagnostics) -> Module {
    config::load_module(
        &planwalk_lang::system::Environment::empty("."),
        Path::new("."),
        &|_, _| Provider::OPENTOFU_HOST,
        diagnostics,
    )
}

/// The `-plugin-dir` directories, which are remembered in the data directory as Terraform does.
fn plugin_directories(given: &[String], data_dir: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let record = data_dir.join("plugin_path");
    let failure = |error: std::io::Error| {
        Diagnostic::error("Cannot remember -plugin-dir")
            .detail(format!("{}: {error}.", record.display()))
    };
    let directories: Vec<PathBuf> = match given {
        [] if !record.exists() => return Ok(Vec::new()),
        [] => std::fs::read(&record)
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(failure)?,
        _ => given
            .iter()
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .collect(),
    };
    if let Some(absent) = directories.iter().find(|directory| !directory.is_dir()) {
        return Err(
            Diagnostic::error("The -plugin-dir directory does not exist")
                .detail(format!("There is no directory {}.", absent.display()))
                .maybe_help(given.is_empty().then(|| {
                    "An earlier init named it. Forget it with -plugin-dir=\"\".".to_owned()
                })),
        );
    }
    if !given.is_empty() {
        let save = || std::fs::write(&record, serde_json::to_vec_pretty(&directories)?);
        std::fs::create_dir_all(data_dir)
            .and_then(|()| save())
            .map_err(failure)?;
    }
    Ok(directories)
}
