//! Reading the files that hold a plan or a state, and telling them apart.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use planwalk_engine::plan::Plan;
use planwalk_engine::saved_plan;
use planwalk_lang::config::{self, Config};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{self, State};
use planwalk_lang::system::files;
use planwalk_ui::document::{self, Document, ReadError};
use planwalk_ui::review::Review;

use crate::cli::project::Project;
use crate::cli::run::estate::SavedEstatePlan;
use crate::report;

pub(crate) enum Contents {
    Plan(PlanSource),
    State(Box<State>),
    StateDocument(Box<document::State>),
}

pub(crate) enum PlanSource {
    Saved(Box<Plan>, Arc<Config>),
    SavedEstate(SavedEstatePlan),
    Document(Box<document::Plan>),
    /// What `show -json` prints for an estate.
    Documents(BTreeMap<String, document::Plan>),
}

impl PlanSource {
    /// Another tool's document does not say which workspace it is of.
    pub(crate) fn workspace(&self) -> Option<&str> {
        match self {
            Self::Saved(plan, _) => Some(&plan.origin.workspace),
            Self::SavedEstate(_) | Self::Document(_) | Self::Documents(_) => None,
        }
    }

    pub(crate) fn into_review(self) -> Review {
        match self {
            Self::Saved(plan, config) => report::plan::review(&plan, &config),
            Self::SavedEstate(saved) => saved.review(),
            Self::Documents(plans) => report::estate::review_of_documents(plans),
            Self::Document(document) => Review::new(*document),
        }
    }

    pub(crate) fn into_review_for_screen(self) -> Review {
        match self {
            Self::Saved(plan, config) => report::plan::review_for_screen(&plan, &config),
            Self::SavedEstate(saved) => saved.review_for_screen(),
            Self::Documents(plans) => report::estate::review_of_documents(plans),
            Self::Document(document) => Review::new(*document),
        }
    }
}

pub(crate) fn name(path: &Path) -> String {
    if path.as_os_str() == "-" {
        return "standard input".to_owned();
    }
    path.display().to_string()
}

pub(crate) fn read(project: &Project, path: &Path) -> Result<Contents, Diagnostics> {
    let bytes = read_bytes(project, path).map_err(|error| unreadable(path, &error))?;
    decode(path, &bytes, "review")
}

/// The JSON of a plan, with the parts that a review passes over.
pub(crate) fn read_whole_plan_document(
    project: &Project,
    path: &Path,
) -> Result<document::Plan, Diagnostics> {
    let bytes = read_bytes(project, path).map_err(|error| unreadable(path, &error))?;
    match decode(path, &bytes, "compare")? {
        Contents::Plan(PlanSource::Document(mut plan)) => {
            plan.read_planned_values(&encoding_rs::UTF_8.decode(&bytes).0)
                .map_err(|error| unreadable(path, &error))?;
            Ok(*plan)
        }
        Contents::Plan(PlanSource::Documents(_) | PlanSource::SavedEstate(_)) => Err(unreadable(
            path,
            &"it holds the plans of many roots, and this needs one",
        )
        .into()),
        Contents::Plan(PlanSource::Saved(..)) => {
            let error = unreadable(path, &"it is a plan that planwalk saved, not JSON");
            Err(error
                .help("Give the output of `show -json` for Terraform's or OpenTofu's plan.")
                .into())
        }
        Contents::State(_) | Contents::StateDocument(_) => Err(not_a_plan(&name(path)).into()),
    }
}

fn unreadable(path: &Path, reason: &dyn Display) -> Diagnostic {
    Diagnostic::error("Cannot read the file").detail(format!("{}: {reason}.", name(path)))
}

/// `command` is the one to suggest for another tool's plan.
fn decode(path: &Path, bytes: &[u8], command: &str) -> Result<Contents, Diagnostics> {
    let unreadable = |reason: &dyn Display| unreadable(path, reason);
    if saved_plan::is_saved_plan(bytes) {
        let plan = Plan::decode(bytes)?;
        let config = Arc::new(config::load_snapshot(&plan.sources)?);
        return Ok(Contents::Plan(PlanSource::Saved(Box::new(plan), config)));
    }
    if saved_plan::is_saved_estate(bytes) {
        let saved = SavedEstatePlan::decode(bytes)?;
        return Ok(Contents::Plan(PlanSource::SavedEstate(saved)));
    }
    if bytes.starts_with(b"PK\x03\x04") {
        let help = format!(
            "Let the tool that made it print it: terraform show -json FILE | planwalk {command} -"
        );
        return Err(
            unreadable(&"it is an archive, such as a plan saved by Terraform or OpenTofu")
                .help(help)
                .into(),
        );
    }
    // Redirection in Windows PowerShell writes UTF-16 with a byte order mark.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(unreadable(&"it is neither a saved plan nor text").into());
    }
    if text.trim().is_empty() {
        return Err(unreadable(&"it is empty").into());
    }
    match Document::read(&text) {
        Ok(Document::Plan(plan)) => Ok(Contents::Plan(PlanSource::Document(plan))),
        Ok(Document::Estate(plans)) => Ok(Contents::Plan(PlanSource::Documents(plans))),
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

pub(crate) fn read_plan(project: &Project, path: &Path) -> Result<PlanSource, Diagnostics> {
    match read(project, path)? {
        Contents::Plan(plan) => Ok(plan),
        Contents::State(_) | Contents::StateDocument(_) => Err(not_a_plan(&name(path)).into()),
    }
}

pub(crate) fn not_a_plan(name: &str) -> Diagnostic {
    Diagnostic::error("Not a plan")
        .detail(format!("This needs a plan, and {name} holds a state."))
        .help("Save a plan with `plan -out=FILE`, and name that file here or to `show -json`.")
}

/// Reads a file that must be a state as a backend stores it.
pub(crate) fn read_state(project: &Project, path: &Path) -> Result<State, Diagnostic> {
    let bytes =
        read_bytes(project, path).map_err(files::failed("Cannot read the state file", path))?;
    state::decode(&bytes).map_err(|error| {
        let detail = format!("{}: {}", path.display(), error.detail);
        error.detail(detail)
    })
}

/// `-` is standard input.
fn read_bytes(project: &Project, path: &Path) -> io::Result<Vec<u8>> {
    if path.as_os_str() != "-" {
        return std::fs::read(project.path(path));
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}
