//! `-root`, `-changed-since` and `-downstream`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use planwalk_lang::diag::{Diagnostic, Diagnostics, did_you_mean};
use planwalk_lang::system::parallel;

use super::changed_files::ChangedFiles;
use super::{Estate, Root};
use crate::cli::flags::EstateFlags;
use crate::cli::project::Project;
use crate::cli::project_file::RootPattern;

/// `configured` has every directory with configuration files.
pub(super) fn select(
    estate: &mut Estate,
    project: &Project,
    flags: &EstateFlags,
    configured: &BTreeSet<PathBuf>,
) -> Result<(), Diagnostics> {
    if !flags.root.is_empty() {
        let mut matched = BTreeSet::new();
        for pattern in &flags.root {
            matched.extend(matching(&estate.roots, pattern)?);
        }
        keep(estate, |id, _| matched.contains(&id));
    }
    // Whoever names a workspace does not expect the project file's other ones to run.
    let is_allowed = |root: &Root| {
        project
            .forced_workspace
            .as_ref()
            .is_none_or(|name| *name == root.workspace)
    };
    keep(estate, |_, root| is_allowed(root));
    if !estate.roots.iter().any(|root| root.is_selected) {
        return Err(Diagnostic::error("No root is in the workspace that TF_WORKSPACE names")
            .detail("The project file lists other workspaces for all the roots that were asked for.")
            .help("Unset TF_WORKSPACE, and choose with a pattern such as -root='*@prod'.")
            .into());
    }
    if let Some(reference) = &flags.changed_since {
        let changed = ChangedFiles::since(reference, &project.environment, configured)?;
        let is_touched = parallel::map_on_cores(&estate.roots, |root| {
            root.is_selected && changed.touch(root)
        });
        keep(estate, |id, _| is_touched[id]);
        estate
            .warnings
            .extend(changed.warn_of_removed(project.environment.dir()));
    }
    if flags.downstream {
        add_downstream(estate);
        keep(estate, |_, root| is_allowed(root));
    }
    Ok(())
}

fn keep(estate: &mut Estate, is_kept: impl Fn(usize, &Root) -> bool) {
    for (id, root) in estate.roots.iter_mut().enumerate() {
        root.is_selected = root.is_selected && is_kept(id, root);
    }
}

fn matching(roots: &[Root], text: &str) -> Result<Vec<usize>, Diagnostic> {
    let those = |matches: &dyn Fn(&Root) -> bool| -> Vec<usize> {
        (0..roots.len()).filter(|id| matches(&roots[*id])).collect()
    };
    // A directory's own name may have characters that mean something in a pattern.
    let named = those(&|root| root.path == text || root.pattern() == text);
    if !named.is_empty() {
        return Ok(named);
    }
    let pattern = RootPattern::parse(text)
        .map_err(|why| Diagnostic::error("Invalid -root pattern").detail(why))?;
    let matched = those(&|root| {
        let path = Path::new(&root.path);
        pattern.matches(path.strip_prefix(".").unwrap_or(path), &root.workspace)
    });
    if !matched.is_empty() {
        return Ok(matched);
    }
    let folder = text.trim_end_matches('/');
    let help = if roots
        .iter()
        .any(|root| root.path != folder && Path::new(&root.path).starts_with(folder))
    {
        Some(format!(
            "For the roots below that folder, write {:?}.",
            format!("{folder}/**")
        ))
    } else {
        did_you_mean(text, roots.iter().map(|root| &root.name))
    };
    Err(Diagnostic::error("No root matches the pattern")
        .detail(format!("-root={text:?} selects nothing."))
        .help(help.unwrap_or_else(|| "`planwalk graph -all -json` lists the roots.".to_owned())))
}

fn add_downstream(estate: &mut Estate) {
    let downstreams = estate.downstreams();
    let mut pending: Vec<_> = (0..estate.roots.len())
        .filter(|id| estate.roots[*id].is_selected)
        .collect();
    if pending.is_empty() {
        return;
    }
    while let Some(id) = pending.pop() {
        for &downstream in &downstreams[id] {
            if !std::mem::replace(&mut estate.roots[downstream].is_selected, true) {
                pending.push(downstream);
            }
        }
    }
    for root in estate.roots.iter().filter(|root| !root.is_selected) {
        let reason = match root.unresolved.first() {
            Some(address) => format!("Only a plan can tell which state {address} reads."),
            None if root.partly_loaded.is_none() => {
                "It cannot be loaded, so the states that it reads are not known.".to_owned()
            }
            None => continue,
        };
        estate.warnings.push(
            Diagnostic::warning(format!(
                "The root {:?} may be downstream, and is not selected",
                root.name
            ))
            .detail(reason)
            .help("Select it with -root, or give it a [[link]] in planwalk.toml."),
        );
    }
}
