mod blocks;
mod in_state;
mod pairs;

use crate::fix::{self, Fix, Planned, Request};
use crate::plan::{Action, StateMove};
use crate::test_support::{TestProject, actions};
use crate::{MoveSearch, PlanOptions};
use planwalk_lang::patch::DiffLine;
use planwalk_lang::state::StateEdit;

/// `NAME { … }` stands for a `terraform_data` block, and `;` for a line break.
fn code(short: &[&str]) -> String {
    let mut text = String::new();
    for block in short {
        let (name, body) = block.split_once(" {").unwrap();
        let header = match name.split(' ').next() {
            Some("module" | "variable" | "locals" | "moved" | "removed") => name.to_owned(),
            _ => format!("resource \"terraform_data\" \"{name}\""),
        };
        let body = body.strip_suffix('}').unwrap().replace(';', "\n");
        text += &format!("{header} {{\n{body}\n}}\n");
    }
    text.replace('@', "terraform_data.")
}

/// Each version is the root's blocks, and those of the module in `./m`.
fn refactored(before: [&[&str]; 2], after: [&[&str]; 2]) -> TestProject {
    let [main, module] = before.map(code);
    let mut project = TestProject::with_files(&[("main.tf", &main), ("m/main.tf", &module)]);
    project.apply();
    let [main, module] = after.map(code);
    project.edit_files(&[("main.tf", &main), ("m/main.tf", &module)]);
    project
}

fn propose(project: &TestProject, request: Request) -> Fix {
    let options = PlanOptions::default();
    let outcome = project.try_plan(&options);
    assert!(!outcome.diagnostics.has_errors(), "{}", outcome.diagnostics);
    let planned = Planned {
        context: &project.context,
        state: &project.state,
        options: &options,
        plan: outcome.plan.as_ref().unwrap(),
        inspector: outcome.inspector.as_ref().unwrap(),
    };
    fix::propose(planned, &request).unwrap_or_else(|errors| panic!("{errors}"))
}

fn short(address: impl ToString) -> String {
    address.to_string().replace("terraform_data.", "")
}

/// `FROM > TO` for each block, after its file if that is not the root's, and then the twins.
fn summary(fix: &Fix) -> Vec<String> {
    let mut lines = Vec::new();
    for file in fix.edits.patch.diff() {
        let place = file.path.to_str().unwrap().replace("moved.tf", "");
        for line in file.hunks.iter().flat_map(|hunk| &hunk.lines) {
            let DiffLine::Added(line) = line else {
                panic!("a line was removed");
            };
            if let Some(from) = line.trim().strip_prefix("from = ") {
                lines.push(format!("{place}{}", short(from)));
            } else if let Some(to) = line.trim().strip_prefix("to   = ") {
                *lines.last_mut().unwrap() += &format!(" > {}", short(to));
            }
        }
    }
    for twins in &fix.twins {
        let list = |side: &[_]| side.iter().map(short).collect::<Vec<_>>().join(" ");
        lines.push(format!("{} ? {}", list(&twins.from), list(&twins.to)));
    }
    lines
}

#[track_caller]
fn check_with_module(before: [&[&str]; 2], after: [&[&str]; 2], expected: &[&str]) -> Fix {
    let fix = propose(
        &refactored(before, after),
        Request::Moves {
            chosen: vec![],
            new: vec![],
        },
    );
    assert_eq!(summary(&fix), expected);
    fix
}

#[track_caller]
fn check(before: &[&str], after: &[&str], expected: &[&str]) -> Fix {
    check_with_module([before, &[]], [after, &[]], expected)
}

const TENANT: &[&str] = &[
    "variable \"name\" {}",
    "user { triggers_replace = var.name }",
    "password {}",
    "salt { count = 2 }",
];

fn call(name: &str, arguments: &str) -> String {
    format!("module \"{name}\" {{ source = \"./m\"; {arguments} }}")
}
