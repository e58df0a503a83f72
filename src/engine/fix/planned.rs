//! The plan that a fix starts from.

use crate::plan::{Change, Plan};
use crate::{Context, Inspector, PlanOptions};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::config::Resource;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::patch::Editor;
use planwalk_lang::state::State;

/// A plan without errors, and all that it was made from.
#[derive(Clone, Copy)]
pub struct Planned<'a> {
    pub context: &'a Context,
    /// As it is stored.
    pub state: &'a State,
    /// Their refresh cache should hold what the plan read, or a check reads it all again.
    pub options: &'a PlanOptions,
    pub plan: &'a Plan,
    pub inspector: &'a Inspector,
}

impl<'a> Planned<'a> {
    pub(super) fn editor(self) -> Editor<'a> {
        Editor::new(&self.context.environment, &self.context.config)
    }

    pub(super) fn change(self, instance: &ResourceInstance) -> Result<&'a Change, Diagnostic> {
        let change = self.plan.change(&instance.current());
        change.map(AsRef::as_ref).ok_or_else(|| {
            Diagnostic::error("No such change").detail(format!("{instance} is not in the plan."))
        })
    }

    /// The changes of a block's current objects, in every call of its module.
    pub(super) fn changes_of(self, block: &'a Resource) -> impl Iterator<Item = &'a Change> {
        let config = &self.context.config;
        let changes = self.plan.changes.iter().map(AsRef::as_ref);
        changes.filter(move |change: &&Change| {
            let resource = &change.address.instance.resource;
            change.address.deposed.is_none()
                && resource.local == block.addr
                && (config.resource(&resource.config())).is_some_and(|it| it.span == block.span)
        })
    }
}
