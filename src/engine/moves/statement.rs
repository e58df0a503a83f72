//! One `moved` block, which holds in every instance of its module.

use planwalk_lang::addr::{
    InstanceKey, ModuleInstance, ModulePath, ModuleStep, Resource, ResourceInstance, Target,
};
use planwalk_lang::config::Config;
use planwalk_lang::diag::Span;

pub(super) struct Statement {
    pub module: ModulePath,
    /// Relative to `module`, like `to`.
    pub from: Target,
    pub to: Target,
    pub span: Span,
}

/// What a statement moves as one, from the widest to the narrowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    Module,
    Resource,
    Instance,
}

pub(super) fn collect(config: &Config) -> Vec<Statement> {
    let blocks = config
        .modules
        .values()
        .flat_map(|module| module.moved.iter().map(move |moved| (module, moved)));
    blocks
        .map(|(module, moved)| Statement {
            module: module.path.clone(),
            from: moved.from.clone(),
            to: moved.to.clone(),
            span: moved.span,
        })
        .collect()
}

fn last_key(target: &Target) -> &InstanceKey {
    match target {
        Target::Module(module) => module
            .steps()
            .last()
            .map_or(&InstanceKey::None, |step| &step.key),
        Target::Resource(_) => &InstanceKey::None,
        Target::Instance(instance) => &instance.key,
    }
}

impl Statement {
    /// A statement with a key on neither side moves all instances and keeps their keys.
    pub(crate) fn keeps_keys(&self) -> bool {
        last_key(&self.from).is_none() && last_key(&self.to).is_none()
    }

    /// The key of the one instance that it moves, unless it moves all of them.
    pub(crate) fn moved_key(&self) -> Option<&InstanceKey> {
        (!self.keeps_keys()).then(|| last_key(&self.from))
    }

    pub(crate) fn extent(&self) -> Extent {
        match self.from {
            Target::Module(_) => Extent::Module,
            _ if self.keeps_keys() => Extent::Resource,
            _ => Extent::Instance,
        }
    }

    pub(crate) fn depth(&self) -> usize {
        self.module.names().len() + self.from.module().steps().len()
    }

    /// The resources that the statement names, relative to its module.
    pub(crate) fn resources(&self) -> impl Iterator<Item = &Resource> {
        [&self.from, &self.to]
            .into_iter()
            .filter_map(Target::resource)
    }

    /// The new address of an instance, if the statement covers it.
    pub(crate) fn destination(&self, address: &ResourceInstance) -> Option<ResourceInstance> {
        let (holder, inner) = address
            .module()
            .steps()
            .split_at_checked(self.module.names().len())?;
        if !holder.iter().map(|step| &step.name).eq(self.module.names()) {
            return None;
        }
        let from = self.from.module().steps();
        let to = self.to.module().steps();
        let key = |own: &InstanceKey| {
            if self.keeps_keys() {
                Some(own.clone())
            } else if own == last_key(&self.from) {
                Some(last_key(&self.to).clone())
            } else {
                None
            }
        };
        let module = |middle: &[ModuleStep], rest: &[ModuleStep]| {
            holder
                .iter()
                .chain(middle)
                .chain(rest)
                .cloned()
                .collect::<ModuleInstance>()
        };
        if let Some((source, target)) = self.from.resource().zip(self.to.resource()) {
            if inner != from || source.local != address.resource.local {
                return None;
            }
            return Some(
                target
                    .local
                    .in_instance(&module(to, &[]))
                    .instance(key(&address.key)?),
            );
        }
        let ((call, outer), (new_call, new_outer)) = from.split_last().zip(to.split_last())?;
        let (own, rest) = inner
            .strip_prefix(outer)?
            .split_first()
            .filter(|(own, _)| own.name == call.name)?;
        let middle = [
            new_outer,
            &[ModuleStep {
                name: new_call.name.clone(),
                key: key(&own.key)?,
            }],
        ]
        .concat();
        Some(
            address
                .resource
                .local
                .in_instance(&module(&middle, rest))
                .instance(address.key.clone()),
        )
    }
}
