//! The files of `-target-file` and `-exclude-file`.

use std::path::Path;

use planwalk_lang::addr::Target;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::syntax::address::parse_target;
use planwalk_lang::system::files;

use crate::cli::project::Project;

/// Reads one address a line, leaving out blank lines and those that start with `#`.
pub(super) fn read(project: &Project, path: &Path, diagnostics: &mut Diagnostics) -> Vec<Target> {
    let text = project
        .environment
        .reads()
        .read_to_string(&project.path(path))
        .map_err(files::failed("Cannot read the file of addresses", path));
    let text = diagnostics.record(text).unwrap_or_default();
    let mut targets = Vec::new();
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        match parse_target(line) {
            Ok(target) => targets.push(target),
            Err(error) => {
                let summary = format!(
                    "Invalid address on line {} of {}",
                    index + 1,
                    path.display()
                );
                diagnostics.push(Diagnostic::error(summary).detail(error.detail));
            }
        }
    }
    targets
}
