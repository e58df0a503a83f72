//! Offering the variables files of the last apply, when required variables have no value.

use planwalk_lang::config::{Module, RawInputs};
use planwalk_lang::diag::{Code, Diagnostics};
use planwalk_ui::text::escape;

use crate::cli::flags::{EngineFlags, VariableFlags};
use crate::cli::project::Project;
use crate::cli::run::shell_word;
use crate::cli::term::agree;

/// Files that have been read, and found to set a variable that is missing.
pub(super) struct LastFiles {
    /// The command's flags with the files among them.
    pub flags: VariableFlags,
    /// The files as options to type.
    options: String,
    /// The missing variables that they set.
    sets: Vec<String>,
}

impl LastFiles {
    /// The state is read only if a value is missing.
    pub(super) fn find(
        project: &Project,
        flags: &EngineFlags,
        root: &Module,
        inputs: &RawInputs,
    ) -> Option<Self> {
        let mut missing = (root.variables.values())
            .filter(|variable| variable.default.is_none() && !inputs.contains(&variable.name))
            .peekable();
        missing.peek()?;
        let extended = project.with_last_files(&flags.variables, &flags.state)?;
        let mut diagnostics = Diagnostics::new();
        let offered = project.collect_inputs(&extended, &mut diagnostics);
        let sets: Vec<_> = missing
            .filter(|variable| offered.contains(&variable.name))
            .map(|variable| variable.name.to_string())
            .collect();
        if sets.is_empty() || diagnostics.has_errors() {
            return None;
        }
        let given = project.variable_files(&flags.variables);
        let mut options = Vec::new();
        for file in project.variable_files(&extended) {
            if !given.contains(&file) {
                options.push(format!("-var-file={}", shell_word(&file)));
            }
        }
        Some(Self {
            flags: extended,
            options: options.join(" "),
            sets,
        })
    }

    pub(super) fn is_accepted(&self, workspace: &str) -> bool {
        let names = match self.sets.as_slice() {
            [first, rest @ ..] if rest.len() > 2 => format!("{first} and {} more", rest.len()),
            all => all.join(", "),
        };
        agree(&format!(
            "No value is given for {names}.\nThe last apply in workspace {} used {}. Use that again?",
            escape(workspace),
            escape(&self.options)
        ))
    }

    /// Names the files in the error of each missing variable that they set.
    pub(super) fn advise(&self, root: &Module, errors: Diagnostics) -> Diagnostics {
        let is_set = |span| {
            let mut set = self
                .sets
                .iter()
                .filter_map(|name| root.variables.get(&**name));
            set.any(|variable| Some(variable.span) == span)
        };
        let mut advised = Diagnostics::new();
        for mut error in errors {
            if error.code == Code::MissingVariable && is_set(error.span) {
                error = error.help(format!(
                    "The last apply in this workspace used {}, which sets it.",
                    self.options
                ));
            }
            advised.push(error);
        }
        advised
    }
}
