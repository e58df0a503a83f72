//! The flags of `plan`, `apply`, `destroy` and `refresh`, and the job that they describe.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgAction, Args};

use super::ScreenArgs;
use crate::cli::VariableFlags;
use crate::cli::state::StateArgs;
use planwalk_engine::PlanOptions;
use planwalk_engine::plan::Mode;
use planwalk_lang::addr::{Mode as ResourceMode, Target};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::syntax::address::{parse_resource_instance, parse_target};

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    mode: ModeArgs,
    #[command(flatten)]
    common: CommonArgs,
    /// Save the plan, for `apply FILE` to carry out exactly
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit with 2 if there are changes, 0 if there are none, and 1 on an error
    #[arg(long)]
    detailed_exitcode: bool,
    /// Write a block for each import that has none to this new file
    #[arg(long, value_name = "FILE")]
    generate_config_out: Option<PathBuf>,
}

#[derive(Args)]
pub struct ApplyArgs {
    /// A saved plan, which is applied without a question
    #[arg(value_name = "PLANFILE")]
    saved: Option<PathBuf>,
    /// Apply without asking
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    mode: ModeArgs,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Args)]
pub struct DestroyArgs {
    /// Destroy without asking
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Args, Default)]
struct ModeArgs {
    /// Plan to destroy everything
    #[arg(long)]
    destroy: bool,
    /// Only record what has changed outside, and change nothing
    #[arg(long)]
    refresh_only: bool,
    /// Replace this instance even if it needs no change; repeatable
    #[arg(long, value_name = "ADDRESS")]
    replace: Vec<String>,
}

#[derive(Args)]
pub struct CommonArgs {
    /// Keep to this resource or module and what it needs; repeatable
    #[arg(long, value_name = "ADDRESS")]
    target: Vec<String>,
    /// Leave out this resource or module and what needs it; repeatable
    #[arg(long, value_name = "ADDRESS")]
    exclude: Vec<String>,
    /// With =false, trust the state and do not read the real objects first
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    refresh: bool,
    /// If anything would be destroyed or replaced, list it, change nothing and exit with 1
    #[arg(long)]
    pub(super) deny_destroy: bool,
    #[command(flatten)]
    pub(super) engine: EngineArgs,
    #[command(flatten)]
    pub(super) output: OutputArgs,
}

/// What every command that walks the graph takes.
#[derive(Args)]
pub struct EngineArgs {
    #[command(flatten)]
    pub(super) variables: VariableFlags,
    /// With =false, ask nothing, and fail where an answer is needed
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    pub(super) input: bool,
    /// The most provider calls at one time
    #[arg(long, value_name = "N", default_value = "10")]
    pub(super) parallelism: NonZeroUsize,
    #[command(flatten)]
    pub(super) state: StateArgs,
}

#[derive(Args, Default)]
pub struct OutputArgs {
    /// Print machine-readable messages, one a line, and ask nothing
    #[arg(long)]
    pub(super) json: bool,
    /// Write those messages to a file, beside the usual view
    #[arg(long, value_name = "FILE")]
    pub(super) json_into: Option<PathBuf>,
    /// Write a summary for a pull request to a file
    #[arg(long, value_name = "FILE")]
    pub(super) markdown: Option<PathBuf>,
    /// The most bytes that the summary may take
    #[arg(long, value_name = "BYTES", default_value_t = 65_000)]
    pub(super) markdown_limit: usize,
    /// In plain lines, fold nothing and tell of every call
    #[arg(long)]
    pub(super) verbose: bool,
    #[command(flatten)]
    pub(super) screen: ScreenArgs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    Plan {
        detailed_exitcode: bool,
    },
    Apply {
        approved: bool,
    },
    /// Like an approved apply that only refreshes, and never on the full screen.
    Refresh,
}

/// One of the four commands, with their differences ironed out.
pub(super) struct Job {
    pub goal: Goal,
    pub saved: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub generate_config_out: Option<PathBuf>,
    pub common: CommonArgs,
    mode: ModeArgs,
}

