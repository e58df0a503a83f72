//! Skipping or keeping changes on the review screen.

use planwalk_engine::PlanOptions;
use planwalk_engine::plan::Mode;
use planwalk_lang::addr::Target;
use planwalk_lang::config::InputArgument;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::syntax::address::parse_target;
use planwalk_ui::text::escape;

use super::{Goal, RunLoop};

/// What was skipped or kept on the review screen, beside what the command line selects.
#[derive(Clone, Default)]
pub(super) struct Selection {
    excludes: Vec<Target>,
    targets: Vec<Target>,
}

impl Selection {
    pub fn parse(excludes: &[String], targets: &[String]) -> Result<Self, Diagnostic> {
        let parse = |texts: &[String]| {
            texts
                .iter()
                .map(|text| parse_target(text))
                .collect::<Result<_, _>>()
        };
        Ok(Self {
            excludes: parse(excludes)?,
            targets: parse(targets)?,
        })
    }

    pub fn exclude_texts(&self) -> Vec<String> {
        self.excludes.iter().map(Target::to_string).collect()
    }

    pub fn target_texts(&self) -> Vec<String> {
        self.targets.iter().map(Target::to_string).collect()
    }

    /// Adds the selection to the command line's options.
    pub fn apply_to(&self, options: &mut PlanOptions) {
        options.excludes.extend_from_slice(&self.excludes);
        if !self.targets.is_empty() {
            options.targets.clone_from(&self.targets);
        }
    }
}

impl RunLoop<'_> {
    /// After a choice on the screen, prints the command that makes the same plan.
    pub(super) fn print_selection_as_command(&self) {
        if self.selection.excludes.is_empty() && self.selection.targets.is_empty() {
            return;
        }
        let mut options = self.options.clone();
        self.selection.apply_to(&mut options);
        let flag = |name: &str, value: &dyn ToString| {
            format!("-{name}={}", shell_word(&value.to_string()))
        };

        let mut words = vec!["planwalk".to_owned()];
        let project = self.operation.project;
        let dir = project.environment.dir();
        if dir != project.original_dir {
            let relative = dir.strip_prefix(&project.original_dir).unwrap_or(dir);
            words.push(flag("chdir", &relative.display()));
        }
        words.push(match self.job.goal {
            Goal::Plan { .. } => "plan".to_owned(),
            _ => "apply".to_owned(),
        });
        match options.mode {
            Mode::Normal => {}
            Mode::Destroy => words.push("-destroy".to_owned()),
            Mode::RefreshOnly => words.push("-refresh-only".to_owned()),
        }
        if options.skip_refresh {
            words.push("-refresh=false".to_owned());
        }
        for argument in &self.job.flags.engine.variables.arguments {
            words.push(match argument {
                InputArgument::File(path) => flag("var-file", &path.display()),
                InputArgument::Assignment(text) => flag("var", &self.hide_secret(text)),
            });
        }
        words.extend(
            options
                .replace
                .iter()
                .map(|address| flag("replace", address)),
        );
        words.extend(
            options
                .targets
                .iter()
                .map(|address| flag("target", address)),
        );
        words.extend(
            options
                .excludes
                .iter()
                .map(|address| flag("exclude", address)),
        );
        self.operation.outputs.print(format!(
            "\nThe same selection as a command:\n  {}\n",
            words.join(" ")
        ));
    }

    /// `NAME=VALUE`, without the value if the variable is sensitive or ephemeral.
    fn hide_secret(&self, assignment: &str) -> String {
        let name = assignment.split('=').next().unwrap_or(assignment);
        match self.loaded.config.root().variables.get(name) {
            Some(variable) if variable.sensitive || variable.ephemeral => {
                format!("{name}=(secret)")
            }
            _ => assignment.to_owned(),
        }
    }
}

/// One word of a shell command.
pub(super) fn shell_word(word: &str) -> String {
    escape(&shlex::try_quote(word).unwrap_or_default()).into_owned()
}
