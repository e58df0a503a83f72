//! Joining roots: by the states that they read, and by the project files' `[[link]]` sections.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use planwalk_lang::config::{ModuleNode, Resource};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::system::parallel;
use planwalk_lang::value::{Type, Value, convert};
use planwalk_remote::backend::DEFAULT_WORKSPACE;

use super::project_files::{File, ProjectFiles, matches_nothing};
use super::static_scope::{InstanceScope, evaluate, visit_modules};
use super::{Estate, Link, LinkReason, Root, RootId, StatePlace};
use crate::cli::project_file::{LinkSection, Located, RootPattern};

/// One instance of a `terraform_remote_state`.
struct Read {
    address: String,
    span: Span,
    /// Absent if only a plan can tell.
    source: Option<Source>,
}

/// The data source's arguments, and the state that they name.
struct Source {
    backend: String,
    config: Value,
    workspace: String,
    state: StatePlace,
}

pub(super) fn link(estate: &mut Estate, project_files: &ProjectFiles) -> Result<(), Diagnostics> {
    link_remote_states(estate);
    let mut errors = Diagnostics::new();
    for file in &project_files.files {
        for section in &file.sections.links {
            estate.links.extend(written_links(
                &estate.roots,
                &project_files.top,
                file,
                section,
                &mut errors,
            ));
        }
    }
    errors.into_result(())
}

fn link_remote_states(estate: &mut Estate) {
    let mut keepers = BTreeMap::new();
    let mut unlisted_workspaces = BTreeSet::new();
    for (id, root) in estate.roots.iter().enumerate() {
        keepers.extend(root.state.clone().map(|state| (state, id)));
        if !root.is_workspace_listed {
            unlisted_workspaces.insert(root.workspace.clone());
        }
    }
    let mut lacking = BTreeMap::new();
    let mut unmatched = BTreeSet::new();
    let reads = parallel::map_on_cores(&estate.roots, reads);
    for (downstream, reads) in reads.into_iter().enumerate() {
        for Read {
            address,
            span,
            source,
        } in reads
        {
            let Some(source) = source else {
                estate.roots[downstream].unresolved.push(address);
                continue;
            };
            match keepers.get(&source.state) {
                // A root may read its own last outputs, and waits for nobody to do so.
                Some(&upstream) if upstream == downstream => {}
                Some(&upstream) => {
                    let reason = LinkReason::RemoteState {
                        address,
                        span: Some(span),
                    };
                    estate.links.push(Link {
                        upstream,
                        downstream,
                        reason,
                    });
                }
                None => {
                    unmatched.insert((downstream, source.backend.clone()));
                    let reader = &estate.roots[downstream];
                    let mut others = unlisted_workspaces.iter();
                    if let Some(&keeper) =
                        others.find_map(|name| keepers.get(&source.in_workspace(name, reader)?))
                    {
                        lacking
                            .entry((keeper, source.workspace))
                            .or_insert(downstream);
                    }
                }
            }
        }
    }
    note_unplaced(estate, unmatched);
    for ((keeper, workspace), reader) in lacking {
        let (keeper, reader) = (&estate.roots[keeper], &estate.roots[reader]);
        if keeper.path != reader.path && !keeper.is_workspace_listed {
            estate
                .warnings
                .push(lacking_workspace(keeper, &workspace, reader));
        }
    }
}

/// `unmatched` has each root that reads a state which no root is known to keep, with its backend.
fn note_unplaced(estate: &mut Estate, unmatched: BTreeSet<(RootId, String)>) {
    let downstreams = estate.downstreams();
    for (reader, backend) in unmatched {
        for (keeper, readers) in downstreams.iter().enumerate() {
            let is_unplaced = estate.roots[keeper].unplaced_backend.as_ref() == Some(&backend);
            if is_unplaced && readers.is_empty() && keeper != reader {
                estate.roots[reader].may_read.push(keeper);
            }
        }
    }
}

