//! What `plan`, `apply`, `destroy` and `refresh` ask for, in one form.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use planwalk_engine::PlanOptions;
use planwalk_engine::plan::Mode;
use planwalk_lang::addr::{Mode as ResourceMode, ResourceInstance, Target};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::syntax::address::{parse_resource_instance, parse_target};
use planwalk_ui::app::Settings;

use super::{Gates, address_file, generated_config};
use crate::cli::estate::Root;
use crate::cli::flags::{DEFAULT_PARALLEL_ROOTS, ModeFlags, RunFlags};
use crate::cli::project::{Access, Project};
use crate::cli::term::Terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    Plan {
        detailed_exitcode: bool,
    },
    Apply {
        auto_approve: bool,
    },
    /// Apply a plan from a file, which needs no review.
    ApplySaved,
    /// Like an approved apply that only refreshes, and never on the full screen.
    Refresh,
}

impl Goal {
    pub(super) fn access(self) -> Access {
        match self {
            Self::Plan { .. } => Access::Plan,
            Self::Apply { .. } | Self::ApplySaved => Access::Apply,
            Self::Refresh => Access::Refresh,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Job {
    pub goal: Goal,
    pub mode: ModeFlags,
    pub flags: RunFlags,
    /// Where to save the plan.
    pub out: Option<PathBuf>,
    pub generate_config_out: Option<PathBuf>,
    /// `destroy` and `apply -destroy` differ in their last line.
    pub is_destroy_command: bool,
    /// How many roots of an estate are worked on at a time.
    pub parallel_roots: NonZeroUsize,
}

impl Job {
    pub(crate) fn new(goal: Goal, mode: ModeFlags, flags: RunFlags) -> Self {
        Self {
            goal,
            mode,
            flags,
            out: None,
            generate_config_out: None,
            is_destroy_command: false,
            parallel_roots: DEFAULT_PARALLEL_ROOTS,
        }
    }

    /// The same job with the variables that one root of an estate is given.
    pub(super) fn for_root(&self, root: &Root) -> Self {
        let mut job = self.clone();
        job.flags.engine.variables = root.variables.clone();
        job
    }

    /// What the flags ask of a plan, or every way in which they cannot be met.
    pub(crate) fn plan_options(&self, project: &Project) -> Result<PlanOptions, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        self.check_flags(&mut diagnostics);
        let mode = if self.mode.destroy {
            Mode::Destroy
        } else if self.mode.refresh_only {
            Mode::RefreshOnly
        } else {
            Mode::Normal
        };
        let (targets, excludes) = self.targets_and_excludes(project, &mut diagnostics);
        let options = PlanOptions {
            mode,
            targets,
            excludes,
            replace: parse_replacements(&self.mode.replace, &mut diagnostics),
            skip_refresh: !self.flags.refresh,
            keep_outputs: self.goal == Goal::Refresh,
            generate_config: self.generate_config_out.is_some(),
            allow_deferral: self.flags.allow_deferral.unwrap_or(false),
            ..PlanOptions::default()
        };

        diagnostics.extend(options.check().err());
        if let Some(path) = &self.generate_config_out {
            diagnostics.extend(generated_config::refuse_existing(project, path).err());
        }
        diagnostics.into_result(options)
    }

    /// What the flags select, with the files of addresses as they are now.
    pub(super) fn targets_and_excludes(
        &self,
        project: &Project,
        diagnostics: &mut Diagnostics,
    ) -> (Vec<Target>, Vec<Target>) {
        let mut targets = parse_targets("target", &self.flags.target, diagnostics);
        for path in &self.flags.target_file {
            targets.extend(address_file::read(project, path, diagnostics));
        }
        if targets.is_empty() && !self.flags.target_file.is_empty() && !diagnostics.has_errors() {
            diagnostics.push(
                Diagnostic::error("No address to target")
                    .detail("-target-file names no address, so the plan would cover everything."),
            );
        }
        let mut excludes = parse_targets("exclude", &self.flags.exclude, diagnostics);
        for path in &self.flags.exclude_file {
            excludes.extend(address_file::read(project, path, diagnostics));
        }
        (targets, excludes)
    }

    /// Reports the conflicts that the engine cannot see in its options.
    fn check_flags(&self, diagnostics: &mut Diagnostics) {
        let mut conflict = |detail: &str| {
            let error =
                Diagnostic::error("Flags that do not go together").code(Code::OptionsConflict);
            diagnostics.push(error.detail(detail));
        };
        let output = &self.flags.output;
        if self.mode.destroy && self.mode.refresh_only {
            conflict("-destroy and -refresh-only are different kinds of plan.");
        }

        if output.json && output.json_into.is_some() {
            conflict("-json prints the messages that -json-into writes to a file. Use one.");
        }
        if output.json
            && self.goal
                == (Goal::Apply {
                    auto_approve: false,
                })
        {
            conflict("With -json nothing can be asked. Give a saved plan, or -auto-approve.");
        }
    }

    /// The settings of the full screen, if this job is to open it.
    pub(crate) fn screen_settings(
        &self,
        terminal: &Terminal,
    ) -> Result<Option<Settings>, Diagnostic> {
        // If answers are forbidden, or piped to standard input, a script is in charge.
        if !terminal.may_ask() || !terminal.is_interactive() || self.goal == Goal::Refresh {
            return Ok(None);
        }
        terminal.screen_settings(&self.flags.output.screen)
    }

    /// Whether a person will read the plan, on a terminal or as Markdown.
    pub(super) fn needs_review(&self) -> bool {
        let output = &self.flags.output;
        output.markdown.is_some() || (!output.json && self.goal != Goal::ApplySaved)
    }

    /// Whether a review of the plan may be made, now or from its file.
    pub(super) fn plan_will_be_read(&self, gates: &Gates) -> bool {
        self.out.is_some() || self.needs_review() || gates.need_review()
    }
}

fn parse_targets(flag: &str, texts: &[String], diagnostics: &mut Diagnostics) -> Vec<Target> {
    let mut targets = Vec::new();
    for text in texts {
        match parse_target(text) {
            Ok(target) => targets.push(target),
            Err(error) => diagnostics.push(invalid_address(flag, text, &error.detail)),
        }
    }
    targets
}

fn parse_replacements(texts: &[String], diagnostics: &mut Diagnostics) -> Vec<ResourceInstance> {
    let mut instances = Vec::new();
    for text in texts {
        match parse_resource_instance(text) {
            Ok(instance) if instance.mode() == ResourceMode::Managed => instances.push(instance),
            Ok(_) => diagnostics.push(invalid_address(
                "replace",
                text,
                "Only a managed resource can be replaced.",
            )),
            Err(error) => diagnostics.push(invalid_address("replace", text, &error.detail)),
        }
    }
    instances
}

fn invalid_address(flag: &str, text: &str, why: &str) -> Diagnostic {
    Diagnostic::error(format!("Invalid -{flag} address {text:?}")).detail(why)
}
