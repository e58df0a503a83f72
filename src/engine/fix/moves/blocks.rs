//! Writing `moved` blocks, each in the module where it belongs.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use rustc_hash::FxHashSet;

use super::chains::Chains;
use super::cycles;
use super::statements::{self, Statement};
use crate::fix::{Edits, Planned};
use crate::moves::parts::{self, Part};
use planwalk_lang::addr::{InstanceKey, ModulePath};
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostic;

pub(super) fn in_root(planned: Planned, statements: &[Statement]) -> Result<Edits, Diagnostic> {
    let blocks = statements.iter().map(|it| (ModulePath::root(), it.clone()));
    write(
        planned,
        blocks.collect(),
        Chains::new(&planned.context.config),
    )
}

/// A change to a module's own code gets one block in that module, for all of its instances.
pub(super) fn in_nearest_modules(
    planned: Planned,
    statements: &[Statement],
) -> Result<Edits, Diagnostic> {
    let config = &planned.context.config;
    let split: Vec<_> = statements.iter().map(|it| split(config, it)).collect();
    let mut counts: BTreeMap<(&Path, &Statement), usize> = BTreeMap::new();
    for (module, inner) in &split {
        *counts
            .entry((&config.modules[module].dir, inner))
            .or_default() += 1;
    }
    let mut instances: BTreeMap<&Path, usize> = BTreeMap::new();
    for module in &planned.plan.modules {
        let node = config.module(&module.path());
        if let Some(node) = node {
            *instances.entry(&node.dir).or_default() += 1;
        }
    }
    let chains = Chains::new(config);
    let moved_modules = statements.iter().filter_map(Statement::module_paths);
    let sources: FxHashSet<_> = moved_modules.map(|(from, _)| from).collect();
    // Without the keys of its module, such a block could form a cycle with that move.
    let leads_into_a_source = |statement: &Statement| {
        let innermost = parts::target(&statement.to).module().path();
        std::iter::successors(Some(innermost), ModulePath::parent).any(|it| sources.contains(&it))
    };
    let mut written = FxHashSet::default();
    let mut blocks = Vec::new();
    for (statement, (module, inner)) in statements.iter().zip(&split) {
        let dir = &*config.modules[module].dir;
        let count = counts[&(dir, inner)];
        // Other root modules may call a module that lies outside this one, and with other keys.
        let is_shared = dir.is_absolute() || dir.components().any(|it| it == Component::ParentDir);
        let is_rename = !has_keys(inner) && !statements::is_in_config(config, &statement.from);
        let is_same_everywhere = count > 1 && instances.get(dir) == Some(&count);
        let belongs_inside = if is_shared {
            is_rename && count > 1
        } else {
            is_rename || is_same_everywhere
        };
        if module.is_root()
            || !belongs_inside
            || leads_into_a_source(statement)
            || chains.is_reached_from_outside(module, inner)
        {
            blocks.push((ModulePath::root(), statement.clone()));
        } else if written.insert((dir, &inner.from, &inner.to)) {
            blocks.push((module.clone(), inner.clone()));
        }
    }
    write(planned, blocks, chains)
}

/// The innermost of the user's own modules that holds both ends, and the statement as seen from there.
fn split(config: &Config, statement: &Statement) -> (ModulePath, Statement) {
    let mut module = ModulePath::root();
    let (mut from, mut to) = (&statement.from[..], &statement.to[..]);
    while let ([Part::Call(name), _, _, ..], [_, _, _, ..]) = (from, to)
        && from[..2] == to[..2]
        && config.is_own_module(&module.child(name.clone()))
    {
        module = module.child(name.clone());
        (from, to) = (&from[2..], &to[2..]);
    }
    let (from, to) = (from.to_vec(), to.to_vec());
    (module, Statement { from, to })
}

fn has_keys(statement: &Statement) -> bool {
    let mut parts = statement.from.iter().chain(&statement.to);
    parts.any(|part| matches!(part, Part::Key(key) if *key != InstanceKey::None))
}

fn write(
    planned: Planned,
    mut blocks: Vec<(ModulePath, Statement)>,
    mut chains: Chains,
) -> Result<Edits, Diagnostic> {
    let mut editor = planned.editor();
    blocks.retain(|(module, statement)| !chains.has(module, statement));
    for (module, statement) in &blocks {
        chains.add(module, statement);
    }
    let mut joined = Vec::new();
    for (module, statement) in blocks {
        joined.extend(chains.joined(&module, statement).map(|it| (module, it)));
    }
    cycles::check(&planned.context.config, &joined)?;
    for (module, Statement { from, to }) in joined {
        let (from, to) = (parts::target(&from), parts::target(&to));
        let block = format!("moved {{\nfrom = {from}\nto = {to}\n}}\n");
        editor.append(&module, "moved", &block)?;
    }
    Ok(editor.finish().into())
}
