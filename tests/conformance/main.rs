//! Plays the cases in `cases/` and compares what planwalk does with what Terraform did.
//! `README.md` describes them.

mod alterations;
mod beside;
mod compare;
mod expressions;
mod facts;
mod plan_text;
mod public_vpc;
mod scenarios;
#[path = "../integration/support/mod.rs"]
pub mod support;
mod tool;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance/cases")
}

/// The lines of the `.jsonl` file beside a case. A new case has none.
fn recording(case: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(case.with_extension("jsonl")).unwrap_or_default();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// One trial for each case at this depth under the folder, named `GROUP/PATH`.
fn trials(
    group: &str,
    folder: &str,
    depth: usize,
    check: fn(&Path) -> Vec<String>,
    can_run: fn(&Path) -> bool,
) -> Vec<Trial> {
    let entries = walkdir::WalkDir::new(cases().join(folder))
        .min_depth(depth)
        .max_depth(depth)
        .sort_by_file_name();
    let files = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let trial = |case: PathBuf| {
        let name = case
            .strip_prefix(cases().join(folder))
            .unwrap()
            .with_extension("");
        let name = format!("{group}/{}", name.display());
        let ignored = !can_run(&case);
        let run = move || outcome(check(&case));
        Trial::test(name, run).with_ignored_flag(ignored)
    };
    files
        .filter(|file| file.extension().is_some_and(|extension| extension == "txt"))
        .map(trial)
        .collect()
}

fn outcome(differences: Vec<String>) -> Result<(), Failed> {
    if differences.is_empty() {
        return Ok(());
    }
    Err(differences.join("\n").into())
}

fn main() {
    let mut all = trials("expressions", "expressions", 1, expressions::check, |_| {
        true
    });
    all.extend(trials(
        "scenarios",
        "scenarios",
        2,
        scenarios::check,
        scenarios::can_run,
    ));
    // These take minutes, so they run only with the other ignored tests.
    all.extend(trials("beside", "scenarios", 2, beside::check, |_| false));
    if let Some(checkout) = std::env::var_os("PLANWALK_VPC_CHECKOUT") {
        let run = move || outcome(public_vpc::check(checkout.as_ref()));
        all.push(Trial::test("beside/public-vpc", run));
    }
    libtest_mimic::run(&Arguments::from_args(), all).exit();
}