/// The reader looks linked to that directory, and would not follow an edit to it.
fn lacking_workspace(keeper: &Root, workspace: &str, reader: &Root) -> Diagnostic {
    Diagnostic::warning(format!("The workspace {workspace:?} of {:?} is not in the estate", keeper.path))
        .detail(format!(
            "{:?} reads its state as it is stored. That directory is planned in the workspace {:?} alone.",
            reader.name, keeper.workspace
        ))
        .help("List the directory's workspaces in [[workspace]] sections of planwalk.toml.")
}

impl Source {
    /// The state that the same backend has for another workspace.
    fn in_workspace(&self, workspace: &str, reader: &Root) -> Option<StatePlace> {
        StatePlace::of_remote_state(
            &self.backend,
            &self.config,
            workspace,
            &reader.project.environment,
        )
        .ok()
    }
}

fn remote_states(node: &ModuleNode) -> impl Iterator<Item = &Resource> {
    let resources = node.resources.values().map(|resource| &**resource);
    resources.filter(|resource| resource.addr.is_remote_state())
}

fn reads(root: &Root) -> Vec<Read> {
    let mut reads = Vec::new();
    visit_modules(
        root,
        |node| remote_states(node).next().is_some(),
        &mut |module| {
            for resource in remote_states(module.node) {
                for instance in module.instances(&resource.repetition) {
                    let address = resource
                        .addr
                        .in_instance(&module.address)
                        .instance(instance.key.clone());
                    reads.push(Read {
                        address: address.to_string(),
                        span: resource.span,
                        source: source_of(resource, &instance, root),
                    });
                }
            }
        },
    );
    reads
}

fn source_of(resource: &Resource, scope: &InstanceScope, root: &Root) -> Option<Source> {
    let argument = |name| match resource.body.attribute(name) {
        Some(attribute) => evaluate(&attribute.value, scope),
        None => Value::null(Type::Dynamic),
    };
    let backend = argument("backend");
    let workspace = convert(&argument("workspace"), &Type::String).ok()?;
    let workspace = if workspace.is_null() {
        DEFAULT_WORKSPACE
    } else {
        workspace.as_str()?
    };
    let (backend, config) = (backend.as_str()?, argument("config"));
    let state = StatePlace::of_remote_state(backend, &config, workspace, &root.project.environment);
    Some(Source {
        state: state.ok()?,
        backend: backend.to_owned(),
        workspace: workspace.to_owned(),
        config,
    })
}

fn written_links(
    roots: &[Root],
    top: &Path,
    file: &File,
    section: &LinkSection,
    errors: &mut Diagnostics,
) -> Vec<Link> {
    let mut matching = |located: &Located<RootPattern>| -> Vec<RootId> {
        let matches = |root: &Root| {
            file.path_of(&top.join(&root.path))
                .is_some_and(|path| located.pattern.matches(path, &root.workspace))
        };
        let ids: Vec<_> = (0..roots.len()).filter(|id| matches(&roots[*id])).collect();
        if ids.is_empty() && file.is_inside {
            errors.push(matches_nothing(located.span));
        }
        ids
    };
    let (upstreams, downstreams) = (matching(&section.upstream), matching(&section.downstream));
    let place = |id: RootId| (&roots[id].path, &roots[id].workspace);
    let upstream_places: BTreeSet<_> = upstreams.iter().map(|id| place(*id)).collect();
    let mut links = Vec::new();
    for &downstream in &downstreams {
        let workspace = &roots[downstream].workspace;
        for &upstream in &upstreams {
            // Production need not wait for staging, where it has a counterpart of its own.
            let is_other_environment = !section.upstream.pattern.names_workspace()
                && roots[upstream].workspace != *workspace
                && upstream_places.contains(&(&roots[upstream].path, workspace));
            if upstream != downstream && !is_other_environment {
                let reason = LinkReason::ProjectFile(Some(section.upstream.span));
                links.push(Link {
                    upstream,
                    downstream,
                    reason,
                });
            }
        }
    }
    links
}
