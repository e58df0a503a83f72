//! Blocks into declarations, one file for each kind of block.

mod check;
mod import;
mod lifecycle;
mod meta;
mod module_call;
mod moved;
mod output;
mod overrides;
pub mod provider;
mod provisioner;
pub mod reader;
mod removed;
mod required_providers;
mod resource;
mod settings;
mod variable;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::Display;
use std::sync::Arc;

pub use check::rules;
pub use module_call::passed_providers;
pub(crate) use overrides::why_without_effect;
pub use variable::variable;

use super::files::ParsedFile;
use super::{HostRule, Local, Module, Resource};
use crate::addr::{LocalProviderConfig, Mode};
use crate::diag::{Diagnostic, Diagnostics, Reported, Span};
use crate::syntax::{Block, Body};
use reader::{Reader, duplicate, only_attributes};

/// The top-level blocks and their labels.
const BLOCK_KINDS: [(&str, &[&str]); 13] = [
    ("terraform", &[]),
    ("provider", &["NAME"]),
    ("variable", &["NAME"]),
    ("locals", &[]),
    ("output", &["NAME"]),
    ("resource", &["TYPE", "NAME"]),
    ("data", &["TYPE", "NAME"]),
    ("ephemeral", &["TYPE", "NAME"]),
    ("module", &["NAME"]),
    ("check", &["NAME"]),
    ("moved", &[]),
    ("removed", &[]),
    ("import", &[]),
];

pub fn module(files: &[ParsedFile], host: HostRule<'_>, diagnostics: &mut Diagnostics) -> Module {
    let mut blocks = Vec::new();
    let mut overriding = Vec::new();
    for file in files {
        let list = if file.is_override {
            &mut overriding
        } else {
            &mut blocks
        };
        list.extend(top_level_blocks(&file.body, diagnostics));
    }
    let unmerged = overrides::merge(&mut blocks, overriding, diagnostics);

    let mut module = Module::default();
    let is_settings = |block: &&Block| &*block.name == "terraform";
    settings::decode(
        blocks.iter().filter(is_settings),
        unmerged.iter().filter(is_settings),
        &mut module,
        host,
        diagnostics,
    );
    for block in &blocks {
        // An invalid block is left out, and the others are still checked.
        _ = declare(block, &mut module, diagnostics);
    }
    for block in unmerged.iter().filter(|block| &*block.name == "locals") {
        for local in locals(block, diagnostics) {
            match module.locals.get_mut(&local.name) {
                Some(base) => *base = Arc::new(local),
                None => diagnostics.push(overrides::no_base(
                    &format!("local.{}", local.name),
                    local.span,
                )),
            }
        }
    }
    import::check_duplicates(&module.imports, diagnostics);
    required_providers::name_providers(&mut module, host, diagnostics);
    module
}

fn top_level_blocks(body: &Body, diagnostics: &mut Diagnostics) -> Vec<Block> {
    let mut reader = Reader::of_file(body, diagnostics);
    let blocks = BLOCK_KINDS
        .iter()
        .flat_map(|(name, labels)| reader.blocks(name, labels))
        .collect();
    reader.refuse_feature("action", "actions");
    reader.refuse_feature("list", "list blocks and queries");
    reader.refuse("required_providers", || {
        Diagnostic::error("Misplaced required_providers").help("Put it inside a `terraform` block.")
    });
    reader.finish();
    blocks
}

