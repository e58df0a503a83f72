//! Expression suites: each expression is planned as a resource argument and as an output.

use std::fs;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use crate::facts::{items, marked, merged, present, text};
use crate::support::tools;
use crate::tool::{Tool, offline_sandbox, reference};
use crate::{compare, recording};

/// Valid expressions are planned this many at a time.
const BATCH: usize = 60;

pub(crate) fn check(suite: &Path) -> Vec<String> {
    let text = fs::read_to_string(suite).unwrap();
    let expressions = read(&text);
    let sandbox = offline_sandbox();
    sandbox.copy_from("tests/conformance/cases/expressions/module");
    if std::env::var_os("RECORD").is_some() {
        let tool = Tool::new(&sandbox, &tools::require(reference(&text)));
        record(suite, &expressions, &tool);
    }

    let mut recorded = recorded_results(suite);
    let mut mismatches = Vec::new();
    let mut valid = Vec::new();
    let mut invalid = Vec::new();
    for expression in &expressions {
        match recorded.swap_remove(expression) {
            Some(want) if want["exit"] == 0 => valid.push((expression.as_str(), want)),
            Some(want) => invalid.push((expression.as_str(), want)),
            None => mismatches.push(format!("{expression}\n    is not recorded: set RECORD=1")),
        }
    }
    for expression in recorded.keys() {
        mismatches.push(format!(
            "{expression}\n    is recorded, but not in the suite"
        ));
    }

    let tool = Tool::new(&sandbox, env!("CARGO_BIN_EXE_planwalk").as_ref());
    for batch in valid.chunks(BATCH).chain(invalid.chunks(1)) {
        let expressions: Vec<_> = batch.iter().map(|(expression, _)| *expression).collect();
        for ((expression, want), got) in batch.iter().zip(evaluate(&tool, &expressions)) {
            for difference in compare::step(want, &got, &[]) {
                mismatches.push(format!("{expression}\n    {difference}"));
            }
        }
    }
    mismatches
}

/// The expressions of a suite, each once.
fn read(suite: &str) -> IndexSet<String> {
    let mut expressions: Vec<String> = Vec::new();
    for line in suite.split('\n') {
        if let Some(continuation) = line.strip_prefix('|') {
            *expressions.last_mut().unwrap() += &format!("\n{continuation}");
        } else if !line.trim().is_empty() && !line.starts_with('#') {
            expressions.push(line.to_owned());
        }
    }
    expressions.into_iter().collect()
}

fn recorded_results(suite: &Path) -> IndexMap<String, Value> {
    recording(suite)
        .into_iter()
        .map(|mut line| (text(&line[0]).to_owned(), line[1].take()))
        .collect()
}

/// Asks the reference about the expressions that have no result yet, and drops the lines of those
/// that are gone. The other lines stay as they are.
fn record(suite: &Path, expressions: &IndexSet<String>, reference: &Tool) {
    let file = suite.with_extension("jsonl");
    let old = fs::read_to_string(&file).unwrap_or_default();
    let old: IndexMap<_, _> = recorded_results(suite)
        .into_keys()
        .zip(old.lines())
        .collect();
    let mut new = String::new();
    for expression in expressions {
        if let Some(line) = old.get(expression) {
            new += line;
        } else {
            let mut result = evaluate(reference, &[expression]).remove(0);
            compare::take(&mut result, "note");
            new += &json!([expression, result]).to_string();
        }
        new.push('\n');
    }
    fs::write(file, new).unwrap();
}

/// Plans the expressions together, and halves a failing batch to find those at fault.
fn evaluate(tool: &Tool, expressions: &[&str]) -> Vec<Value> {
    let block = |(n, expression)| {
        format!(
            "resource \"terraform_data\" \"e{n}\" {{ input = local.e{n} }}\n\
             output \"e{n}\" {{\n  value     = local.e{n}\n  sensitive = true\n}}\n\
             locals {{\n  e{n} = {expression}\n}}\n"
        )
    };
    tool.sandbox.write(
        "main.tf",
        expressions
            .iter()
            .enumerate()
            .map(block)
            .collect::<String>(),
    );
    match tool.plan(&[]) {
        (_, Some(plan)) => (0..expressions.len())
            .map(|n| result(&plan, &format!("e{n}")))
            .collect(),
        (outcome, None) if expressions.len() == 1 => {
            let located =
                items(&outcome["errors_at"]).any(|place| text(place).starts_with("main.tf:"));
            vec![present(
                json!({"exit": outcome["exit"], "located": located.then_some(true), "note": outcome["note"]}),
            )]
        }
        _ => expressions
            .chunks(expressions.len().div_ceil(2))
            .flat_map(|half| evaluate(tool, half))
            .collect(),
    }
}

fn result(plan: &Value, name: &str) -> Value {
    let change = items(&plan["resource_changes"])
        .find(|entry| entry["name"] == name)
        .map_or(&Value::Null, |entry| &entry["change"]);
    let optional = present(json!({
        "type": plan["planned_values"]["outputs"][name]["type"],
        "unknown": marked(&change["after_unknown"]["input"]),
        "sensitive": marked(&change["after_sensitive"]["input"]),
    }));
    merged(
        json!({"exit": 0, "value": change["after"]["input"]}),
        optional,
    )
}
