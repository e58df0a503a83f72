//! Follows module calls, one depth at a time, on the disk or in a snapshot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::constants::{Caller, Constants};
use super::module_source::ModuleSource;
use super::{
    Config, Constraint, HostRule, Located, Locator, Module, ModuleCall, ModuleNode, ModuleRequest,
    Origin, RawInputs, SharedModules, Snapshot, SnapshotModule, calls, decode, files, wiring,
};
use crate::addr::ModulePath;
use crate::diag::{Diagnostic, Diagnostics, Reported};
use crate::eval::functions::FunctionContext;
use crate::syntax::ParseCache;
use crate::system::Environment;
use crate::value::limits::MAX_MODULE_DEPTH;

pub(super) type Files = BTreeMap<String, bytes::Bytes>;

pub(super) fn read_dir(
    environment: &Environment,
    dir: &Path,
    diagnostics: &mut Diagnostics,
) -> Result<Files, Diagnostic> {
    files::read(environment, dir, &files::CONFIGURATION, diagnostics).map_err(|error| {
        Diagnostic::error("Cannot read a module's directory")
            .detail(format!("{}: {error}", dir.display()))
    })
}

pub(super) fn decode_dir(
    dir: &Path,
    contents: &Files,
    host: HostRule<'_>,
    cache: Option<&mut ParseCache>,
    diagnostics: &mut Diagnostics,
) -> Module {
    Module {
        file_count: contents.len(),
        ..decode::module(
            &files::parse(dir, contents, cache, diagnostics),
            host,
            diagnostics,
        )
    }
}

pub(super) fn unanswered() -> Diagnostic {
    Diagnostic::internal("A module was asked for, and neither found nor refused.")
}

fn missing_from_snapshot(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("The saved plan is damaged")
        .detail(format!("Its configuration lacks {what}."))
}

pub(super) enum Source<'a> {
    Disk {
        key: &'a ModulePath,
        locator: &'a mut dyn Locator,
    },
    Saved {
        snapshot: &'a Snapshot,
        records: FxHashMap<&'a ModulePath, &'a SnapshotModule>,
    },
}

/// A call whose module is not loaded yet.
struct Pending<'a> {
    path: ModulePath,
    call: Arc<ModuleCall>,
    origin: Origin,
    parent_dir: PathBuf,
    parent: Rc<Constants<'a>>,
}

