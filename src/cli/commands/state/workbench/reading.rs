//! Reading a workspace's state, and where its objects are declared, for the screen.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwalk_lang::diag::{Diagnostic, Diagnostics, Severity, Span};
use planwalk_lang::state::State;
use planwalk_remote::backend::StateSession;
use planwalk_ui::app::workbench::{Snapshot, Sources};
use planwalk_ui::document::{self, Destination, Location};
use planwalk_ui::review::StoredState;

use super::workspace::Workspace;
use crate::cli::project::Needs;
use crate::report;

/// What the screen shows. An edit starts from this, and is stored only if the state is still so.
#[derive(Clone)]
pub(super) struct Shown {
    pub workspace: Workspace,
    pub state: Arc<State>,
}

pub(super) type Reading = (Shown, Box<Snapshot>);

pub(super) fn read(workspace: &Workspace) -> Result<Reading, Diagnostics> {
    describe(workspace, &workspace.project.read_state(None)?)
}

pub(super) fn describe(
    workspace: &Workspace,
    session: &StateSession,
) -> Result<Reading, Diagnostics> {
    let (project, state) = (&workspace.project, session.state());
    let mut warnings = session.journal_warnings();
    let document = document(workspace, &state, &mut warnings);
    // An edit reads the project file again, and is refused while it is invalid.
    let protected_name = workspace.protected_name().unwrap_or_else(|errors| {
        warnings.extend(errors);
        None
    });
    let warnings = warnings.into_iter().map(|diagnostic| {
        report::diagnostic::document(&Diagnostic {
            severity: Severity::Warning,
            ..diagnostic
        })
    });
    let snapshot = Snapshot {
        title: format!(
            "{} · {} · serial {}",
            project.name(),
            workspace.name,
            state.serial
        ),
        destination: Destination {
            backend: project.backend_in_use(None)?.kind.name.to_owned(),
            location: session.location(),
            workspace: workspace.name.clone(),
            variable_files: project.variable_files(&workspace.variables),
            ..Destination::default()
        },
        selected_workspace: workspace.unpinned.workspace()?,
        is_protected: protected_name.is_some(),
        has_edit_to_undo: false,
        state: StoredState::new(&document),
        doubts: report::state::doubts(&state),
        sources: sources(workspace),
        warnings: warnings.collect(),
    };
    let workspace = workspace.clone();
    Ok((Shown { workspace, state }, Box::new(snapshot)))
}

/// The state is wanted most when things are broken, so a missing provider only hides attributes.
fn document(workspace: &Workspace, state: &State, problems: &mut Diagnostics) -> document::State {
    let find = |state| workspace.project.providers(&Needs::new(), state);
    let installed = find(Some(state)).or_else(|errors| {
        problems.extend(errors);
        find(None)
    });
    let providers = installed.ok().map(|installed| installed.providers);
    let (document, failures) = report::state::partial_document(state, providers.as_ref());
    if !problems.has_errors() {
        problems.extend(failures);
    }
    if let Some(providers) = providers {
        providers.shut_down();
    }
    document
}

pub(super) fn sources(workspace: &Workspace) -> Sources {
    let config = workspace.config();
    let config = config.map_err(|errors| report::diagnostic::documents(&errors))?;
    let mut sources = BTreeMap::new();
    let mut add = |address: String, span: Span| {
        let (file, line) = (span.file_name().to_string(), span.line());
        sources.insert(address, Location { file, line });
    };
    for (path, module) in &config.modules {
        if let Some(call) = &module.call {
            add(path.to_string(), call.span);
        }
        for (local, resource) in &module.resources {
            add(local.in_module(path).to_string(), resource.span);
        }
    }
    for (name, output) in &config.root().outputs {
        add(format!("output.{name}"), output.span);
    }
    Ok(sources)
}
