//! Telling apart the files that hold a plan or a state.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use planwalk_ui::document::{self, Document, ReadError};
use planwalk_ui::review::Review;

use crate::report;
use planwalk_engine::plan::{self, Plan};
use planwalk_lang::config::{self, Config};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{self, State};

pub(super) enum Contents {
    Plan(PlanSource),
    State(Box<State>),
    StateDocument(Box<document::State>),
}

pub(super) enum PlanSource {
    Saved(Box<Plan>, Arc<Config>),
    Document(Box<document::Plan>),
}

impl PlanSource {
    pub fn into_review(self) -> Review {
        match self {
            Self::Saved(plan, config) => report::plan::review(&plan, &config),
            Self::Document(document) => Review::new(*document),
        }
    }

    pub fn into_review_for_screen(self) -> Review {
        match self {
            Self::Saved(plan, config) => report::plan::review_for_screen(&plan, &config),
            Self::Document(document) => Review::new(*document),
        }
    }
}

pub(super) fn name(path: &Path) -> String {
    match path.as_os_str() == "-" {
        true => "standard input".to_owned(),
        false => path.display().to_string(),
    }
}

/// `-` is standard input.
pub(super) fn read(path: &Path) -> Result<Contents, Diagnostics> {
    let unreadable = |reason: &dyn std::fmt::Display| {
        Diagnostic::error("Cannot read the file").detail(format!("{}: {reason}.", name(path)))
    };
    let mut bytes = Vec::new();
    let loaded = match path.as_os_str() == "-" {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    loaded.map_err(|error| unreadable(&error))?;
    if plan::is_saved_plan(&bytes) {
        let plan = Plan::decode(&bytes)?;
        let config = Arc::new(config::load_snapshot(&plan.sources)?);
        return Ok(Contents::Plan(PlanSource::Saved(Box::new(plan), config)));
    }
    if bytes.starts_with(b"PK\x03\x04") {
        let help =
            "Let the tool that made it print it: terraform show -json FILE | planwalk review -";
        return Err(
            unreadable(&"it is an archive, such as a plan saved by Terraform or OpenTofu")
                .help(help)
                .into(),
        );
    }
    // Redirection in Windows PowerShell writes UTF-16 with a byte order mark.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(unreadable(&"it is neither a saved plan nor text").into());
    }
    if text.trim().is_empty() {
        return Err(unreadable(&"it is empty").into());
    }
    match Document::read(&text) {
        Ok(Document::Plan(plan)) => Ok(Contents::Plan(PlanSource::Document(plan))),
        Ok(Document::State(state)) => Ok(Contents::StateDocument(state)),
        Err(ReadError::Unversioned) => match state::decode(text.as_bytes()) {
            Ok(state) => Ok(Contents::State(Box::new(state))),
            Err(error) => Err([unreadable(&ReadError::Unversioned), error]
                .into_iter()
                .collect()),
        },
        Err(error) => Err(unreadable(&error).into()),
    }
}

pub(super) fn read_plan(path: &Path) -> Result<PlanSource, Diagnostics> {
    match read(path)? {
        Contents::Plan(plan) => Ok(plan),
        Contents::State(_) | Contents::StateDocument(_) => Err(not_a_plan(&name(path)).into()),
    }
}

pub(super) fn not_a_plan(name: &str) -> Diagnostic {
    Diagnostic::error("Not a plan")
        .detail(format!("This needs a plan, and {name} holds a state."))
        .help("Save a plan with `plan -out=FILE`, and name that file here or to `show -json`.")
}
