//! Expression suites: each expression is planned as a resource argument and as an output.

use std::path::Path;

use serde_json::{Value, json};

use crate::facts::{items, marked, merged, present, text};
use crate::tool::{Tool, offline_sandbox};
use crate::{compare, recording};

/// Valid expressions are planned this many at a time.
const BATCH: usize = 60;

pub fn check(suite: &Path) -> Vec<String> {
    let sandbox = offline_sandbox();
    sandbox.copy_from("tests/conformance/cases/expressions/module");
    let tool = Tool::new(&sandbox, env!("CARGO_BIN_EXE_planwalk").as_ref());
    let recorded = recording(suite);
    let (valid, invalid): (Vec<_>, Vec<_>) = recorded.iter().partition(|case| case[1]["exit"] == 0);
    let mut found = Vec::new();
    for batch in valid.chunks(BATCH).chain(invalid.chunks(1)) {
        let expressions: Vec<_> = batch.iter().map(|case| text(&case[0])).collect();
        for (case, got) in batch.iter().zip(evaluate(&tool, &expressions)) {
            let differences = compare::step(&case[1], &got);
            found.extend(
                differences
                    .iter()
                    .map(|difference| format!("{}\n    {difference}", text(&case[0]))),
            );
        }
    }
    found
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
