//! The current run as a shell command, for the user to copy.

use planwalk_engine::choice::SelectionFlags;
use planwalk_engine::plan::Mode;
use planwalk_lang::config::InputArgument;
use planwalk_remote::backend::DEFAULT_WORKSPACE;
use planwalk_ui::text::escape;

use super::{Goal, RunLoop};

impl RunLoop<'_> {
    /// The command with `flags` in place of its own `-target` and `-exclude` options.
    pub(super) fn command_line(&self, flags: &SelectionFlags) -> String {
        let options = &self.options;
        let mut words = self.program_words();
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
        if options.allow_deferral {
            words.push("-allow-deferral".to_owned());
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
        words.extend(flags.targets.iter().map(|address| flag("target", address)));
        words.extend(
            flags
                .excludes
                .iter()
                .map(|address| flag("exclude", address)),
        );
        words.join(" ")
    }

    /// The `planwalk fix` that sees the same plan. It is stored and posted, so it has no `-var`'s value.
    pub(super) fn fix_command_line(&self, kind: &str) -> String {
        let mut words = self.program_words();
        if let Ok(name) = self.operation.workspace()
            && name != DEFAULT_WORKSPACE
        {
            words.insert(0, format!("TF_WORKSPACE={}", shell_word(name)));
        }
        words.extend(["fix".to_owned(), kind.to_owned()]);
        let flags = &self.job.flags.engine;
        words.extend((flags.state.state.iter()).map(|path| flag("state", &path.display())));
        if self.options.skip_refresh {
            words.push("-refresh=false".to_owned());
        }
        if self.options.allow_deferral {
            words.push("-allow-deferral".to_owned());
        }
        for argument in &flags.variables.arguments {
            words.push(match argument {
                InputArgument::File(path) => flag("var-file", &path.display()),
                // It is left unquoted, so that a shell refuses it until it is filled in.
                InputArgument::Assignment(text) => flag("var", &name_in(text)) + "=<value>",
            });
        }
        words.extend(self.options.targets.iter().map(|it| flag("target", it)));
        words.extend(self.options.excludes.iter().map(|it| flag("exclude", it)));
        words.join(" ")
    }

    fn program_words(&self) -> Vec<String> {
        let mut words = vec!["planwalk".to_owned()];
        let project = self.operation.project;
        let dir = project.environment.dir();
        if dir != project.original_dir {
            let relative = dir.strip_prefix(&project.original_dir).unwrap_or(dir);
            words.push(flag("chdir", &relative.display()));
        }
        words
    }

    /// `NAME=VALUE`, without the value if the variable is sensitive or ephemeral.
    fn hide_secret(&self, assignment: &str) -> String {
        let name = name_in(assignment);
        match self.loaded.config.root().variables.get(name) {
            Some(variable) if variable.sensitive || variable.ephemeral => {
                format!("{name}=(secret)")
            }
            _ => assignment.to_owned(),
        }
    }
}

fn name_in(assignment: &str) -> &str {
    assignment.split('=').next().unwrap_or(assignment)
}

fn flag(name: &str, value: &dyn ToString) -> String {
    format!("-{name}={}", shell_word(&value.to_string()))
}

/// One word of a shell command.
pub(crate) fn shell_word(word: &str) -> String {
    escape(&shlex::try_quote(word).unwrap_or_default()).into_owned()
}