impl From<PlanArgs> for Job {
    fn from(args: PlanArgs) -> Self {
        let goal = Goal::Plan {
            detailed_exitcode: args.detailed_exitcode,
        };
        let job = Self::new(goal, args.mode, args.common);
        Self {
            out: args.out,
            generate_config_out: args.generate_config_out,
            ..job
        }
    }
}

impl From<ApplyArgs> for Job {
    fn from(args: ApplyArgs) -> Self {
        let goal = Goal::Apply {
            approved: args.auto_approve || args.saved.is_some(),
        };
        Self {
            saved: args.saved,
            ..Self::new(goal, args.mode, args.common)
        }
    }
}

impl From<DestroyArgs> for Job {
    fn from(args: DestroyArgs) -> Self {
        let mode = ModeArgs {
            destroy: true,
            ..ModeArgs::default()
        };
        Self::new(
            Goal::Apply {
                approved: args.auto_approve,
            },
            mode,
            args.common,
        )
    }
}

impl Job {
    fn new(goal: Goal, mode: ModeArgs, common: CommonArgs) -> Self {
        Self {
            goal,
            saved: None,
            out: None,
            generate_config_out: None,
            common,
            mode,
        }
    }

    pub(super) fn refresh(common: CommonArgs) -> Self {
        Self::new(
            Goal::Refresh,
            ModeArgs {
                refresh_only: true,
                ..ModeArgs::default()
            },
            common,
        )
    }

    /// What the flags ask of a plan, or every way in which they cannot be met.
    pub(super) fn plan_options(&self) -> Result<PlanOptions, Diagnostics> {
        let mut found: Diagnostics = self.conflicts().collect();
        let mut targets = |flag, texts: &[String]| -> Vec<Target> {
            let parse = |text: &String| {
                parse_target(text).map_err(|error| invalid(flag, text, &error.detail))
            };
            texts
                .iter()
                .filter_map(|text| found.ok(parse(text)))
                .collect()
        };
        let (targets, excludes) = (
            targets("target", &self.common.target),
            targets("exclude", &self.common.exclude),
        );
        let replace = self.mode.replace.iter().filter_map(|text| {
            found.ok(match parse_resource_instance(text) {
                Ok(instance) if instance.mode() == ResourceMode::Managed => Ok(instance),
                Ok(_) => Err(invalid(
                    "replace",
                    text,
                    "Only a managed resource can be replaced.",
                )),
                Err(error) => Err(invalid("replace", text, &error.detail)),
            })
        });
        let options = PlanOptions {
            mode: match (self.mode.destroy, self.mode.refresh_only) {
                (true, _) => Mode::Destroy,
                (_, true) => Mode::RefreshOnly,
                _ => Mode::Normal,
            },
            targets,
            excludes,
            replace: replace.collect(),
            skip_refresh: !self.common.refresh,
            generate_config: self.generate_config_out.is_some(),
            ..PlanOptions::default()
        };
        found.into_result(options)
    }

    fn conflicts(&self) -> impl Iterator<Item = Diagnostic> {
        let (mode, output) = (&self.mode, &self.common.output);
        let replaces = !mode.replace.is_empty();
        let unanswerable = output.json && self.goal == Goal::Apply { approved: false };
        let conflicts = [
            (
                mode.destroy && mode.refresh_only,
                "-destroy and -refresh-only are different kinds of plan.",
            ),
            (
                mode.refresh_only && !self.common.refresh,
                "With -refresh=false, a plan that only refreshes has nothing to do.",
            ),
            (
                replaces && (mode.destroy || mode.refresh_only),
                "-replace cannot be used with -destroy or -refresh-only.",
            ),
            (
                output.json && output.json_into.is_some(),
                "-json prints the messages that -json-into writes to a file. Use one.",
            ),
            (
                unanswerable,
                "With -json nothing can be asked. Give a saved plan, or -auto-approve.",
            ),
        ];
        let conflicts = conflicts.into_iter().filter(|(holds, _)| *holds);
        conflicts
            .map(|(_, detail)| Diagnostic::error("Flags that do not go together").detail(detail))
    }
}

fn invalid(flag: &str, text: &str, why: &str) -> Diagnostic {
    Diagnostic::error(format!("Invalid -{flag} address {text:?}")).detail(why)
}
