//! Runs planwalk, or the reference, in a case's directory.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::facts;
use crate::support::{Output, Sandbox};

pub(crate) struct Tool<'a> {
    pub sandbox: &'a Sandbox,
    pub program: PathBuf,
    pub variables: Vec<(String, String)>,
}

/// The tool whose results a case records.
pub(crate) fn reference(case: &str) -> &'static str {
    if case.contains("# reference: tofu") {
        "tofu"
    } else {
        "terraform"
    }
}

/// A sandbox in which `init` asks no registry.
pub(crate) fn offline_sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let nothing = sandbox.outside("home");
    sandbox.add_mirror(nothing);
    sandbox
}

impl<'a> Tool<'a> {
    pub(crate) fn new(sandbox: &'a Sandbox, program: &Path) -> Self {
        Self {
            sandbox,
            program: program.into(),
            variables: Vec::new(),
        }
    }

    fn spawn(&self, program: &Path, fixed: &[&str], more: &[String]) -> Output {
        let mut command = self.sandbox.program(program);
        Sandbox::finish(
            command
                .args(fixed)
                .args(more)
                .env("TOOL", &self.program)
                .envs(self.variables.iter().cloned()),
        )
    }

    pub(crate) fn run(&self, fixed: &[&str], more: &[String]) -> Output {
        self.spawn(&self.program, fixed, more)
    }

    pub(crate) fn shell(&self, script: &str) -> Output {
        self.spawn("bash".as_ref(), &["-c", script], &[])
    }

    /// How `plan` ended and, unless it failed, the saved plan as JSON.
    pub(crate) fn plan(&self, arguments: &[String]) -> (Value, Option<Value>) {
        let outcome =
            facts::outcome(&self.run(&["plan", "-json", "-input=false", "-out=tfplan"], arguments));
        if outcome["exit"] != 0 && outcome["exit"] != 2 {
            return (outcome, None);
        }
        let shown = self.run(&["show", "-json", "tfplan"], &[]);
        match facts::parse(&shown.stdout) {
            document if document.is_object() => (outcome, Some(document)),
            _ => (
                json!({"exit": "show -json failed", "note": shown.stderr}),
                None,
            ),
        }
    }

    pub(crate) fn state(&self) -> Value {
        facts::state(&facts::parse(&self.run(&["state", "pull"], &[]).stdout))
    }
}
