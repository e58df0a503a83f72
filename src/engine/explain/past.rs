//! What a search compares with: a baseline of the record or, without one, the last commit.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::plan::Plan;
use crate::record::{Declaration, Keys, Part, digest_module, record_value};
use crate::{Context, Inspector};
use planwalk_lang::addr::{ModulePath, Name, ResourceInstance};
use planwalk_lang::config::{self, Module, Variable, files};
use planwalk_lang::eval;
use planwalk_lang::state::record::{Baseline, Digests, Key, Shape};
use planwalk_lang::syntax::Expr;
use planwalk_lang::system::{Environment, FileAnswer};
use planwalk_lang::value::{Value, json};

/// The earlier versions of a project's files. The paths are absolute, and those that it returns
/// have no `..` in them.
pub trait Repository {
    /// Those of `paths`, and of the files below them, that differ from a commit or have gone since.
    fn changed_since(&self, commit: &str, paths: &[PathBuf]) -> BTreeSet<PathBuf>;

    /// `None` if the commit has no such file.
    fn read(&self, commit: &str, path: &Path) -> Option<Vec<u8>>;
}

pub(super) struct Past<'a> {
    context: &'a Context,
    repository: &'a dyn Repository,
    /// The baseline, with its position in the record.
    recorded: Option<(usize, &'a Baseline)>,
    /// Without a baseline, the digests and the variables of the last commit.
    committed: Digests,
    committed_variables: BTreeMap<Name, Value>,
    variable_files: BTreeSet<PathBuf>,
    checkout: OnceCell<Checkout>,
    /// The commit's source, for the declarations that have been edited.
    parts: RefCell<FxHashMap<(ModulePath, Declaration), Parts>>,
}

type Parts = FxHashMap<Key, Rc<Part>>;

/// What differs in one commit.
#[derive(Default)]
struct Checkout {
    changed: BTreeSet<PathBuf>,
    /// By directory, the modules that have changed since.
    modules: BTreeMap<PathBuf, Arc<Module>>,
}

impl<'a> Past<'a> {
    pub(super) fn new(
        context: &'a Context,
        repository: &'a dyn Repository,
        recorded: Option<(usize, &'a Baseline)>,
    ) -> Self {
        Self {
            context,
            repository,
            recorded,
            committed: Digests::default(),
            committed_variables: BTreeMap::new(),
            variable_files: BTreeSet::new(),
            checkout: OnceCell::new(),
            parts: RefCell::default(),
        }
    }

    /// Digests what has been edited since the last commit, as that commit has it.
    pub(super) fn with_last_commit(mut self, keys: &Keys, inspector: &Inspector) -> Self {
        let config = &self.context.config;
        let mut digests = Digests::default();
        let mut variables = BTreeMap::new();
        for name in config.root().variables.keys() {
            if let Some(span) = inspector.input(name).and_then(|input| input.span) {
                self.variable_files
                    .insert(self.absolute(&*span.file_name()));
            }
        }
        let checkout = self.checkout();
        for (path, node) in &config.modules {
            if let Some(module) = checkout.modules.get(&node.dir) {
                digest_module(&mut digests, keys, path, module);
            }
        }
        let root = checkout.modules.get(&config.root().dir);
        for (name, declared) in &config.root().variables {
            let earlier = match inspector.input(name) {
                Some(input) => input
                    .span
                    .and_then(|span| self.committed_value(&span.file_name(), name)),
                None => root.and_then(|root| root.variables.get(name)?.default.clone()),
            };
            if let Some(value) = earlier.and_then(|it| converted(it, declared)) {
                record_value(&mut digests, keys.input(name), &value, usize::MAX, 0);
                variables.insert(name.clone(), value);
            }
        }
        self.committed = digests;
        self.committed_variables = variables;
        self
    }

    fn committed_value(&self, file: &str, name: &str) -> Option<Value> {
        let path = self.absolute(file);
        self.checkout().changed.get(&path)?;
        let body = files::parse_file(file, &self.repository.read(self.commit()?, &path)?).ok()?;
        eval::constant(&body.attribute(name)?.value).ok()
    }

    fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        config::join_lexically(&self.context.environment.path(path), ".")
    }

    fn commit(&self) -> Option<&str> {
        match self.recorded {
            Some((_, baseline)) => baseline.commit.as_deref(),
            None => Some("HEAD"),
        }
    }

