//! Asking a provider what one configured object should become. Apply asks again, with final values.

use super::evaluation::{BoundProvider, locate_and_redact};
use crate::change;
use crate::provider::{Object, PlanRequest, Planned, Subject};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::config::{IgnoreChanges, Resource};
use planwalk_lang::diag::{Code, Diagnostics, Reported};
use planwalk_lang::schema::Block;
use planwalk_lang::value::{Marks, Path, Value, ValueError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Create,
    Keep,
    /// Only the record of what is sensitive changes, which takes no provider call.
    SensitivityOnly,
    Update,
    Replace,
}

/// When an object that exists is replaced rather than updated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Replace {
    /// Only if the provider cannot update it in place.
    IfRequired,
    /// `-replace` or `replace_triggered_by` asks for it.
    Always,
}

pub(super) struct Proposal {
    pub verdict: Verdict,
    /// The planned object, with its marks.
    pub object: Object,
    pub replace_paths: Vec<Path>,
}

pub(super) struct Proposer<'a> {
    pub bound_provider: &'a BoundProvider,
    pub resource: &'a Resource,
    pub address: &'a ResourceInstance,
    /// The arguments, with their marks.
    pub config: &'a Value,
}

impl Proposer<'_> {
    /// `prior` is marked, and null for an object that does not exist.
    pub(crate) fn propose(
        &self,
        prior: &Object,
        replace: Replace,
        diagnostics: &mut Diagnostics,
    ) -> Result<Proposal, Reported> {
        if prior.value.is_null() {
            return Ok(Proposal {
                verdict: Verdict::Create,
                object: self.create(prior, diagnostics)?,
                replace_paths: Vec::new(),
            });
        }
        let schema = self.bound_provider.block();
        let unmarked_prior = Object {
            value: prior.value.unmark_deep().0,
            ..prior.clone()
        };
        let ignored_changes = IgnoredChanges::new(&self.resource.lifecycle.ignore_changes);
        let config = ignored_changes.applied_to(schema, &unmarked_prior.value, self.config);
        let Planned {
            mut object,
            requires_replace,
            legacy_type_system,
        } = self.call_provider(&unmarked_prior, &config, diagnostics)?;
        if legacy_type_system {
            object.value = match &ignored_changes {
                IgnoredChanges::All => unmarked_prior.value.clone(),
                IgnoredChanges::Paths(paths) => {
                    change::ignore_changes(&unmarked_prior.value, &object.value, paths)
                }
            };
        }
        let replace_paths = change::replace_paths(
            schema,
            &unmarked_prior.value,
            &object.value,
            &requires_replace,
        );
        let replace_paths =
            replace_paths.map_err(|problems| self.report_provider_bug(&problems, diagnostics))?;
        if replace == Replace::Always || !replace_paths.is_empty() {
            let nothing = Object {
                private: object.private,
                ..Object::plain(schema.null_value())
            };
            return Ok(Proposal {
                verdict: Verdict::Replace,
                object: self.create(&nothing, diagnostics)?,
                replace_paths,
            });
        }
        let unchanged = object.value.known_equality(&unmarked_prior.value) == Some(true);
        // An ignored attribute keeps its prior value, and so its prior sensitivity too.
        let own = self
            .config
            .paths_with(Marks::SENSITIVE)
            .into_iter()
            .filter(|path| !ignored_changes.covers(path));
        let kept = prior
            .value
            .paths_with(Marks::SENSITIVE)
            .into_iter()
            .filter(|path| ignored_changes.covers(path));
        object.value = self.marked(&object.value, &own.chain(kept).collect::<Vec<_>>());
        let verdict = if !unchanged {
            Verdict::Update
        } else if object.value.paths_with(Marks::SENSITIVE)
            == prior.value.paths_with(Marks::SENSITIVE)
        {
            Verdict::Keep
        } else {
            Verdict::SensitivityOnly
        };
        Ok(Proposal {
            verdict,
            object,
            replace_paths,
        })
    }

    fn create(&self, nothing: &Object, diagnostics: &mut Diagnostics) -> Result<Object, Reported> {
        let object = self
            .call_provider(nothing, &self.config.unmark_deep().0, diagnostics)?
            .object;
        Ok(Object {
            value: self.marked(&object.value, &self.config.paths_with(Marks::SENSITIVE)),
            ..object
        })
    }

    fn marked(&self, value: &Value, sensitive: &[Path]) -> Value {
        self.bound_provider
            .block()
            .mark_sensitive(&value.mark_each(sensitive, Marks::SENSITIVE))
    }

    fn call_provider(
        &self,
        prior: &Object,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Planned, Reported> {
        let BoundProvider { provider, meta, .. } = self.bound_provider;
        let schema = self.bound_provider.block();
        let proposed = change::proposed_new(schema, &prior.value, config);
        let subject = Subject::new(self.address.type_name(), self.address);
        let mut provider_diagnostics = Diagnostics::new();
        let planned = provider.plan(
            PlanRequest {
                subject,
                prior,
                proposed: &proposed,
                config,
                provider_meta: meta.as_ref(),
            },
            &mut provider_diagnostics,
        );
        let planned = provider_diagnostics.check().and(planned);
        let block = Some((&self.resource.body, self.resource.span));
        for mut diagnostic in
            locate_and_redact(provider_diagnostics, block, self.config, self.address)
        {
            if diagnostic.is_error() && diagnostic.code == Code::General {
                diagnostic.code = Code::ProviderCannotPlan;
            }
            diagnostics.push(diagnostic);
        }
        let planned = planned?;
        let value = &planned.object.value;
        let mut problems = change::assert_write_only_null(schema, value);
        if value.is_null() || value.is_unknown() {
            problems.push(ValueError::new(
                "it planned no object for a block that is configured",
            ));
        } else if !planned.legacy_type_system {
            problems.extend(change::assert_plan_valid(
                schema,
                &prior.value,
                config,
                value,
            ));
        }
        if !problems.is_empty() {
            return Err(self.report_provider_bug(&problems, diagnostics));
        }
        Ok(planned)
    }

    fn report_provider_bug(
        &self,
        problems: &[ValueError],
        diagnostics: &mut Diagnostics,
    ) -> Reported {
        let error = change::provider_bug(
            "Provider made an invalid plan",
            &self.bound_provider.address.provider,
            self.address,
            problems,
        );
        diagnostics.report(error.at(self.resource.span).about(self.address))
    }
}

