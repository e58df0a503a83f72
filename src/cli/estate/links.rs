//! Joining roots: by the states that they read, and by the project files' `[[link]]` sections.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use planwalk_lang::config::{ModuleNode, Resource};
use planwalk_lang::diag::{Diagnostics, Span};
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
    state: Option<StatePlace>,
}

pub(super) fn link(estate: &mut Estate, project_files: &ProjectFiles) -> Result<(), Diagnostics> {
    let mut keepers = BTreeMap::new();
    for (id, root) in estate.roots.iter().enumerate() {
        keepers.extend(root.state.clone().map(|state| (state, id)));
    }
    for (downstream, reads) in parallel::map_on_cores(&estate.roots, reads)
        .into_iter()
        .enumerate()
    {
        for Read {
            address,
            span,
            state,
        } in reads
        {
            let Some(state) = state else {
                estate.roots[downstream].unresolved.push(address);
                continue;
            };
            // A root may read its own last outputs, and waits for nobody to do so.
            if let Some(&upstream) = keepers.get(&state).filter(|id| **id != downstream) {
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
        }
    }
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
                        state: state_read_by(resource, &instance, root),
                    });
                }
            }
        },
    );
    reads
}

fn state_read_by(resource: &Resource, scope: &InstanceScope, root: &Root) -> Option<StatePlace> {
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
    StatePlace::of_remote_state(
        backend.as_str()?,
        &argument("config"),
        workspace,
        &root.project.environment,
    )
    .ok()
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