    fn checkout(&self) -> &Checkout {
        self.checkout.get_or_init(|| {
            let Some(commit) = self.commit() else {
                return Checkout::default();
            };
            let Context {
                config,
                environment,
                ..
            } = self.context;
            let dirs = config.snapshot.dirs.keys();
            let mut paths: Vec<_> = dirs.map(|dir| environment.path(dir)).collect();
            paths.extend(environment.reads().files());
            paths.extend(self.variable_files.iter().cloned());
            let changed = self.repository.changed_since(commit, &paths);
            let mut modules = BTreeMap::new();
            for (dir, current) in &config.snapshot.dirs {
                let mut sources = current.clone();
                let here = self.absolute(dir);
                for path in changed.iter().filter(|path| path.parent() == Some(&here)) {
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    if files::is_configuration(&name) {
                        sources.remove(&*name);
                        let earlier = self.repository.read(commit, path);
                        sources.extend(earlier.map(|bytes| (name.into_owned(), bytes.into())));
                    }
                }
                if sources != *current
                    && let Some(module) = config::load_module_from(dir.as_ref(), &sources)
                {
                    modules.insert(dir.into(), Arc::new(module));
                }
            }
            Checkout { changed, modules }
        })
    }

    pub(super) fn baseline(&self) -> Option<&'a Baseline> {
        self.recorded.map(|(_, baseline)| baseline)
    }

    pub(super) fn is_unrecorded(&self) -> bool {
        self.recorded.is_none()
    }

    pub(super) fn inputs(&self) -> &Digests {
        self.baseline().map_or(&self.committed, |it| &it.inputs)
    }

    /// Whether an object has been through a later apply than this baseline's.
    pub(super) fn is_older_than(&self, plan: &Plan, instance: &ResourceInstance) -> bool {
        let state = &plan.prior_state;
        let (Some((position @ 1.., _)), Some(record)) = (self.recorded, &state.record) else {
            return false;
        };
        let other = state
            .current(instance)
            .and_then(|it| record.baseline_of_object(instance, it));
        other.is_some_and(|other| other < position)
    }

    pub(super) fn has_changed(
        &self,
        keys: &Keys,
        environment: &Environment,
        file: &FileAnswer,
    ) -> bool {
        let Some(baseline) = self.baseline() else {
            return file.search.is_none()
                && self.checkout().changed.contains(&self.absolute(&file.path));
        };
        let key = keys.file(environment, file);
        let digest = key.digest(&file.fingerprint);
        baseline.inputs.has(key) && !baseline.inputs.holds(key, Shape::Whole, digest)
    }

    /// The earlier value of a root variable, of which parts may be missing.
    pub(super) fn variable(&self, name: &str, declared: &Variable) -> Option<Value> {
        let Some(baseline) = self.baseline() else {
            return self.committed_variables.get(name).cloned();
        };
        let text = baseline.variables.get(name)?.value.as_ref()?;
        let value = json::decode_implied(text.as_str()).ok()?;
        converted(value.clone(), declared).or(Some(value))
    }

    /// Where a root variable's value came from, if that is known.
    pub(super) fn source(&self, name: &str) -> Option<&str> {
        let variable = self.baseline()?.variables.get(name);
        Some(variable.map_or("", |it| &it.source))
    }

    /// The earlier text of a part. An apply may have run on uncommitted files, so the commit's text
    /// counts only if it has the recorded digests.
    pub(super) fn source_of_part(
        &self,
        keys: &Keys,
        path: &ModulePath,
        declaration: &Declaration,
        key: Key,
    ) -> Option<Expr> {
        let node = self.context.config.module(path)?;
        let module = self.checkout().modules.get(&node.dir)?;
        let mut parts = self.parts.borrow_mut();
        let parts = parts
            .entry((path.clone(), declaration.clone()))
            .or_insert_with(|| {
                let whole = Part::of(module, declaration, keys.of(path, declaration));
                whole.map(|part| part.by_key()).unwrap_or_default()
            });
        let part = parts.get(&key).filter(|part| part.is_same(self.inputs()))?;
        part.expr.clone()
    }
}

fn converted(value: Value, declared: &Variable) -> Option<Value> {
    match &declared.constraint {
        Some(constraint) => constraint.convert(&value).ok(),
        None => Some(value),
    }
}
