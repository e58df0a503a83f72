//! Which `removed` and `moved` blocks forget an instance, and where they go.

use std::collections::BTreeSet;
use std::path::Component;

use super::{dropped_module, flip};
use crate::fix::Planned;
use crate::moves::Removals;
use planwalk_lang::addr::{
    InstanceKey, LocalResource, Mode, ModuleInstance, ModulePath, ResourceInstance, Target,
};
use planwalk_lang::config::{Config, Removed, RemovedTarget};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::patch::Patch;

pub(super) struct Blocks<'a> {
    planned: Planned<'a>,
    config: &'a Config,
    /// For `removed.tf` of a module.
    new: Vec<(ModulePath, String)>,
    flipped: Vec<&'a Removed>,
    /// What has a block, by its address from the root.
    done: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(planned: Planned<'a>) -> Self {
        Self {
            planned,
            config: &planned.context.config,
            new: Vec::new(),
            flipped: Vec::new(),
            done: BTreeSet::new(),
            notes: Vec::new(),
        }
    }

    pub(super) fn patch(&self) -> Result<Patch, Diagnostic> {
        let mut editor = self.planned.editor();
        for block in &self.flipped {
            flip::keep_objects(&mut editor, block)?;
        }
        for (module, block) in &self.new {
            editor.append(module, "removed", block)?;
        }
        Ok(editor.finish())
    }

    /// A whole module is named only if the operator has asked for all of it.
    pub(super) fn forget(&mut self, instance: &ResourceInstance, asked: &Target) {
        let steps = instance.module().steps();
        let dropped = match asked {
            Target::Module(asked) => dropped_module(self.planned.plan, instance).map(|dropped| {
                let depth = dropped.steps().len().max(asked.steps().len());
                steps[..depth].iter().cloned().collect::<ModuleInstance>()
            }),
            _ => None,
        };
        let resource = instance.resource.config();
        match dropped {
            Some(module) if self.config.module(&module.path()).is_none() => {
                self.remove(RemovedTarget::Module(module.path()));
            }
            Some(module) => self.move_and_remove(Target::Module(module)),
            None if self.config.resource(&resource).is_none() => {
                self.remove(RemovedTarget::Resource(resource));
            }
            None => self.move_and_remove(Target::Instance(instance.clone())),
        }
    }

    pub(super) fn keep_move(&mut self, from: &ResourceInstance, to: &ResourceInstance) {
        self.new.push((ModulePath::root(), moved(from, to)));
        self.notes.push(format!(
            "The move of {from} to {to} is written out, since it is no longer implied once a moved \
             block names the resource."
        ));
    }

    fn remove(&mut self, target: RemovedTarget) {
        if !self.done.insert(relative(&target, &ModulePath::root())) {
            return;
        }
        let removals = Removals::new(self.config);
        let existing = removals.naming(&target);
        // The first block decides. If that is an installed module's, one further out overrules it.
        if !existing
            .first()
            .is_some_and(|it| self.config.is_own_module(it.holder))
        {
            let holder = self.holder(&target);
            let block = removed(&relative(&target, &holder));
            return self.new.push((holder, block));
        }
        for removal in existing {
            if removal.block.destroy && removal.holder == existing[0].holder {
                self.flipped.push(removal.block);
                if !removal.block.provisioners.is_empty() {
                    let place = removal.block.span;
                    (self.notes).push(format!(
                        "The provisioners of the block at {place} will not run."
                    ));
                }
            }
        }
    }

    /// The innermost module around `target` that is the user's own, and that nothing else calls. A
    /// folder outside the root module's may be called by other root modules.
    fn holder(&self, target: &RemovedTarget) -> ModulePath {
        let innermost = match target {
            RemovedTarget::Module(path) => path.parent(),
            RemovedTarget::Resource(resource) => Some(resource.module.clone()),
        };
        let is_private = |path: &ModulePath| {
            self.config.module(path).is_some_and(|module| {
                let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
                let callers = self
                    .config
                    .modules
                    .values()
                    .filter(|it| it.dir == module.dir);
                module.dir.components().all(is_inside) && callers.count() == 1
            })
        };
        let mut around = std::iter::successors(innermost, ModulePath::parent);
        let holder = around.find(|path| self.config.is_own_module(path) && is_private(path));
        holder.unwrap_or_else(ModulePath::root)
    }

    /// A `removed` block names a whole declaration, so one instance first moves to an address that
    /// has none. Both blocks go in the root, the only module that has a single instance for certain.
    fn move_and_remove(&mut self, from: Target) {
        if !self.done.insert(from.to_string()) {
            return;
        }
        let (prefix, name, key) = match (from.to_instance(), from.module().steps().last()) {
            (Some(instance), _) => {
                let local = &instance.resource.local;
                (local.type_name.clone(), local.name.clone(), instance.key)
            }
            (None, Some(call)) => ("module".into(), call.name.clone(), call.key.clone()),
            (None, None) => return,
        };
        let mut stem = name.to_string();
        let outer = from.module().steps().iter().map(|step| &step.key);
        let own = from.resource().map(|_| &key);
        for key in outer.chain(own).filter(|key| !key.is_none()) {
            let text = key.to_string();
            let words = text.split(|c: char| !c.is_ascii_alphanumeric());
            for word in words.filter(|word| !word.is_empty()) {
                stem = format!("{stem}_{word}");
            }
        }
        let mut name = format!("{stem}_forgotten");
        let mut number = 1;
        while self.is_taken(&from, &name) || !self.done.insert(format!("{prefix}.{name}")) {
            number += 1;
            name = format!("{stem}_forgotten_{number}");
        }
        let address = format!("{prefix}.{name}");
        // With a key on neither side, a block would move every instance.
        let to = match key {
            InstanceKey::None => format!("{address}[0]"),
            _ => address.clone(),
        };
        self.new.push((ModulePath::root(), moved(&from, &to)));
        self.new.push((ModulePath::root(), removed(&address)));
        self.notes.push(format!(
            "A removed block cannot name one instance, so {from} first moves to {address}. Delete \
             both blocks after the apply: while they stay, {from} cannot be declared again."
        ));
    }

    /// Whether the root module has this name for something of the same kind as `like`.
    fn is_taken(&self, like: &Target, name: &str) -> bool {
        let root = ModuleInstance::root();
        let address = match like.resource() {
            Some(resource) => {
                let local =
                    LocalResource::new(Mode::Managed, resource.local.type_name.clone(), name);
                Target::Resource(local.in_instance(&root))
            }
            None => Target::Module(root.child(name, InstanceKey::None)),
        };
        let is_it = |other: &Target| match other.resource() {
            Some(resource) => address.contains(&resource.instance(InstanceKey::None)),
            None => address.contains_module(other.module()),
        };
        let module = self.config.root();
        let is_declared = match address.resource() {
            Some(resource) => module.resources.contains_key(&resource.local),
            None => module.calls.contains_key(name),
        };
        let text = address.to_string();
        let mut stored = self.planned.state.resources.keys();
        is_declared
            || stored.any(|resource| address.contains(&resource.instance(InstanceKey::None)))
            || module
                .moved
                .iter()
                .any(|it| is_it(&it.from) || is_it(&it.to))
            || module
                .removed
                .iter()
                .any(|it| relative(&it.from, &module.path) == text)
    }
}

/// The address as `holder` writes it.
fn relative(target: &RemovedTarget, holder: &ModulePath) -> String {
    let inside = |path: &ModulePath| -> ModulePath {
        path.names()[holder.names().len()..]
            .iter()
            .cloned()
            .collect()
    };
    match target {
        RemovedTarget::Module(path) => inside(path).to_string(),
        RemovedTarget::Resource(it) => it.local.in_module(&inside(&it.module)).to_string(),
    }
}

fn removed(address: &str) -> String {
    format!("removed {{\nfrom = {address}\n\nlifecycle {{\ndestroy = false\n}}\n}}\n")
}

fn moved(from: &impl std::fmt::Display, to: &impl std::fmt::Display) -> String {
    format!("moved {{\nfrom = {from}\nto = {to}\n}}\n")
}
