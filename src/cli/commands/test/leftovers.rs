//! The objects that a test could not destroy.

use planwalk_engine::testing::{Leftover, TestFile};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::files;
use planwalk_lang::{addr, state};

use crate::cli::project::Project;

/// Saves a state that could not be destroyed, so that its objects are not lost, and gives
/// the error that names them.
pub(crate) fn save(project: &Project, leftover: &Leftover, file: &TestFile) -> Diagnostic {
    let dir = project.data_dir.join("test-leftovers");
    let path = dir.join(format!(
        "{}-{}.tfstate",
        leftover.run,
        chrono::Utc::now().format("%Y%m%dT%H%M%S%.3f")
    ));
    let state = state::State {
        lineage: uuid::Uuid::new_v4().to_string(),
        ..state::State::clone(&leftover.state)
    };
    let saved = files::write_atomically(
        &project.path(&path),
        &state::encode(&state),
        files::FileKind::State,
    );
    let help = match saved {
        Ok(()) => format!(
            "Their state is saved. To try again: planwalk destroy -state={}",
            path.display()
        ),
        Err(error) => format!(
            "Destroy them by hand. Their state could not be saved to {}: {error}",
            path.display()
        ),
    };
    Diagnostic::error("A test left objects behind")
        .detail(format!(
            "After the run {:?} of {}, these were not destroyed:\n{}",
            leftover.run,
            file.path,
            addresses(leftover).join("\n")
        ))
        .help(help)
}

pub(crate) fn addresses(leftover: &Leftover) -> Vec<String> {
    let addresses = leftover.state.instances().map(|(address, _)| address);
    addresses
        .filter(|address| address.mode() == addr::Mode::Managed)
        .map(|address| address.to_string())
        .collect()
}
