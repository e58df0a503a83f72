//! Which roots are made from files that differ from a Git commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use planwalk_lang::config::files::is_configuration;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::eval::Scope;
use planwalk_lang::eval::functions::reads_files;
use planwalk_lang::syntax::{Body, Expr, ExprKind};
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::real_path;

use super::Root;
use super::static_scope::{evaluate, visit_modules};
use crate::cli::project::git::Git;

/// Every path is absolute, and has no links.
pub(super) struct ChangedFiles {
    /// A submodule is here as its directory.
    files: BTreeSet<PathBuf>,
    /// For each file, the directories above it up to the nearest that has configuration files. So a
    /// template counts for its module, and a root inside another does not count for the outer one.
    owners: BTreeSet<PathBuf>,
}

impl ChangedFiles {
    pub(super) fn since(
        reference: &str,
        environment: &Environment,
        configured: &BTreeSet<PathBuf>,
    ) -> Result<Self, Diagnostic> {
        let mut files = Git(environment).files_changed_since(reference)?;
        files.retain(|file| !is_made_by_a_run(file));
        let configured: BTreeSet<_> = configured.iter().map(|dir| real_path(dir)).collect();
        let mut owners = BTreeSet::new();
        for file in &files {
            for dir in file.ancestors() {
                if !owners.insert(dir.to_owned()) || configured.contains(dir) {
                    break;
                }
            }
        }
        Ok(Self { files, owners })
    }

    pub(super) fn touch(&self, root: &Root) -> bool {
        // Nothing shows that a root which cannot be loaded is untouched.
        let Some(loaded) = &root.partly_loaded else {
            return true;
        };
        let real = |path: &Path| real_path(&root.project.path(path));
        for node in loaded.config.modules.values() {
            let dir = real(&node.dir);
            if self.owners.contains(&dir) || self.holds(&dir) {
                return true;
            }
        }
        let mut read = root.project.environment.reads().files();
        read.extend(read_by_functions(root));
        read.iter().any(|path| {
            let path = real(path);
            let next = self.files.range(path.clone()..).next();
            self.holds(&path) || next.is_some_and(|file| file.starts_with(&path))
        })
    }

    /// Whether the path has changed, or is in a submodule that has.
    fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|outer| self.files.contains(outer))
    }

    /// Deleting a root destroys nothing, and would otherwise pass for no change at all.
    pub(super) fn warn_of_removed(&self, top: &Path) -> Vec<Diagnostic> {
        let top = real_path(top);
        let mut removed = BTreeSet::new();
        for file in &self.files {
            if file
                .file_name()
                .is_some_and(|name| is_configuration(&name.to_string_lossy()))
                && let Some(dir) = file.parent().filter(|dir| !has_configuration(dir))
            {
                removed.extend(dir.strip_prefix(&top));
            }
        }
        let warning = |path| {
            Diagnostic::warning(format!("The configuration in {path:?} is gone"))
                .detail("If it was a root, nothing is planned for the objects in its state.")
        };
        removed.into_iter().map(warning).collect()
    }
}

fn has_configuration(dir: &Path) -> bool {
    let mut entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.any(|entry| is_configuration(&entry.file_name().to_string_lossy()))
}

/// States and what `init` installs are not always ignored, and change with no edit.
fn is_made_by_a_run(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let mut folders = file.iter();
    name.ends_with(".tfstate")
        || name.contains(".tfstate.")
        || folders.any(|folder| folder == ".terraform" || folder == ".terragrunt-cache")
}

/// The files and directories that `file`, `templatefile` and their like are given, where that is
/// known without a plan.
fn read_by_functions(root: &Root) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    visit_modules(root, |_| true, &mut |module| {
        let node = module.node;
        let locals = node.locals.values().map(|local| &local.value);
        let outputs = node.outputs.values().map(|output| &output.value);
        paths.extend(
            file_arguments(locals.chain(outputs).collect())
                .iter()
                .filter_map(|it| path(it, module)),
        );
        for block in node.provider_blocks.values() {
            paths.extend(
                file_arguments(expressions(&block.body))
                    .iter()
                    .filter_map(|it| path(it, module)),
            );
        }
        let resources = node.resources.values().map(|it| (&it.body, &it.repetition));
        let calls = node
            .calls
            .values()
            .map(|it| (&it.arguments, &it.repetition));
        for (body, repetition) in resources.chain(calls) {
            paths.extend(
                file_arguments(Vec::from_iter(repetition.expr()))
                    .iter()
                    .filter_map(|it| path(it, module)),
            );
            let arguments = file_arguments(expressions(body));
            if !arguments.is_empty() {
                for instance in module.instances(repetition) {
                    paths.extend(arguments.iter().filter_map(|it| path(it, &instance)));
                }
            }
        }
    });
    paths
}

fn path(argument: &Expr, scope: &dyn Scope) -> Option<PathBuf> {
    evaluate(argument, scope).as_str().map(PathBuf::from)
}

fn expressions(body: &Body) -> Vec<&Expr> {
    let mut found = Vec::new();
    let mut bodies = vec![body];
    while let Some(body) = bodies.pop() {
        found.extend(body.attributes.iter().map(|attribute| &attribute.value));
        bodies.extend(body.blocks.iter().map(|block| &block.body));
    }
    found
}

/// The first argument of each call that reads files.
fn file_arguments(mut pending: Vec<&Expr>) -> Vec<&Expr> {
    let mut arguments = Vec::new();
    while let Some(expr) = pending.pop() {
        if let ExprKind::Call(call) = expr.kind()
            && reads_files(call.core_name())
        {
            arguments.extend(call.arguments.first());
        }
        pending.extend(expr.children());
    }
    arguments
}
