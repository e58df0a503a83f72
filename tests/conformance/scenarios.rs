//! Scenarios: files and commands in one text file, played in an empty directory.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::facts::{self, merged, parse, present};
use crate::support::{Sandbox, tools};
use crate::tool::{Tool, offline_sandbox, reference};
use crate::{compare, recording};

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

static REAL_PROVIDER: LazyLock<Regex> = LazyLock::new(|| {
    let names = "archive|cloudinit|external|http|local|null|random|time|tls";
    pattern(&format!(
        r#"(resource|data|ephemeral|provider)"?:?[ {{]+"({names})[_"]|hashicorp/|provider::({names})"#
    ))
});
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w+)=('[^']*'|\S*) +"));
static NOT_REPORTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^# not reported: (\S+), line (\d+) of the recording$"));
static UUID: LazyLock<Regex> =
    LazyLock::new(|| pattern("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));

/// Whether the optional tools that the case uses are there.
pub(crate) fn can_run(case: &Path) -> bool {
    let script = fs::read_to_string(case).unwrap();
    let has = |sign: &str, program| !script.contains(sign) || tools::find(program).is_some();
    (!REAL_PROVIDER.is_match(&script) || tools::find_provider_mirror().is_some())
        && has("\n$ peer ", reference(&script))
        && has("python3", "python3")
        && has("git ", "git")
}

pub(crate) fn check(case: &Path) -> Vec<String> {
    let script = fs::read_to_string(case).unwrap();
    if std::env::var_os("RECORD").is_some() {
        record(case, &script);
    }
    let (want, got) = (
        recording(case),
        play(&script, env!("CARGO_BIN_EXE_planwalk").as_ref(), &|_, _| {}),
    );
    for (line, (want, got)) in want.iter().zip(&got).enumerate() {
        let mut mismatches = compare::step(want, got, &not_reported(&script, line + 1));
        if !mismatches.is_empty() {
            mismatches.insert(
                0,
                format!(
                    "line {} of the recording, $ {}",
                    line + 1,
                    facts::text(&want["$"])
                ),
            );
            return mismatches;
        }
    }
    if want.len() == got.len() {
        Vec::new()
    } else {
        vec![format!("want {} steps, got {}", want.len(), got.len())]
    }
}

/// The places of the errors that the scenario says we leave out of one line of its recording.
fn not_reported(script: &str, line: usize) -> Vec<String> {
    let mut places = Vec::new();
    for directive in NOT_REPORTED.captures_iter(script) {
        if directive[2].parse() == Ok(line) {
            places.push(directive[1].to_owned());
        }
    }
    places
}

fn record(case: &Path, script: &str) {
    let [first, second] =
        [(); 2].map(|()| play(script, &tools::require(reference(script)), &|_, _| {}));
    let line = |(mut first, mut second)| {
        compare::take(&mut first, "note");
        compare::take(&mut second, "note");
        format!("{}\n", compare::stable(&first, &second))
    };
    fs::write(
        case.with_extension("jsonl"),
        first.into_iter().zip(second).map(line).collect::<String>(),
    )
    .unwrap();
}

enum Section<'a> {
    File(&'a str, String),
    Step(&'a str),
}

fn sections(script: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    for line in script.split_inclusive('\n') {
        let header = line
            .trim_end_matches('\n')
            .strip_prefix("-- ")
            .and_then(|rest| rest.strip_suffix(" --"));
        if let Some(name) = header.filter(|name| !name.contains(' ')) {
            sections.push(Section::File(name, String::new()));
        } else if let Some(command) = line.strip_prefix("$ ") {
            sections.push(Section::Step(command.trim()));
        } else if let Some(Section::File(_, content)) = sections.last_mut() {
            content.push_str(line);
        }
    }
    sections
}

/// Is given the tool and the arguments of each plan that a step is about to make.
type BeforePlan<'a> = &'a dyn Fn(&Tool, &[String]);

pub(crate) fn play(script: &str, program: &Path, before_plan: BeforePlan) -> Vec<Value> {
    let mut sandbox = offline_sandbox();
    if REAL_PROVIDER.is_match(script) {
        sandbox.use_real_providers();
    }
    let (mut steps, mut initialised_by) = (Vec::new(), None);
    for section in sections(script) {
        let line = match section {
            Section::Step(line) => line,
            Section::File(name, content) => {
                sandbox.write(name, content);
                initialised_by = None;
                continue;
            }
        };
        let (mut tool, mut command) = (Tool::new(&sandbox, program), line);
        if let Some(rest) = command.strip_prefix("peer ") {
            (tool.program, command) = (tools::require(reference(script)), rest);
        }
        while let Some(assignment) = ASSIGNMENT.captures(command) {
            tool.variables.push((
                assignment[1].into(),
                assignment[2].trim_matches('\'').into(),
            ));
            command = &command[assignment[0].len()..];
        }
        if initialised_by.as_ref() != Some(&tool.program) && !script.contains("# init: manual") {
            tool.run(&["init", "-input=false", "-no-color"], &[]);
            initialised_by = Some(tool.program.clone());
        }
        steps.extend(
            perform(&tool, command, before_plan)
                .into_iter()
                .map(|facts| merged(facts, json!({"$": line}))),
        );
    }
    portable(steps, &sandbox)
}

fn perform(tool: &Tool, command: &str, before_plan: BeforePlan) -> Vec<Value> {
    let (verb, rest) = command.split_once(' ').unwrap_or((command, ""));
    let arguments = || shlex::split(rest).unwrap();
    let plan = |arguments: &[String]| {
        before_plan(tool, arguments);
        match tool.plan(arguments) {
            (outcome, Some(document)) => merged(outcome, facts::plan(&document)),
            (outcome, None) => outcome,
        }
    };
    match verb {
        "plan" => vec![plan(&arguments())],
        "apply" | "destroy" => {
            let mut arguments = arguments();
            if verb == "destroy" {
                arguments.push("-destroy".into());
            }
            let planned = plan(&arguments);
            if planned["exit"] != 0 {
                return vec![planned];
            }
            arguments.retain(|argument| {
                argument.starts_with("-parallelism") || argument.starts_with("-lock")
            });
            arguments.push("tfplan".into());
            let applied =
                facts::outcome(&tool.run(&["apply", "-json", "-input=false"], &arguments));
            vec![planned, merged(applied, tool.state())]
        }
        "run" => {
            let output = tool.run(&[], &arguments());
            vec![merged(
                json!({"exit": output.code, "note": output.stderr}),
                tool.state(),
            )]
        }
        "print" | "sh" => {
            let output = if verb == "sh" {
                tool.shell(rest)
            } else {
                tool.run(&[], &arguments())
            };
            vec![present(
                json!({"exit": output.code, "stdout": parse(&output.stdout), "note": output.stderr}),
            )]
        }
        _ => panic!("unknown step: {command}"),
    }
}

/// Removes what depends on the run. UUIDs are numbered as they appear, so equal ids stay equal.
fn portable(mut steps: Vec<Value>, sandbox: &Sandbox) -> Vec<Value> {
    let notes: Vec<_> = steps
        .iter_mut()
        .map(|step| compare::take(step, "note"))
        .collect();
    let text = Value::Array(steps)
        .to_string()
        .replace(sandbox.dir().to_str().unwrap(), "<dir>");
    let text = text.replace("registry.opentofu.org", "registry.terraform.io");
    let now = chrono::Utc::now();
    // The day may have changed while the case was played.
    let days = [now, now - chrono::TimeDelta::minutes(10)]
        .map(|time| time.date_naive().to_string())
        .join("|");
    let text = pattern(&format!(r"({days})T\d\d:\d\d:\d\d(\.\d+)?Z")).replace_all(&text, "<now>");
    let mut ids = indexmap::IndexSet::new();
    let text = UUID.replace_all(&text, |id: &Captures| {
        format!("<id{}>", ids.insert_full(id[0].to_owned()).0 + 1)
    });
    let steps: Vec<Value> = serde_json::from_str(&text).unwrap();
    steps
        .into_iter()
        .zip(notes)
        .map(|(step, note)| merged(step, json!({"note": note})))
        .collect()
}
