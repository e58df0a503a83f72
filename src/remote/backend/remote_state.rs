//! The reader behind the `terraform_remote_state` data source.

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::system::{Environment, ReadBy};
use planwalk_lang::value::Value;

use super::{Result, Settings, check_workspace_name, kind, session};

/// Reads another configuration's state, without locking or writing.
pub fn read_remote_state(
    kind_name: &str,
    config: &Value,
    workspace: &str,
    environment: &Environment,
) -> Result<Option<State>> {
    check_workspace_name(workspace)?;
    let settings = settings(kind_name, config)?;
    let store = settings.open(environment)?.store(workspace)?;
    if let Some(file) = store.file() {
        let path = environment.path(file);
        environment.reads().note_file(&path, ReadBy::RemoteState);
    }
    session::decode_stored(&*store, store.read()?.as_deref())
}

/// The place that [`read_remote_state`] would read. Arguments that do not choose the place, such as
/// credentials, may be unknown.
pub fn remote_state_place(
    kind_name: &str,
    config: &Value,
    workspace: &str,
    environment: &Environment,
) -> Result<String> {
    check_workspace_name(workspace)?;
    let mut config = config.unmark_deep().0;
    if let Some(entries) = config.entries() {
        let placed_by = kind(kind_name)?.placed_by;
        let placing = entries
            .iter()
            .filter(|(name, _)| placed_by.contains(&&***name));
        config = Value::object(placing.map(|(name, value)| (name.clone(), value.clone())));
    }
    if !config.is_wholly_known() {
        return Err(Diagnostic::error(
            "The place of a remote state is not known yet",
        ));
    }
    settings(kind_name, &config)?.place(workspace, environment)
}

fn settings(kind_name: &str, config: &Value) -> Result<Settings> {
    let mut settings = Settings::new(kind(kind_name)?);
    if !config.is_null() {
        let entries = config.entries().ok_or_else(|| {
            Diagnostic::error("Invalid backend configuration").detail("`config` must be an object.")
        })?;
        for (name, value) in entries {
            settings.set(name, planwalk_lang::value::json::to_json(value))?;
        }
    }
    Ok(settings)
}
