//! Reading a data source, while planning or applying.

use super::Operation;
use super::declarations::ResourceNode;
use super::evaluation::{
    BoundProvider, CheckSubject, ModuleInstanceScope, WalkContext, locate_and_redact,
};
use crate::change;
use crate::provider::{self, ReadDataRequest};
use planwalk_lang::addr::{self, Reference};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Severity};
use planwalk_lang::value::{Marks, Value, ValueError};

pub(super) struct DataRead<'a> {
    pub bound_provider: &'a BoundProvider,
    pub resource: &'a ResourceNode,
    pub address: &'a addr::Object,
    /// The arguments, with their marks.
    pub config: &'a Value,
}

impl DataRead<'_> {
    /// The value that dependents see until the data source is read.
    pub(crate) fn placeholder(&self) -> Value {
        self.marked(&change::proposed_data(
            self.bound_provider.block(),
            &self.config.unmark_deep().0,
        ))
    }

    pub(crate) fn marked(&self, value: &Value) -> Value {
        self.bound_provider.block().mark_sensitive(
            &value.mark_each(&self.config.paths_with(Marks::SENSITIVE), Marks::SENSITIVE),
        )
    }

    /// The marked result. The data source of a check cannot fail a run: it fails its check, with a
    /// warning, and gives no result.
    pub(crate) fn read(
        &self,
        walk: &WalkContext<'_>,
        step: Option<usize>,
        module_instance: &ModuleInstanceScope,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Value>, Reported> {
        let call = walk.begin(step, self.address, Operation::Read, None);
        let mut provider_diagnostics = Diagnostics::new();
        let result = provider_diagnostics
            .attempt(|diagnostics| self.call_provider(diagnostics))
            .map(|value| self.marked(&value));
        let block = &self.resource.config;
        let shown = match &result {
            // A check's own data source only warns if it cannot be read.
            Err(_) if block.check.is_some() => Ok(None),
            result => result.as_ref().map(Some),
        };
        call.end_call(shown, &provider_diagnostics);
        let located = locate_and_redact(
            provider_diagnostics,
            Some((&block.body, block.span)),
            self.config,
            self.address,
        );
        let (Err(_), Some(check)) = (&result, &block.check) else {
            diagnostics.extend(located);
            return result.map(Some);
        };
        let check = CheckSubject::new(
            walk.graph.modules[module_instance.module].names[&Reference::Check(check.clone())],
            module_instance,
        );
        walk.checks.fail(walk.graph, &check);
        diagnostics.extend(located.map(|diagnostic| Diagnostic {
            severity: Severity::Warning,
            failed_check: Some(check.address(walk.graph)),
            ..diagnostic
        }));
        Ok(None)
    }

    fn call_provider(&self, diagnostics: &mut Diagnostics) -> Result<Value, Reported> {
        let instance = &self.address.instance;
        let config = self.config.unmark_deep().0;
        let subject = provider::Subject::new(instance.type_name(), instance);
        let value = self.bound_provider.provider.read_data(
            ReadDataRequest {
                subject,
                config: &config,
                provider_meta: self.bound_provider.meta.as_ref(),
            },
            diagnostics,
        )?;
        // Only the built-in provider can be given another root's planned outputs.
        let may_be_planned = self.bound_provider.address.provider.is_builtin();
        if value.is_null() || !(value.is_wholly_known() || may_be_planned) {
            let problem = ValueError::new("the result is null or has unknown parts");
            return Err(diagnostics.report(change::provider_bug(
                "Provider gave an invalid result",
                &self.bound_provider.address.provider,
                instance,
                &[problem],
            )));
        }
        Ok(value)
    }
}