/// The arguments, unmarked, with the value of `prior` wherever the block ignores changes.
pub(super) fn without_ignored_changes(
    resource: &Resource,
    schema: &Block,
    prior: &Value,
    config: &Value,
) -> Value {
    IgnoredChanges::new(&resource.lifecycle.ignore_changes).applied_to(schema, prior, config)
}

enum IgnoredChanges {
    All,
    Paths(Vec<Path>),
}

impl IgnoredChanges {
    fn new(ignored: &IgnoreChanges) -> Self {
        match ignored {
            IgnoreChanges::Nothing => Self::Paths(Vec::new()),
            IgnoreChanges::All => Self::All,
            IgnoreChanges::Paths(paths) => {
                Self::Paths(paths.iter().map(|(path, _)| path.clone()).collect())
            }
        }
    }

    fn applied_to(&self, schema: &Block, prior: &Value, config: &Value) -> Value {
        let config = config.unmark_deep().0;
        match self {
            Self::All => change::ignore_all_changes(schema, prior, &config),
            Self::Paths(paths) => change::ignore_changes(prior, &config, paths),
        }
    }

    fn covers(&self, path: &Path) -> bool {
        let leads_to = |ignored: &Path| {
            ignored.len() <= path.len()
                && ignored
                    .steps()
                    .iter()
                    .zip(path.steps())
                    .all(|(a, b)| a.key() == b.key())
        };
        match self {
            Self::All => true,
            Self::Paths(paths) => paths.iter().any(leads_to),
        }
    }
}
