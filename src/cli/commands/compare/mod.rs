//! `compare`

mod trial;

use std::path::PathBuf;
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use planwalk_engine::{GivenAnswers, PlanOptions};
use planwalk_lang::config::Config;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::review::compare::{self, Comparison, Reason};
use planwalk_ui::{document, render};

use crate::cli::flags::{ModeFlags, RunFlags};
use crate::cli::project::Project;
use crate::cli::run::{Goal, Job};
use crate::cli::shared::plan_file;
use crate::cli::term::{CommandResult, Exit, Terminal, print, print_json};
use trial::Trial;

/// These are accepted so that one list of options can serve `plan` and `compare`.
const WITHOUT_EFFECT: [&str; 14] = [
    "backup",
    "deny-destroy",
    "detailed-exitcode",
    "input",
    "json-into",
    "lock",
    "lock-timeout",
    "markdown",
    "markdown-limit",
    "out",
    "show-sensitive",
    "state-out",
    "theme",
    "verbose",
];

#[derive(clap::Args)]
#[command(mut_args = describe)]
pub(crate) struct Arguments {
    /// The output of `terraform show -json PLAN` or `tofu show -json PLAN`; `-` reads standard input
    file: PathBuf,
    #[command(flatten)]
    mode: ModeFlags,
    #[command(flatten)]
    flags: RunFlags,
    /// Plan imports that have no block, as `plan` does, but neither read nor write this file
    #[arg(long, value_name = "FILE")]
    generate_config_out: Option<PathBuf>,
    #[arg(long)]
    out: Option<PathBuf>,
    #[arg(long = "detailed-exitcode")]
    _detailed_exitcode: bool,
}

fn describe(arg: clap::Arg) -> clap::Arg {
    match arg.get_long() {
        Some("json") => arg.help("Print the result as a JSON document"),
        Some(name) if WITHOUT_EFFECT.contains(&name) => arg.hide(true),
        _ => arg,
    }
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    // Standard input may be the file, and an offer of `init` must not be made.
    let mut terminal = terminal.clone();
    terminal.is_unattended = true;
    let project = Project {
        is_cache_read_only: true,
        // The other tool's plan began without this file, and then wrote it.
        ignored_file: arguments.generate_config_out.clone(),
        ..project.clone()
    };
    terminal.report(&Vec::from_iter(warn_of_unused_options(&arguments)));
    let goal = Goal::Plan {
        detailed_exitcode: false,
    };
    let job = Job::new(goal, arguments.mode, arguments.flags);
    let mut options = job.plan_options(&project)?;
    options.generate_config = arguments.generate_config_out.is_some();
    let mut file = plan_file::read_whole_plan_document(&project, &arguments.file)?;

    let trial = Trial::start(&terminal, &project, &job.flags.engine, options.mode)?;
    // Whether a document has an ephemeral variable depends on how it was set.
    let variables = &trial.config().root().variables;
    file.variables
        .retain(|name, _| variables.get(name.as_str()).is_none_or(|it| !it.ephemeral));
    let mut warnings = Diagnostics::new();
    let comparison = compare_with(&file, &trial, options, &mut warnings)?;
    trial.check_not_stopped()?;
    terminal.report(&warnings);

    let is_equal = comparison.differences.is_empty();
    if job.flags.output.json {
        let mut document = serde_json::json!(comparison);
        document["format_version"] = "1.0".into();
        document["equal"] = is_equal.into();
        print_json(&document);
    } else {
        print(render::comparison::text(&comparison));
    }
    Ok(if is_equal {
        Exit::Success
    } else {
        Exit::Changes
    })
}

/// A difference is excused only by a plan that lacks it, and never by how its values look.
fn compare_with(
    file: &document::Plan,
    trial: &Trial,
    mut options: PlanOptions,
    warnings: &mut Diagnostics,
) -> Result<Comparison, Diagnostics> {
    let planned_at = DateTime::parse_from_rfc3339(&file.timestamp).ok();
    options.timestamp = planned_at.map(|time| time.to_utc());
    let (mut own, diagnostics) = trial.plan(&mut options)?;
    warnings.extend(diagnostics);
    let mut comparison = Comparison {
        differences: compare::differences(file, &own),
        ..Comparison::default()
    };
    if file.errored {
        // The rest of a failed plan is only as much as its tool had got to.
        comparison.differences.retain(|it| it.path == "errored");
        comparison.hints = compare::hints(file, &own);
        return Ok(comparison);
    }

    let answers = compare::other_answers(file, &own);
    if !comparison.differences.is_empty() && !answers.is_empty() {
        let answers = answers
            .into_iter()
            .map(|(address, answer)| (address, answer.text().to_owned()));
        options.answers = Arc::new(GivenAnswers(answers.collect()));
        match trial.plan(&mut options) {
            Ok((repeated, _)) => {
                own = repeated;
                let remaining = compare::differences(file, &own);
                let first = std::mem::replace(&mut comparison.differences, remaining);
                comparison.explain(first, Reason::Read);
            }
            Err(_) => options.answers = Arc::default(),
        }
    }
    if !comparison.differences.is_empty() {
        comparison.hints = compare::hints(file, &own);
    }

    // The verdict is in. This plan only finds the values to list as coming from the time.
    if let Some(then) = options.timestamp
        && mentions_plan_time(trial.config())
    {
        options.timestamp = Some(Utc::now().max(then + TimeDelta::seconds(1)));
        if let Ok((later, _)) = trial.plan(&mut options) {
            comparison.explain(compare::differences(file, &later), Reason::PlanTime);
        }
    }
    Ok(comparison)
}

fn mentions_plan_time(config: &Config) -> bool {
    let mut sources = config.snapshot.dirs.values().flat_map(|dir| dir.values());
    sources.any(|source| String::from_utf8_lossy(source).contains("plantimestamp"))
}

/// Names the options whose files or checks somebody might otherwise wait for.
fn warn_of_unused_options(arguments: &Arguments) -> Option<Diagnostic> {
    let flags = &arguments.flags;
    let options = [
        ("-out", arguments.out.is_some()),
        ("-state-out", flags.engine.state.state_out.is_some()),
        ("-backup", flags.engine.state.backup.is_some()),
        ("-markdown", flags.output.markdown.is_some()),
        ("-json-into", flags.output.json_into.is_some()),
        ("-deny-destroy", flags.deny_destroy),
        ("-show-sensitive", flags.output.show_sensitive),
    ];
    let mut given = Vec::new();
    for (name, is_given) in options {
        if is_given {
            given.push(name);
        }
    }
    if given.is_empty() {
        return None;
    }
    let detail = format!(
        "`compare` only compares, and writes nothing, so it ignores {}.",
        given.join(", ")
    );
    Some(Diagnostic::warning("Options without effect").detail(detail))
}
