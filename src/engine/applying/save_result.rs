//! Saving what a provider returns from a create or an update. An object is saved even if it came
//! with an error or breaks the protocol's rules, because it may well exist.

use super::apply_instance::InstanceApply;
use crate::ChangeOutcome;
use crate::change;
use crate::objects::ObjectMeta;
use crate::plan::Action;
use crate::provider::{Applied, Object};
use crate::provisioning::Provisioners;
use planwalk_lang::config::When;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::state::Status;
use planwalk_lang::value::{Marks, Value, ValueError};

/// Test libraries try again when they see this summary.
pub(super) const INVALID_RESULT: &str = "Provider produced inconsistent result after apply";

impl InstanceApply<'_> {
    /// `diagnostics` holds the provider's errors, if it gave any. The result has its marks.
    pub(crate) fn save(
        &self,
        applied: Applied,
        planned: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let schema = self.bound_provider.block();
        let value = change::null_write_only(schema, &applied.object.value.unknown_as_null());
        if value.is_null() {
            return Err(self.save_no_object(diagnostics));
        }
        if !diagnostics.has_errors() {
            self.step.catch_panic(diagnostics, &mut |diagnostics| {
                self.check_result(&applied, planned, diagnostics);
            });
        }
        // For an update, the final plan has the marks that `ignore_changes` lets through.
        let mut sensitive = planned.paths_with(Marks::SENSITIVE);
        if self.stored.is_none() {
            sensitive.extend(self.config.paths_with(Marks::SENSITIVE));
        }
        let object = Object {
            value: schema.mark_sensitive(&value.mark_each(&sensitive, Marks::SENSITIVE)),
            ..applied.object
        };
        match self.stored {
            None => self.save_created(&object, diagnostics)?,
            Some(stored) => {
                // After a failed update, the object may still depend on what it used to.
                let meta = if diagnostics.has_errors() {
                    ObjectMeta::of(stored)
                } else {
                    self.meta(Status::Ready)
                };
                self.store(&object, meta, diagnostics)?;
                self.step.on_failure(ChangeOutcome::Failed);
                diagnostics.check()?;
            }
        }
        Ok(object.value)
    }

    /// The provider made nothing, so whatever was at the address is still there.
    fn save_no_object(&self, diagnostics: &mut Diagnostics) -> Reported {
        let address = &self.change.address;
        let remaining = match self.change.action {
            Action::DeleteThenCreate => None,
            _ => self.applying.plan.prior_state.current(&address.instance),
        };
        self.applying
            .state_writer
            .record(address, &self.change.provider, remaining.cloned());
        self.step.on_failure(ChangeOutcome::Failed);
        if let Err(failure) = diagnostics.check() {
            return failure;
        }
        let problem = ValueError::new("it returned no object and no error");
        self.report_provider_bug(INVALID_RESULT, &[problem], diagnostics)
    }

    fn check_result(&self, applied: &Applied, planned: &Value, diagnostics: &mut Diagnostics) {
        let schema = self.bound_provider.block();
        let returned = &applied.object.value;
        let mut problems = change::assert_write_only_null(schema, returned);
        problems.extend(returned.unknown_paths().into_iter().map(|path| ValueError {
            path,
            ..ValueError::new("it is still unknown after the apply")
        }));
        if problems.is_empty() && !applied.legacy_type_system {
            problems = change::assert_compatible(schema, &planned.unmark_deep().0, returned);
        }
        if !problems.is_empty() {
            self.report_provider_bug(INVALID_RESULT, &problems, diagnostics);
        }
    }

    /// A new object is stored as tainted until its provisioners have run, so that it is replaced
    /// even if this process dies first.
    fn save_created(&self, object: &Object, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        let state_writer = &self.applying.state_writer;
        let address = &self.change.address;
        let provisioners = Provisioners::of_resource(&self.resource.config);
        let status = if diagnostics.has_errors() || provisioners.any(When::Create) {
            Status::Tainted
        } else {
            Status::Ready
        };
        let encoded = self.encode(object, self.meta(status), diagnostics)?;
        // The old object is deposed only now, so it is still current if the create gave nothing.
        if self.change.action == Action::CreateThenDelete {
            self.applying.deposed[self.step.index]
                .get_or_init(|| state_writer.depose(&address.instance));
        }
        state_writer.record(address, &self.change.provider, Some(encoded));
        if status == Status::Tainted {
            self.step.on_failure(ChangeOutcome::Tainted);
            // A provisioner may name its own resource.
            self.instances.set(self.position, object.value.clone());
            diagnostics.check()?;
            diagnostics.record(state_writer.sync_to_store())?;
            let scope = self.scope.with_self(object.value.clone());
            let walk = &self.applying.walk;
            provisioners.run(
                walk,
                When::Create,
                self.step.id,
                address,
                &scope,
                diagnostics,
            )?;
            self.store(object, self.meta(Status::Ready), diagnostics)?;
        }
        self.step.on_failure(ChangeOutcome::Failed);
        Ok(())
    }
}