pub(super) struct Loader<'a> {
    source: Source<'a>,
    host: HostRule<'a>,
    function_context: FunctionContext,
    pub cache: Option<&'a mut ParseCache>,
    pub shared: Option<&'a SharedModules>,
    pub ignored_file: Option<&'a Path>,
    /// The errors of a directory are reported once, however often it is called.
    by_dir: FxHashMap<PathBuf, Result<Arc<Module>, Reported>>,
    nodes: BTreeMap<ModulePath, ModuleNode>,
    pub snapshot: Snapshot,
    pub diagnostics: Diagnostics,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(source: Source<'a>, environment: &Environment, host: HostRule<'a>) -> Self {
        Self {
            source,
            host,
            cache: None,
            shared: None,
            ignored_file: None,
            by_dir: FxHashMap::default(),
            nodes: BTreeMap::new(),
            snapshot: Snapshot::default(),
            function_context: FunctionContext::new(environment.clone()),
            diagnostics: Diagnostics::new(),
        }
    }

    /// The result's snapshot is left empty.
    pub(crate) fn tree(&mut self, dir: &Path, inputs: &RawInputs) -> Result<Config, Reported> {
        let root = ModuleNode {
            path: ModulePath::root(),
            dir: dir.to_owned(),
            module: self.module(dir, None)?,
            call: None,
            origin: None,
            version: None,
            providers: BTreeMap::new(),
        };
        let mut level = self.add(root, Caller::Inputs(inputs));
        while !level.is_empty() {
            let located = self.locate(&level);
            if located.len() != level.len() {
                return Err(self.diagnostics.report(unanswered()));
            }
            // A call that fails does not keep its siblings from being checked.
            for (pending, located) in std::mem::take(&mut level).into_iter().zip(located) {
                if let Ok(calls) = located.and_then(|located| self.add_child(pending, located)) {
                    level.extend(calls);
                }
            }
        }
        self.diagnostics.check()?;
        let config = wiring::connect(
            std::mem::take(&mut self.nodes),
            Arc::default(),
            &mut self.diagnostics,
        );
        self.diagnostics.check()?;
        Ok(config)
    }

    fn module(&mut self, dir: &Path, origin: Option<&Origin>) -> Result<Arc<Module>, Reported> {
        if let Some(known) = self.by_dir.get(dir) {
            return known.clone();
        }
        let mut diagnostics = Diagnostics::new();
        let name = dir.to_string_lossy().into_owned();
        let contents = match &self.source {
            Source::Disk { .. } => {
                read_dir(&self.function_context.environment, dir, &mut diagnostics)
            }
            Source::Saved { snapshot, .. } => snapshot
                .dirs
                .get(&name)
                .cloned()
                .ok_or_else(|| missing_from_snapshot(&name)),
        };
        let mut contents = self
            .diagnostics
            .record(contents.map_err(|error| error.at(origin.map(|origin| origin.source_span))))?;
        if let Some(ignored) = self.ignored_file {
            let environment = &self.function_context.environment;
            contents
                .retain(|name, _| environment.path(dir.join(name)) != environment.path(ignored));
        }
        let module = match self.shared {
            Some(shared) => shared.decode(dir, &contents, self.host, &mut diagnostics),
            None => Arc::new(decode_dir(
                dir,
                &contents,
                self.host,
                self.cache.as_deref_mut(),
                &mut diagnostics,
            )),
        };
        let module = self.diagnostics.append(diagnostics).map(|()| module);
        self.snapshot.dirs.insert(name, contents);
        self.by_dir.insert(dir.to_owned(), module.clone());
        module
    }

    /// Adds a module to the tree, and gives its calls.
    fn add<'i>(&mut self, node: ModuleNode, caller: Caller<'i>) -> Vec<Pending<'i>> {
        let constants = Rc::new(Constants::new(
            node.module.clone(),
            node.dir.clone(),
            caller,
            self.function_context.clone(),
        ));
        if matches!(self.source, Source::Disk { .. }) {
            constants.check_arguments(&mut self.diagnostics);
        }
        let mut pending = Vec::new();
        for call in node.calls.values() {
            let path = node.path.child(call.name.clone());
            let origin = match &self.source {
                Source::Disk { .. } => constants.origin(&call.source, call.version.as_ref()),
                Source::Saved { records, .. } => {
                    saved_origin(records.get(&path).copied(), call).map_err(Diagnostics::from)
                }
            };
            pending.extend(self.diagnostics.record(origin).map(|origin| Pending {
                path,
                call: call.clone(),
                origin,
                parent_dir: node.dir.clone(),
                parent: constants.clone(),
            }));
        }
        let origin = node.origin.as_ref();
        self.snapshot.modules.push(SnapshotModule {
            path: node.path.clone(),
            dir: node.dir.to_string_lossy().into_owned(),
            source: origin
                .map(|origin| origin.source_text.clone())
                .unwrap_or_default(),
            constraint: origin
                .and_then(|origin| Some(origin.version.as_ref()?.versions.to_string())),
            version: node.version.clone(),
        });
        self.nodes.insert(node.path.clone(), node);
        pending
    }

    fn locate(&mut self, level: &[Pending<'_>]) -> Vec<Result<Located, Reported>> {
        match &mut self.source {
            Source::Disk { key, locator } => {
                let in_manifest = |pending: &Pending<'_>| {
                    key.names()
                        .iter()
                        .chain(pending.path.names())
                        .cloned()
                        .collect()
                };
                let paths: Vec<ModulePath> = level.iter().map(in_manifest).collect();
                let requests = level
                    .iter()
                    .zip(&paths)
                    .map(|(pending, path)| ModuleRequest {
                        path,
                        origin: &pending.origin,
                        parent_dir: &pending.parent_dir,
                    });
                locator.locate(&requests.collect::<Vec<_>>(), &mut self.diagnostics)
            }
            Source::Saved { records, .. } => {
                let located = |record: &&SnapshotModule| Located {
                    dir: record.dir.clone().into(),
                    version: record.version.clone(),
                };
                level
                    .iter()
                    .map(|pending| {
                        let located = records.get(&pending.path).map(located);
                        self.diagnostics
                            .record(located.ok_or_else(|| missing_from_snapshot(&pending.path)))
                    })
                    .collect()
            }
        }
    }

    fn add_child<'i>(
        &mut self,
        pending: Pending<'i>,
        located: Located,
    ) -> Result<Vec<Pending<'i>>, Reported> {
        if pending.path.names().len() > MAX_MODULE_DEPTH {
            let detail =
                format!("This call goes past the module depth limit of {MAX_MODULE_DEPTH}.");
            return Err(self.diagnostics.report(
                Diagnostic::error("Modules are nested too deeply")
                    .detail(detail)
                    .at(pending.call.span),
            ));
        }
        if let Some(ancestor) = self.same_ancestor(&pending, &located) {
            let name = if ancestor.is_root() {
                "the root module".to_owned()
            } else {
                ancestor.to_string()
            };
            let detail = format!(
                "{} has the same source as {name}, so the calls would never end.",
                pending.path
            );
            return Err(self.diagnostics.report(
                Diagnostic::error("A module calls itself")
                    .detail(detail)
                    .at(pending.origin.source_span),
            ));
        }
        let module = self.module(&located.dir, Some(&pending.origin))?;
        calls::check(&pending.call, &module, &mut self.diagnostics);
        let node = ModuleNode {
            path: pending.path,
            dir: located.dir,
            module,
            call: Some(pending.call.clone()),
            origin: Some(pending.origin),
            version: located.version,
            providers: BTreeMap::new(),
        };
        Ok(self.add(node, Caller::Call(pending.parent, pending.call)))
    }

    fn same_ancestor(&self, pending: &Pending<'_>, located: &Located) -> Option<ModulePath> {
        let is_fetched = !matches!(pending.origin.source, ModuleSource::Local(_));
        let environment = &self.function_context.environment;
        let real_path = |dir: &Path| environment.path(dir).canonicalize().ok();
        let is_same_file = |dir: &Path| {
            matches!(self.source, Source::Disk { .. })
                && environment.path(&located.dir).is_symlink()
                && real_path(&located.dir) == real_path(dir)
        };
        std::iter::successors(pending.path.parent(), ModulePath::parent).find(|path| {
            let node = &self.nodes[path];
            let same_source = node
                .origin
                .as_ref()
                .is_some_and(|origin| origin.source_text == pending.origin.source_text);
            node.dir == located.dir
                || is_same_file(&node.dir)
                || (is_fetched && same_source && node.version == located.version)
        })
    }
}

fn saved_origin(record: Option<&SnapshotModule>, call: &ModuleCall) -> Result<Origin, Diagnostic> {
    let record =
        record.ok_or_else(|| missing_from_snapshot(format_args!("module.{}", call.name)))?;
    let version = record.constraint.as_ref().zip(call.version.as_ref());
    let version = version
        .map(|(text, expr)| Constraint::parse(text, expr.span))
        .transpose()?;
    Origin::parse(record.source.clone(), call.source.span, version)
}
