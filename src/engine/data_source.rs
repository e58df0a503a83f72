//! Reading a data source, while planning or applying.

use super::Operation;
use super::declarations::ResourceNode;
use super::evaluation::{BoundProvider, ModuleInstanceScope, Subject, WalkContext, place};
use crate::change;
use crate::provider::{self, ReadDataRequest};
use planwalk_lang::addr::{self, Reference};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Severity};
use planwalk_lang::value::{Marks, Value, ValueError};

pub(super) struct DataRead<'a> {
    pub binding: &'a BoundProvider,
    pub resource: &'a ResourceNode,
    pub address: &'a addr::Object,
    /// Marked.
    pub config: &'a Value,
}

impl DataRead<'_> {
    /// What it is taken to be until it is read.
    pub fn placeholder(&self) -> Value {
        self.marked(&change::proposed_data(
            self.binding.block(),
            &self.config.unmark_deep().0,
        ))
    }

    pub fn marked(&self, value: &Value) -> Value {
        self.binding.block().mark_sensitive(
            &value.mark_each(&self.config.paths_with(Marks::SENSITIVE), Marks::SENSITIVE),
        )
    }

    /// The marked result. The data source of a check cannot fail a run: it fails its check, with a
    /// warning, and gives its placeholder.
    pub fn read(
        &self,
        run: &WalkContext<'_>,
        step: Option<usize>,
        frame: &ModuleInstanceScope,
        diagnostics: &mut Diagnostics,
    ) -> Option<Value> {
        let call = run.begin(step, self.address, Operation::Read, None);
        let mut answers = Diagnostics::new();
        let value = self
            .ask(&mut answers)
            .filter(|_| !answers.has_errors())
            .map(|value| self.marked(&value));
        let block = &self.resource.config;
        call.end(value.as_ref(), value.is_some() || block.check.is_some());
        let answers = place(
            answers,
            Some((&block.body, block.span)),
            self.config,
            self.address,
        );
        let Some(check) = block.check.as_ref().filter(|_| value.is_none()) else {
            diagnostics.extend(answers);
            return value;
        };
        let check = Subject::new(
            run.graph.modules[frame.module].names[&Reference::Check(check.clone())],
            frame,
        );
        run.checks.fail(run.graph, &check);
        diagnostics.extend(answers.map(|answer| Diagnostic {
            severity: Severity::Warning,
            failed_check: Some(check.address(run.graph)),
            ..answer
        }));
        Some(self.placeholder())
    }

    fn ask(&self, answers: &mut Diagnostics) -> Option<Value> {
        let (instance, config) = (&self.address.instance, self.config.unmark_deep().0);
        let subject = provider::Subject::new(instance.type_name(), instance);
        let value = self.binding.provider.read_data(
            ReadDataRequest {
                subject,
                config: &config,
                provider_meta: self.binding.meta.as_ref(),
            },
            answers,
        )?;
        if !answers.has_errors() && (value.is_null() || !value.is_wholly_known()) {
            let problem = ValueError::new("the result is null or has unknown parts");
            answers.push(change::provider_fault(
                "Provider gave an invalid result",
                &self.binding.address.provider,
                instance,
                &[problem],
            ));
        }
        Some(value)
    }
}
