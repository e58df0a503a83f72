//! `graph -all`: the selected roots, and the order that their links put them in.

use std::collections::BTreeMap;

use planwalk_engine::plan::Mode;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use serde::Serialize;

use super::drawing::{Drawing, Node};
use crate::cli::estate::{Estate, Order, Root, root_diagnostics};
use crate::cli::flags::{EstateFlags, VariableFlags};
use crate::cli::project::Project;

pub(super) struct RootGraph {
    estate: Estate,
    order: Order,
    is_complete: bool,
}

#[derive(Serialize)]
pub(super) struct Document<'a> {
    format_version: &'static str,
    /// False if a link may be missing.
    complete: bool,
    /// The roots of a stage need only those of earlier stages.
    stages: Vec<Vec<&'a str>>,
    roots: BTreeMap<&'a str, RootDocument<'a>>,
}

#[derive(Serialize)]
struct RootDocument<'a> {
    path: &'a str,
    workspace: &'a str,
    pattern: String,
    stage: usize,
    needs: Vec<&'a str>,
    links: Vec<LinkDocument<'a>>,
    unresolved: &'a [String],
}

#[derive(Serialize)]
struct LinkDocument<'a> {
    upstream: &'a str,
    reason: String,
}

impl RootGraph {
    /// Fails if a selected root cannot be placed, because a pipeline would trust the order.
    pub(super) fn load(
        project: &Project,
        flags: &EstateFlags,
        variables: &VariableFlags,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let estate = diagnostics.record(Estate::load(project, flags, variables))?;
        diagnostics.extend(estate.warnings.clone());
        let mut gaps = Vec::new();
        for root in &estate.roots {
            let found = gaps_of(root);
            if !found.is_empty() {
                gaps.push((root.name.clone(), found));
            }
        }
        diagnostics.append(root_diagnostics::named(&gaps))?;
        Ok(Self {
            order: diagnostics.record(Order::of(&estate, Mode::Normal))?,
            is_complete: gaps.is_empty(),
            estate,
        })
    }

    pub(super) fn drawing(&self) -> Drawing {
        let node = |root: &Root| {
            root.is_selected.then(|| Node {
                name: root.name.clone(),
                module: String::new(),
            })
        };
        let links = self.estate.links.iter();
        let edges: Vec<_> = links
            .map(|link| (link.upstream as u32, link.downstream as u32))
            .collect();
        Drawing::new(self.estate.roots.iter().map(node).collect(), &edges)
    }

    pub(super) fn document(&self) -> Document<'_> {
        let roots = &self.estate.roots;
        let mut document = Document {
            format_version: "1.0",
            complete: self.is_complete,
            stages: Vec::new(),
            roots: BTreeMap::new(),
        };
        for (&id, needs) in self.order.roots.iter().zip(&self.order.needs) {
            let root = &roots[id];
            let name = |need: &usize| roots[self.order.roots[*need]].name.as_str();
            let mut needs: Vec<_> = needs.iter().map(name).collect();
            needs.sort_unstable();
            let stage = needs
                .iter()
                .map(|name| document.roots[name].stage + 1)
                .max()
                .unwrap_or(0);
            if stage == document.stages.len() {
                document.stages.push(Vec::new());
            }
            document.stages[stage].push(&root.name);
            let entry = RootDocument {
                path: &root.path,
                workspace: &root.workspace,
                pattern: root.pattern(),
                stage,
                needs,
                links: Vec::new(),
                unresolved: &root.unresolved,
            };
            document.roots.insert(&root.name, entry);
        }
        for stage in &mut document.stages {
            stage.sort_unstable();
        }
        for link in &self.estate.links {
            if let Some(entry) = document.roots.get_mut(roots[link.downstream].name.as_str()) {
                entry.links.push(LinkDocument {
                    upstream: &roots[link.upstream].name,
                    reason: self.estate.explain(link),
                });
            }
        }
        document
    }
}

/// Why a root may have links that are not known.
fn gaps_of(root: &Root) -> Diagnostics {
    if !root.is_linked() && root.is_selected {
        return root.diagnostics.clone();
    }
    let mut gaps = Diagnostics::new();
    let missing = Diagnostic::warning("A link may be missing");
    if !root.is_linked() {
        gaps.push(missing.detail("The root is not selected, and cannot be loaded."));
    } else if !root.unresolved.is_empty() {
        gaps.push(
            missing
                .detail(format!(
                    "Only a plan can tell which state is read by {}.",
                    root.unresolved.join(", ")
                ))
                .help("Set the variables that name the state, or add a [[link]] to planwalk.toml."),
        );
    } else if !root.may_read.is_empty() {
        gaps.push(
            missing
                .detail("It reads a state that no root is known to keep, and the backend of some root is not set up.")
                .help("Run `planwalk init -all` first."),
        );
    }
    gaps
}
