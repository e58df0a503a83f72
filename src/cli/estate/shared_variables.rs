//! The `-var` and `-var-file` of one command line, which many roots share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use planwalk_lang::config::{InputArgument, InputOrigin, Module, RawInputs};
use planwalk_lang::diag::{Diagnostic, Diagnostics, did_you_mean};
use planwalk_lang::system::Environment;

use super::discovery::Directory;
use crate::cli::flags::VariableFlags;

pub(super) struct SharedVariables<'a> {
    flags: &'a VariableFlags,
    environment: &'a Environment,
    given: RawInputs,
}

impl<'a> SharedVariables<'a> {
    /// Reads them before any root does, so a mistake is told once, and a pipe is read once.
    pub(super) fn read(
        flags: &'a VariableFlags,
        environment: &'a Environment,
    ) -> Result<Self, Diagnostics> {
        let mut given = RawInputs::default();
        let mut diagnostics = Diagnostics::new();
        given.add_arguments(environment, &flags.arguments, &mut diagnostics);
        diagnostics.into_result(Self {
            flags,
            environment,
            given,
        })
    }

    /// The arguments as they would be typed in a root's directory.
    pub(super) fn for_root(&self, directory: &Directory) -> Vec<InputArgument> {
        let mut arguments = Vec::new();
        for argument in &self.flags.arguments {
            match argument {
                InputArgument::Assignment(text) => {
                    let name = text.split('=').next().unwrap_or_default();
                    if directory.module.variables.contains_key(name) {
                        arguments.push(argument.clone());
                    }
                }
                InputArgument::File(file) => {
                    arguments.push(InputArgument::File(self.seen_from(directory, file)))
                }
            }
        }
        arguments
    }

    /// The path stays relative if it can, because the state remembers it for other checkouts.
    fn seen_from(&self, directory: &Directory, file: &Path) -> PathBuf {
        let absolute = self.environment.path(file);
        // What a pipe gave is kept under the path that it was read by.
        if file.is_absolute() || !absolute.is_file() || directory.dir.is_symlink() {
            return absolute;
        }
        let file = file.strip_prefix(".").unwrap_or(file);
        let mut upwards = PathBuf::new();
        for outer in directory.path.ancestors() {
            if let Ok(rest) = file.strip_prefix(outer) {
                return upwards.join(rest);
            }
            upwards.push("..");
        }
        absolute
    }

    /// Takes out of a root's inputs the shared ones that are meant for other roots.
    pub(super) fn remove_undeclared(&self, inputs: &mut RawInputs, module: &Module) {
        for (name, _) in self.given.origins() {
            if !module.variables.contains_key(name) {
                inputs.remove(name);
            }
        }
    }

    /// A value that no root declares is refused in `-var`, and gets a warning in a file.
    pub(super) fn report_undeclared(&self, roots: &[Directory]) -> Diagnostics {
        let declared: BTreeSet<_> = roots
            .iter()
            .flat_map(|root| root.module.variables.keys())
            .collect();
        let mut diagnostics = Diagnostics::new();
        for (name, origin) in self.given.origins() {
            if declared.contains(name) {
                continue;
            }
            let summary = "Value for undeclared variable";
            let (diagnostic, source) = match origin {
                InputOrigin::Argument => (Diagnostic::error(summary), "A -var option"),
                _ => (Diagnostic::warning(summary), "A -var-file"),
            };
            diagnostics.push(
                diagnostic
                    .detail(format!(
                        "{source} sets {name:?}, but no root declares such a variable."
                    ))
                    .maybe_help(did_you_mean(name, declared.iter().copied())),
            );
        }
        diagnostics
    }
}