fn declare(
    block: &Block,
    module: &mut Module,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    match &*block.name {
        "provider" => {
            let item = provider::provider(block, diagnostics)?;
            insert(
                &mut module.provider_blocks,
                item.addr.clone(),
                item.into(),
                "provider configuration",
                |item| item.span,
                diagnostics,
            );
        }
        "variable" => {
            let item = variable::variable(block, diagnostics);
            insert(
                &mut module.variables,
                item.name.clone(),
                item.into(),
                "variable",
                |item| item.span,
                diagnostics,
            );
        }
        "locals" => {
            for item in locals(block, diagnostics) {
                insert(
                    &mut module.locals,
                    item.name.clone(),
                    item.into(),
                    "local value",
                    |item| item.span,
                    diagnostics,
                );
            }
        }
        "output" => {
            let item = output::output(block, diagnostics);
            insert(
                &mut module.outputs,
                item.name.clone(),
                item.into(),
                "output",
                |item| item.span,
                diagnostics,
            );
        }
        "module" => {
            let item = module_call::module_call(block, diagnostics)?;
            insert(
                &mut module.calls,
                item.name.clone(),
                item.into(),
                "module call",
                |item| item.span,
                diagnostics,
            );
        }
        "check" => {
            let item = check::check(block, diagnostics);
            if let Some(data) = &item.data {
                insert_resource(module, data.clone(), diagnostics);
            }
            insert(
                &mut module.checks,
                item.name.clone(),
                item.into(),
                "check",
                |item| item.span,
                diagnostics,
            );
        }
        "resource" => insert_resource(
            module,
            resource::resource(block, Mode::Managed, diagnostics).into(),
            diagnostics,
        ),
        "data" => insert_resource(
            module,
            resource::resource(block, Mode::Data, diagnostics).into(),
            diagnostics,
        ),
        "ephemeral" => insert_resource(
            module,
            resource::resource(block, Mode::Ephemeral, diagnostics).into(),
            diagnostics,
        ),
        "moved" => module.moved.push(moved::moved(block, diagnostics)?.into()),
        "removed" => module
            .removed
            .push(removed::removed(block, diagnostics)?.into()),
        "import" => module
            .imports
            .push(import::import(block, diagnostics)?.into()),
        _ => {}
    }
    Ok(())
}

fn locals(block: &Block, diagnostics: &mut Diagnostics) -> Vec<Local> {
    let mut locals = Vec::new();
    for attribute in only_attributes(&block.body, diagnostics).iter() {
        if !crate::syntax::is_identifier(&attribute.name) {
            diagnostics.push(reader::invalid_identifier(
                "local value name",
                attribute.name_span,
            ));
        }
        locals.push(Local {
            name: attribute.name.clone(),
            value: attribute.value.clone(),
            span: attribute.span,
        });
    }
    locals
}

fn insert_resource(module: &mut Module, item: Arc<Resource>, diagnostics: &mut Diagnostics) {
    let noun = item.addr.mode.noun();
    insert(
        &mut module.resources,
        item.addr.clone(),
        item,
        noun,
        |item| item.span,
        diagnostics,
    );
}

/// Adds a declaration, unless one of that name exists.
pub fn insert<K: Ord + Display, T>(
    declared: &mut BTreeMap<K, T>,
    key: K,
    item: T,
    noun: &str,
    span: fn(&T) -> Span,
    diagnostics: &mut Diagnostics,
) {
    match declared.entry(key) {
        Entry::Vacant(entry) => {
            entry.insert(item);
        }
        Entry::Occupied(entry) => {
            diagnostics.push(duplicate(
                &format!("{noun} `{}`", entry.key()),
                span(&item),
                span(entry.get()),
            ));
        }
    }
}

impl Module {
    /// Every provider configuration that resources, imports and module calls use, and where.
    pub(super) fn provider_uses(&self) -> Vec<(LocalProviderConfig, Span)> {
        let resources = self.resources.values();
        let resources = resources.map(|resource| {
            (
                resource.provider.clone(),
                resource.provider_span.unwrap_or(resource.span),
            )
        });
        let passed = self.calls.values().flat_map(|call| &call.providers);
        let passed = passed.map(|passed| (passed.in_parent.clone(), passed.parent_span));
        let undeclared = self.imports.iter().filter(|import| {
            import.to.resource.module.is_root()
                && !self.resources.contains_key(&import.to.resource.local)
        });
        let imports = undeclared.map(|import| {
            let implied = || {
                (
                    provider::implied_config(&import.to.resource.local),
                    import.span,
                )
            };
            import.provider.clone().unwrap_or_else(implied)
        });
        resources.chain(passed).chain(imports).collect()
    }
}
