//! Lets the reference play a scenario, and holds each of its plans against planwalk's plan of the
//! same directory: as text in the Terraform layout, and through `compare`.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::support::tools;
use crate::tool::{Tool, reference};
use crate::{alterations, plan_text, scenarios};

static DIFFERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^# (text|plan) differs: plans? ([\d, ]+): \S").unwrap());

pub(crate) fn check(case: &Path) -> Vec<String> {
    let script = fs::read_to_string(case).unwrap();
    let (number, faults) = (Cell::new(0), RefCell::new(Vec::new()));
    let before_plan = |theirs: &Tool, arguments: &[String]| {
        number.set(number.get() + 1);
        for fault in check_plan(&script, number.get(), theirs, arguments) {
            let place = format!("plan {} ({})", number.get(), arguments.join(" "));
            faults.borrow_mut().push(format!("{place}: {fault}"));
        }
    };
    let program = tools::require(reference(&script));
    scenarios::play(&script, &program, &before_plan);
    faults.take()
}

/// Whether the scenario says that this plan's `text`, or the `plan` itself, differs on purpose.
fn is_declared(script: &str, kind: &str, number: usize) -> bool {
    DIFFERS.captures_iter(script).any(|directive| {
        let mut numbers = directive[2].split(',');
        &directive[1] == kind && numbers.any(|text| text.trim().parse() == Ok(number))
    })
}

pub(crate) fn check_plan(
    script: &str,
    number: usize,
    theirs: &Tool,
    arguments: &[String],
) -> Vec<String> {
    let ours = Tool {
        program: env!("CARGO_BIN_EXE_planwalk").into(),
        variables: theirs.variables.clone(),
        sandbox: theirs.sandbox,
    };
    let plan = |tool: &Tool, out: &str| {
        let output = tool.run(&["plan", "-no-color", "-input=false", out], arguments);
        remove_generated_config(tool, arguments);
        output
    };
    let want = plan(theirs, "-out=theirs.plan");
    if !matches!(want.code, Some(0 | 2)) {
        return Vec::new();
    }
    let document = theirs.run(&["show", "-json", "theirs.plan"], &[]).stdout;
    let compare = |document: &str| {
        theirs.sandbox.write("theirs.json", document);
        let mut arguments = arguments.to_vec();
        arguments.push("theirs.json".into());
        ours.run(&["compare", "-input=false"], &arguments)
    };
    let compared = compare(&document);
    if is_declared(script, "plan", number) {
        if compared.code == Some(0) {
            return vec!["it is declared to differ, and `compare` finds it equal".into()];
        }
        return Vec::new();
    }
    if compared.code != Some(0) {
        let (code, stdout, stderr) = (compared.code, compared.stdout, compared.stderr);
        return vec![format!("`compare` exits with {code:?}:\n{stdout}{stderr}")];
    }

    let mut faults = Vec::new();
    let document: Value = serde_json::from_str(&document).unwrap();
    for (what, altered) in alterations::of(&document, script.len() + number) {
        let code = compare(&altered.to_string()).code;
        if code != Some(2) {
            faults.push(format!(
                "`compare` exits with {code:?} after altering {what}"
            ));
        }
    }
    // OpenTofu's text is its own, and the layout is Terraform's.
    if reference(script) == "terraform" {
        let got = plan(&ours, "-out=ours.plan");
        if got.code != want.code {
            faults.push(format!("the exit status differs:\n{got}"));
        }
        let difference = plan_text::difference(&want.stdout, &got.stdout);
        match (difference, is_declared(script, "text", number)) {
            (Some(difference), false) => faults.push(format!("the text differs:\n{difference}")),
            (None, true) => faults.push("its text is declared to differ, and is equal".into()),
            _ => {}
        }
    }
    faults
}

/// The file must not exist when the next plan begins.
fn remove_generated_config(tool: &Tool, arguments: &[String]) {
    for argument in arguments {
        if let Some(name) = argument.strip_prefix("-generate-config-out=") {
            _ = fs::remove_file(tool.sandbox.dir().join(name));
        }
    }
}
