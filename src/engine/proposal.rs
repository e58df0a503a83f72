//! Asking a provider what one configured object should become. Apply asks again, with final values.

use super::evaluation::{BoundProvider, place};
use crate::change;
use crate::provider::{Object, PlanRequest, Planned, Subject};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::config::{IgnoreChanges, Resource};
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::value::{Marks, Path, Value, ValueError};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Create,
    Keep,
    /// Only the record of what is sensitive changes, which takes no provider call.
    Remark,
    Update,
    Replace,
}

pub(super) struct Proposal {
    pub verdict: Verdict,
    /// Marked.
    pub object: Object,
    pub replace_paths: Vec<Path>,
}

pub(super) struct Proposer<'a> {
    pub binding: &'a BoundProvider,
    pub resource: &'a Resource,
    pub address: &'a ResourceInstance,
    /// Marked.
    pub config: &'a Value,
}

impl Proposer<'_> {
    /// `prior` is marked, and null for an object that does not exist.
    pub fn propose(
        &self,
        prior: &Object,
        must_replace: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Proposal> {
        if prior.value.is_null() {
            return Some(Proposal {
                verdict: Verdict::Create,
                object: self.create(prior, diagnostics)?,
                replace_paths: Vec::new(),
            });
        }
        let schema = self.binding.block();
        let plain_prior = Object {
            value: prior.value.unmark_deep().0,
            ..prior.clone()
        };
        let ignoring = Ignoring::new(&self.resource.lifecycle.ignore_changes);
        let config = match &ignoring {
            Ignoring::All => {
                change::ignore_all_changes(schema, &plain_prior.value, &self.config.unmark_deep().0)
            }
            Ignoring::Paths(paths) => {
                change::ignore_changes(&plain_prior.value, &self.config.unmark_deep().0, paths)
            }
        };
        let Planned {
            mut object,
            requires_replace,
            legacy_type_system,
        } = self.ask(&plain_prior, &config, diagnostics)?;
        if legacy_type_system {
            object.value = match &ignoring {
                Ignoring::All => plain_prior.value.clone(),
                Ignoring::Paths(paths) => {
                    change::ignore_changes(&plain_prior.value, &object.value, paths)
                }
            };
        }
        let replace_paths =
            change::replace_paths(schema, &plain_prior.value, &object.value, &requires_replace);
        let replace_paths = replace_paths
            .map_err(|problems| self.blame(&problems, diagnostics))
            .ok()?;
        if must_replace || !replace_paths.is_empty() {
            let nothing = Object {
                private: object.private,
                ..Object::plain(schema.null_value())
            };
            return Some(Proposal {
                verdict: Verdict::Replace,
                object: self.create(&nothing, diagnostics)?,
                replace_paths,
            });
        }
        let unchanged = object.value.known_equality(&plain_prior.value) == Some(true);
        let own = self
            .config
            .paths_with(Marks::SENSITIVE)
            .into_iter()
            .filter(|path| !ignoring.covers(path));
        let kept = prior
            .value
            .paths_with(Marks::SENSITIVE)
            .into_iter()
            .filter(|path| ignoring.covers(path));
        object.value = self.marked(&object.value, &own.chain(kept).collect::<Vec<_>>());
        let verdict = match unchanged {
            false => Verdict::Update,
            true if object.value.paths_with(Marks::SENSITIVE)
                == prior.value.paths_with(Marks::SENSITIVE) =>
            {
                Verdict::Keep
            }
            true => Verdict::Remark,
        };
        Some(Proposal {
            verdict,
            object,
            replace_paths,
        })
    }

    fn create(&self, nothing: &Object, diagnostics: &mut Diagnostics) -> Option<Object> {
        let object = self
            .ask(nothing, &self.config.unmark_deep().0, diagnostics)?
            .object;
        Some(Object {
            value: self.marked(&object.value, &self.config.paths_with(Marks::SENSITIVE)),
            ..object
        })
    }

    fn marked(&self, value: &Value, sensitive: &[Path]) -> Value {
        self.binding
            .block()
            .mark_sensitive(&value.mark_each(sensitive, Marks::SENSITIVE))
    }

    fn ask(
        &self,
        prior: &Object,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Option<Planned> {
        let BoundProvider { provider, meta, .. } = self.binding;
        let schema = self.binding.block();
        let proposed = change::proposed_new(schema, &prior.value, config);
        let subject = Subject::new(self.address.type_name(), self.address);
        let mut answers = Diagnostics::new();
        let planned = provider.plan(
            PlanRequest {
                subject,
                prior,
                proposed: &proposed,
                config,
                provider_meta: meta.as_ref(),
            },
            &mut answers,
        );
        let planned = planned.filter(|_| !answers.has_errors());
        diagnostics.extend(place(
            answers,
            Some((&self.resource.body, self.resource.span)),
            self.config,
            self.address,
        ));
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
            self.blame(&problems, diagnostics);
            return None;
        }
        Some(planned)
    }

    fn blame(&self, problems: &[ValueError], diagnostics: &mut Diagnostics) {
        let fault = change::provider_fault(
            "Provider made an invalid plan",
            &self.binding.address.provider,
            self.address,
            problems,
        );
        diagnostics.push(fault.at(self.resource.span).about(self.address));
    }
}

enum Ignoring {
    All,
    Paths(Vec<Path>),
}

impl Ignoring {
    fn new(ignored: &IgnoreChanges) -> Self {
        match ignored {
            IgnoreChanges::Nothing => Self::Paths(Vec::new()),
            IgnoreChanges::All => Self::All,
            IgnoreChanges::Paths(paths) => {
                Self::Paths(paths.iter().map(|(path, _)| path.clone()).collect())
            }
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
