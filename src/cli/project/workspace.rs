//! Which of the backend's states the project uses.

use std::fs;
use std::path::PathBuf;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::system::files::{self, FileKind};
use planwalk_remote::backend::{self, DEFAULT_WORKSPACE, StateSession, Store};

use super::Project;

impl Project {
    /// The workspace in use: the one that `TF_WORKSPACE` names, or else the one last selected.
    pub(crate) fn workspace(&self) -> Result<String, Diagnostic> {
        let name = match self
            .pinned_workspace
            .get()
            .or(self.forced_workspace.as_ref())
        {
            Some(name) => name.clone(),
            None => self.last_selected_workspace()?,
        };
        backend::check_workspace_name(&name)?;
        Ok(name)
    }

    /// The workspace in use, which from now on stays so.
    pub(crate) fn pin_workspace(&self) -> Result<&str, Diagnostic> {
        let workspace = self.workspace()?;
        Ok(self.pinned_workspace.get_or_init(|| workspace))
    }

    pub(crate) fn select_workspace(&self, name: &str) -> Result<(), Diagnostic> {
        let file = self.workspace_file();
        files::write_atomically(&self.path(&file), name.as_bytes(), FileKind::Source)
            .map_err(files::failed("Cannot select the workspace", &file))
    }

    /// Makes the workspace of `store` exist, with `initial` or an empty state. `open` locks it.
    pub(crate) fn create_workspace(
        &self,
        store: Box<dyn Store>,
        initial: Option<State>,
        open: impl FnOnce(Box<dyn Store>) -> Result<StateSession, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        // Locally the folder is the workspace; elsewhere the stored state is.
        if let (Some(file), None) = (store.file(), &initial) {
            let folder = file.parent().unwrap_or(&file);
            return fs::create_dir_all(self.path(folder))
                .map_err(files::failed("Cannot create the workspace", folder));
        }
        let session = open(store)?;
        // Somebody else may have created it since we listed the workspaces.
        if !session.exists() {
            session.replace(&initial.unwrap_or(State {
                serial: 1,
                ..State::default()
            }))?;
        }
        session.close()
    }

    fn last_selected_workspace(&self) -> Result<String, Diagnostic> {
        let file = self.workspace_file();
        let text = files::if_present(fs::read_to_string(self.path(&file)))
            .map_err(files::failed("Cannot read the selected workspace", &file))?;
        match text.unwrap_or_default().trim() {
            "" => Ok(DEFAULT_WORKSPACE.to_owned()),
            name => Ok(name.to_owned()),
        }
    }

    fn workspace_file(&self) -> PathBuf {
        self.data_dir.join("environment")
    }
}
