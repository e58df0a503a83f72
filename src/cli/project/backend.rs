//! Finding the backend that the project was initialised with.

use planwalk_lang::config::Module;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_remote::backend::{Backend, Settings};

use super::backend_record::BackendRecord;
use super::{Project, backend_settings};

impl Project {
    /// The backend that `init` recorded, provided that the configuration still asks for it.
    /// `root` saves loading the root module again.
    pub(crate) fn backend(&self, root: Option<&Module>) -> Result<Box<dyn Backend>, Diagnostics> {
        Ok(self.backend_in_use(root)?.open(&self.environment)?)
    }

    /// The settings that [`Project::backend`] opens. Finding them reaches no network.
    pub(crate) fn backend_in_use(&self, root: Option<&Module>) -> Result<Settings, Diagnostics> {
        let record = BackendRecord::read(self)?;
        let mut diagnostics = Diagnostics::new();
        let root = match root {
            Some(root) => root,
            None => &self.load_root_module(&self.lazy_host_rule(), &mut diagnostics),
        };
        root.refuse_cloud()?;
        let settings = match (&root.backend, record) {
            // No other store may stand in for one that planwalk lacks.
            (None, _) if diagnostics.has_code(Code::UnsupportedStateStorage) => {
                return Err(diagnostics);
            }
            // An error may hide the block, and the state is wanted most of all when things are broken.
            (None, Some(record)) if diagnostics.has_errors() => record.settings()?,
            (None, None) if diagnostics.has_errors() && !self.has_local_state() => {
                return Err(diagnostics);
            }
            (None, None) => Settings::default(),
            (None, Some(record)) => {
                let reason = format!(
                    "The configuration no longer has the {} backend.",
                    record.kind
                );
                return Err(init_required(reason).into());
            }
            (Some(block), record) => {
                let written = backend_settings::from_block(block)?;
                let Some(record) = record else {
                    let reason = format!("The {} backend is new to this directory.", block.kind);
                    return Err(init_required(reason)
                        .code(Code::NeedsInit)
                        .at(block.span)
                        .into());
                };
                if !record.was_made_from(&written) {
                    let reason = "The backend block has changed since the last init.";
                    return Err(init_required(reason).at(block.span).into());
                }
                record.settings()?
            }
        };
        Ok(settings)
    }

    fn has_local_state(&self) -> bool {
        let names = [
            "terraform.tfstate",
            "terraform.tfstate.d",
            ".terraform.tfstate.journal",
        ];
        names.iter().any(|name| self.path(name).exists())
    }
}

fn init_required(reason: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Backend initialization required, please run \"terraform init\"")
        .detail(format!("Reason: {}", reason.into()))
        .help(
            "Run `planwalk init`. After a change, add -migrate-state to take the state along, or \
         -reconfigure to leave it where it is.",
        )
}
