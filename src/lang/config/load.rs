//! The ways to load a configuration.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::constants::{Caller, Constants};
use super::loader::{Loader, Source, decode_dir, read_dir, unanswered};
use super::{Config, HostRule, Locator, Module, ModuleRequest, RawInputs, SharedModules, Snapshot};
use crate::addr::{ModulePath, Provider};
use crate::diag::{Diagnostics, Reported};
use crate::eval::functions::FunctionContext;
use crate::syntax::{Expr, ParseCache};
use crate::system::Environment;

pub struct LoadOptions<'a> {
    pub environment: &'a Environment,
    /// The root module's directory as it is shown, usually `.`.
    pub dir: &'a Path,
    pub host: HostRule<'a>,
    /// For the constant variables that module sources use.
    pub inputs: &'a RawInputs,
    /// A file to pass over, as if it had not been written yet.
    pub ignored_file: Option<&'a Path>,
    /// Where several roots are loaded, what they have parsed so far.
    pub shared: Option<&'a SharedModules>,
}

/// Loads a whole tree. See also [`Config::check_as_root`].
pub fn load(
    options: &LoadOptions<'_>,
    locator: &mut dyn Locator,
    diagnostics: &mut Diagnostics,
) -> Result<Config, Reported> {
    load_under(&ModulePath::root(), options, locator, None, diagnostics)
}

/// Like [`load`], for a tree that is loaded again after each edit: only the blocks that have changed
/// since the last load with `cache` are parsed.
pub fn load_cached(
    options: &LoadOptions<'_>,
    locator: &mut dyn Locator,
    cache: &mut ParseCache,
    diagnostics: &mut Diagnostics,
) -> Result<Config, Reported> {
    let config = load_under(
        &ModulePath::root(),
        options,
        locator,
        Some(cache),
        diagnostics,
    );
    cache.forget_unused();
    config
}

/// Loads as a root the module that a test's `module` block names. `key` is its place in the manifest.
pub fn load_for_test(
    key: &ModulePath,
    (source, version): (&Expr, Option<&Expr>),
    options: &LoadOptions<'_>,
    locator: &mut dyn Locator,
    diagnostics: &mut Diagnostics,
) -> Result<Config, Reported> {
    let constants = Constants::new(
        Arc::default(),
        options.dir.to_owned(),
        Caller::Inputs(options.inputs),
        FunctionContext::new(options.environment.clone()),
    );
    let request = ModuleRequest {
        path: key,
        origin: &diagnostics.record(constants.origin(source, version))?,
        parent_dir: options.dir,
    };
    let Some(located) = locator.locate(&[request], diagnostics).pop() else {
        return Err(diagnostics.report(unanswered()));
    };
    let dir = located?.dir;
    let mut load_diagnostics = Diagnostics::new();
    let config = load_under(
        key,
        &LoadOptions {
            dir: &dir,
            ..*options
        },
        locator,
        None,
        &mut load_diagnostics,
    );
    diagnostics.extend(
        load_diagnostics
            .into_iter()
            .map(|diagnostic| diagnostic.or_at(source.span)),
    );
    config
}

fn load_under(
    key: &ModulePath,
    options: &LoadOptions<'_>,
    locator: &mut dyn Locator,
    cache: Option<&mut ParseCache>,
    diagnostics: &mut Diagnostics,
) -> Result<Config, Reported> {
    let hosts = RefCell::new(BTreeMap::new());
    let host = |namespace: &str, type_name: &str| {
        let mut hosts = hosts.borrow_mut();
        *hosts
            .entry(format!("{namespace}/{type_name}"))
            .or_insert_with(|| (options.host)(namespace, type_name))
    };
    let mut loader = Loader::new(Source::Disk { key, locator }, options.environment, &host);
    loader.cache = cache;
    loader.shared = options.shared;
    loader.ignored_file = options.ignored_file;
    let config = loader.tree(options.dir, options.inputs);
    diagnostics.extend(loader.diagnostics);
    let mut config = config?;
    let mut snapshot = loader.snapshot;
    snapshot.hosts = hosts
        .take()
        .into_iter()
        .map(|(name, host)| (name, host.to_owned()))
        .collect();
    config.snapshot = Arc::new(snapshot);
    Ok(config)
}

/// Loads the tree that [`Config::snapshot`] was taken of.
pub fn load_snapshot(snapshot: &Snapshot) -> Result<Config, Diagnostics> {
    let mut diagnostics = Diagnostics::new();
    load_snapshot_with_warnings(snapshot, &mut diagnostics).map_err(|_| diagnostics)
}

/// Like [`load_snapshot`], and gives the warnings too.
pub fn load_snapshot_with_warnings(
    snapshot: &Snapshot,
    diagnostics: &mut Diagnostics,
) -> Result<Config, Reported> {
    let host = |namespace: &str, type_name: &str| match snapshot
        .hosts
        .get(&format!("{namespace}/{type_name}"))
    {
        Some(host) if host == Provider::OPENTOFU_HOST => Provider::OPENTOFU_HOST,
        _ => Provider::TERRAFORM_HOST,
    };
    let records: FxHashMap<_, _> = snapshot
        .modules
        .iter()
        .map(|record| (&record.path, record))
        .collect();
    let dir = records
        .get(&ModulePath::root())
        .map_or(".", |record| &record.dir);
    // A snapshot is loaded without opening a file or evaluating a source.
    let environment = Environment::empty(dir);
    let mut loader = Loader::new(Source::Saved { snapshot, records }, &environment, &host);
    let config = loader.tree(Path::new(dir), &RawInputs::default());
    diagnostics.extend(loader.diagnostics);
    Ok(Config {
        snapshot: Arc::new(snapshot.clone()),
        ..config?
    })
}

/// Loads a root module as far as it can, without following its calls.
pub fn load_module(
    environment: &Environment,
    dir: &Path,
    host: HostRule<'_>,
    diagnostics: &mut Diagnostics,
) -> Module {
    let read = read_dir(environment, dir, diagnostics);
    decode_dir(
        dir,
        &diagnostics.record(read).unwrap_or_default(),
        host,
        None,
        diagnostics,
    )
}

/// Decodes one directory's files, by name, without following its calls. It is `None` after an error.
pub fn load_module_from(dir: &Path, files: &BTreeMap<String, bytes::Bytes>) -> Option<Module> {
    let mut diagnostics = Diagnostics::new();
    let host = |_: &str, _: &str| crate::addr::Provider::TERRAFORM_HOST;
    let module = decode_dir(dir, files, &host, None, &mut diagnostics);
    (!diagnostics.has_errors()).then_some(module)
}
