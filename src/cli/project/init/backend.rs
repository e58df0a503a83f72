//! The backend step of `init`.

use std::sync::Arc;

use planwalk_lang::config::Module;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_remote::backend::{Backend, DEFAULT_WORKSPACE, Settings};
use planwalk_ui::text::escape;

use super::BackendChange;
use super::migration::Migration;
use super::steps::Init;
use crate::cli::project::backend_record::BackendRecord;
use crate::cli::project::{Access, backend_settings};

impl Init<'_> {
    /// Settles which backend the directory uses, and returns the selected workspace's state.
    pub(super) fn set_up_backend(&self, root: &Module) -> Result<Arc<State>, Diagnostics> {
        let Self {
            project,
            options,
            observer,
            ..
        } = *self;
        if options.skip_backend {
            backend_settings::check_type(root)?;
            return Ok(Arc::default());
        }
        root.refuse_cloud()?;
        let previous = match options.backend_change {
            BackendChange::Reconfigure => None,
            BackendChange::Refuse | BackendChange::Migrate => BackendRecord::read(project)?,
        };
        let (settings, record) = self.wanted_backend(root, previous.as_ref())?;
        let backend = settings.open(&project.environment)?;
        let is_recorded = match (&previous, &root.backend) {
            (Some(previous), Some(block)) => {
                previous.has_hash_of(&backend_settings::from_block(block)?)
                    && previous.settings()? == settings
            }
            _ => false,
        };
        let migration = Migration {
            init: self,
            to: &*backend,
        };
        match previous {
            None if record.is_some() => migration.adopt_local_states()?,
            None => {}
            Some(previous) => {
                let old = previous.settings()?;
                if record.is_none() || old != settings {
                    if options.backend_change != BackendChange::Migrate {
                        return Err(changed(&old, record.as_ref()).into());
                    }
                    migration.copy_from(&*old.open(&project.environment)?)?;
                }
            }
        }

        // Reading proves the settings and the credentials before they are recorded.
        let workspace = project.workspace()?;
        let store = backend.store(&workspace)?;
        let session =
            project.open_store(store, &workspace, Access::Read, options.locking, &|_| true)?;
        observer.warn(&session.warnings());
        // As in Terraform, a directory that has no configuration is left empty.
        let may_be_new = workspace != DEFAULT_WORKSPACE && !session.exists() && root.file_count > 0;
        if record.is_some() {
            observer.item(&format!(
                "Using the {} backend: {}",
                settings.kind.name,
                escape(&session.location())
            ));
        }
        // Another tool's record stays as it is, because that tool may accept no other.
        if !is_recorded {
            BackendRecord::write(record, project)?;
            if root.backend.is_some() {
                let text = format!(
                    "Successfully configured the backend {:?}!",
                    settings.kind.name
                );
                observer.stage("backend_configured_success", &text);
            }
        }
        if may_be_new {
            self.create_if_missing(&*backend, &workspace)?;
        }
        Ok(session.state())
    }

    /// Creates the selected workspace, so that `workspace list` marks it.
    fn create_if_missing(&self, backend: &dyn Backend, workspace: &str) -> Result<(), Diagnostic> {
        let Self {
            project,
            options,
            observer,
            ..
        } = *self;
        let names = backend.workspaces()?;
        if names.iter().any(|name| name == workspace) {
            return Ok(());
        }
        let created = project.create_workspace(backend.store(workspace)?, None, |store| {
            observer.lock_state(Box::new(|keep_waiting| {
                let access = Access::NEW_WORKSPACE;
                project.open_store(store, workspace, access, options.locking, keep_waiting)
            }))
        });
        match created {
            // Beside other named workspaces, a new name may be a slip of the hand.
            Ok(()) if names.len() > 1 && !options.is_workspace_listed => {
                let warning = Diagnostic::warning(format!("The workspace {workspace:?} is new"))
                    .detail("It was selected and did not exist, so the next plan starts it afresh.")
                    .help("`planwalk workspace list` shows the others.");
                observer.warn(&[warning]);
            }
            Ok(()) => observer.item(&format!("Created the workspace {workspace:?}.")),
            // Credentials that may only read are enough to plan.
            Err(error) => {
                let summary = format!("The workspace {workspace:?} could not be created");
                let warning = Diagnostic::warning(summary)
                    .detail(error.to_string())
                    .help("It is selected, so the next plan starts it afresh.");
                observer.warn(&[warning]);
            }
        }
        Ok(())
    }

    /// The settings to use from now on and, unless there is no backend block, their record.
    fn wanted_backend(
        &self,
        root: &Module,
        previous: Option<&BackendRecord>,
    ) -> Result<(Settings, Option<BackendRecord>), Diagnostics> {
        let overrides = &self.options.backend_config;
        let Some(block) = &root.backend else {
            if overrides.iter().any(|text| !text.is_empty()) {
                let warning = Diagnostic::warning("-backend-config has no effect").detail(
                    "The configuration has no backend block, so the state is a local file.",
                );
                self.observer.warn(&[warning]);
            }
            return Ok((Settings::default(), None));
        };
        let written = backend_settings::from_block(block)?;
        let mut settings = match previous {
            Some(previous) if overrides.is_empty() && previous.was_made_from(&written) => {
                previous.settings()?
            }
            _ => written.clone(),
        };
        backend_settings::apply_overrides(&self.project.environment, &mut settings, overrides)?;
        let record = BackendRecord::new(&written, &settings);
        Ok((settings, Some(record)))
    }
}

fn changed(old: &Settings, new: Option<&BackendRecord>) -> Diagnostic {
    let old = old.kind.name;
    let detail = match new {
        None => format!("The configuration no longer has the {old} backend."),
        Some(new) if new.kind == old => {
            format!("The {old} backend's settings differ from those of the last init.")
        }
        Some(new) => format!("The backend was {old}, and is now {}.", new.kind),
    };
    Diagnostic::error("Backend configuration changed").detail(detail).help(
        "Run `planwalk init -migrate-state` to take the state along, or `planwalk init -reconfigure` \
         to leave it where it is.",
    )
}
