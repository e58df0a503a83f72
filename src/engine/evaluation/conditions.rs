//! Validations, preconditions, postconditions and assertions, and the record of how each ended.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{ModuleInstanceScope, WalkContext};
use crate::declarations::{Declarations, Kind};
use crate::graph::NodeId;
use planwalk_lang::addr::InstanceKey;
use planwalk_lang::config::CheckRule;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Severity, Span};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::state::{CheckKind, CheckResult, CheckStatus, CheckedObject};
use planwalk_lang::value::Type;

/// The object whose conditions are checked.
#[derive(Clone)]
pub(crate) struct CheckSubject<'a> {
    pub node: NodeId,
    pub module_instance: &'a ModuleInstanceScope,
    pub key: InstanceKey,
    /// Where a variable's value was given.
    pub value_span: Option<Span>,
}

impl<'a> CheckSubject<'a> {
    pub(crate) fn new(node: NodeId, module_instance: &'a ModuleInstanceScope) -> Self {
        Self::instance(node, module_instance, InstanceKey::None)
    }

    pub(crate) fn instance(
        node: NodeId,
        module_instance: &'a ModuleInstanceScope,
        key: InstanceKey,
    ) -> Self {
        Self {
            node,
            module_instance,
            key,
            value_span: None,
        }
    }

    pub(crate) fn address(&self, graph: &Declarations) -> String {
        format!(
            "{}{}{}",
            self.module_instance.address.prefix(),
            graph.local_address(self.node),
            self.key
        )
    }
}

/// How the conditions of a walk have ended, by declaration and then by instance. A declaration is
/// present once its instances are known.
#[derive(Default)]
pub(crate) struct Checks(Mutex<BTreeMap<NodeId, BTreeMap<String, Tally>>>);

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: bool,
    errored: bool,
    messages: Vec<String>,
}

/// The kind of a node that has conditions, and how many it has.
fn rules_of(kind: &Kind) -> Option<(CheckKind, usize)> {
    let (kind, count) = match kind {
        Kind::Variable(variable) => (CheckKind::Var, variable.validations.len()),
        Kind::Output(output) => (CheckKind::Output, output.preconditions.len()),
        Kind::Check(check) => (CheckKind::Check, check.asserts.len()),
        Kind::Resource(resource) => {
            let lifecycle = &resource.config.lifecycle;
            (
                CheckKind::Resource,
                lifecycle.preconditions.len() + lifecycle.postconditions.len(),
            )
        }
        _ => return None,
    };
    if count == 0 {
        return None;
    }
    Some((kind, count))
}

impl Checks {
    /// Notes that a declaration's instances are known, even if it has none.
    pub(crate) fn reach(&self, graph: &Declarations, node: NodeId) {
        if rules_of(&graph.dag[node].kind).is_some() {
            self.0.lock().entry(node).or_default();
        }
    }

    /// Notes an instance that the plan leaves out, so that its resource does not count as passed.
    pub(crate) fn pass_over(&self, graph: &Declarations, subject: &CheckSubject<'_>) {
        if rules_of(&graph.dag[subject.node].kind).is_some() {
            let mut tallies = self.0.lock();
            let objects = tallies.entry(subject.node).or_default();
            objects.entry(subject.address(graph)).or_default();
        }
    }

    /// Notes the objects that a plan checked, which its apply must check again.
    pub(crate) fn expect(&self, graph: &Declarations, planned: &[CheckResult]) {
        let planned: BTreeMap<_, _> = planned
            .iter()
            .filter_map(|result| Some((&result.config_addr, result.objects.as_ref()?)))
            .collect();
        for (node, _) in graph
            .dag
            .nodes()
            .filter(|(_, node)| rules_of(&node.kind).is_some())
        {
            if let Some(objects) = planned.get(&graph.address(node)) {
                self.0.lock().insert(
                    node,
                    objects
                        .iter()
                        .map(|object| (object.object_addr.clone(), Tally::default()))
                        .collect(),
                );
            }
        }
    }

    pub(crate) fn expects(&self, graph: &Declarations, subject: &CheckSubject<'_>) -> bool {
        self.0
            .lock()
            .get(&subject.node)
            .is_some_and(|objects| objects.contains_key(&subject.address(graph)))
    }

    /// Whether any instance of a resource is expected. `resource` has no key.
    pub(crate) fn expects_instance_of(
        &self,
        graph: &Declarations,
        resource: &CheckSubject<'_>,
    ) -> bool {
        let tallies = self.0.lock();
        let Some(objects) = tallies.get(&resource.node) else {
            return false;
        };
        let address = resource.address(graph);
        let keyed = format!("{address}[");
        let next = objects.range(keyed.clone()..).next();
        objects.contains_key(&address) || next.is_some_and(|(next, _)| next.starts_with(&keyed))
    }

    /// Records that a check's own data source could not be read.
    pub(crate) fn fail(&self, graph: &Declarations, subject: &CheckSubject<'_>) {
        self.0
            .lock()
            .entry(subject.node)
            .or_default()
            .entry(subject.address(graph))
            .or_default()
            .failed = true;
    }

    pub(crate) fn results(&self, graph: &Declarations) -> Vec<CheckResult> {
        let tallies = self.0.lock();
        let result = |(node, (object_kind, rules)): (NodeId, (CheckKind, usize))| {
            let object = |(address, tally): (&String, &Tally)| CheckedObject {
                object_addr: address.clone(),
                status: match tally {
                    Tally { errored: true, .. } => CheckStatus::Error,
                    Tally { failed: true, .. } => CheckStatus::Fail,
                    _ if tally.passed >= rules => CheckStatus::Pass,
                    _ => CheckStatus::Unknown,
                },
                failure_messages: tally.messages.clone(),
            };
            let objects: Option<Vec<_>> = tallies
                .get(&node)
                .map(|objects| objects.iter().map(object).collect());
            let status = objects.as_ref().map_or(CheckStatus::Unknown, |objects| {
                let worst_first = [CheckStatus::Error, CheckStatus::Fail, CheckStatus::Unknown];
                worst_first
                    .into_iter()
                    .find(|status| objects.iter().any(|object| object.status == *status))
                    .unwrap_or(CheckStatus::Pass)
            });
            CheckResult {
                object_kind,
                config_addr: graph.address(node),
                status,
                objects,
            }
        };
        let mut results: Vec<_> = graph
            .dag
            .nodes()
            .filter_map(|(id, node)| Some((id, rules_of(&node.kind)?)))
            .map(result)
            .collect();
        results.sort_by(|a, b| a.config_addr.cmp(&b.config_addr));
        results
    }
}

enum RuleResult {
    Pass,
    Unknown,
    /// Holds the error message, or the reason that it cannot be shown.
    Fail(Result<String, &'static str>),
    Error,
}

/// The warning for a condition whose message could not be shown, given before it ever fails.
pub(crate) fn secret_message_warning(rule: &CheckRule) -> Diagnostic {
    Diagnostic::warning("Error message holds a secret")
        .detail("It uses a sensitive or ephemeral value, so a failure does not show it.")
        .at(rule.error_message.span)
}

fn evaluate_rule(
    rule: &CheckRule,
    scope: &dyn Scope,
    warns_of_secrets: bool,
    diagnostics: &mut Diagnostics,
) -> RuleResult {
    let condition = eval::evaluate_as(&rule.condition, &Type::Bool, scope, diagnostics);
    let message = eval::evaluate_as(&rule.error_message, &Type::String, scope, diagnostics);
    let (Ok(condition), Ok(message)) = (condition, message) else {
        return RuleResult::Error;
    };
    if warns_of_secrets && message.is_marked() && message.is_known() {
        diagnostics.push(secret_message_warning(rule));
    }
    match condition.as_bool() {
        Some(true) => RuleResult::Pass,
        Some(false) if message.is_marked() => RuleResult::Fail(Err(
            "The error message holds a sensitive or ephemeral value, and is not shown.",
        )),
        Some(false) => RuleResult::Fail(
            message
                .as_str()
                .map(|text| text.trim().to_owned())
                .ok_or("The error message has no known value."),
        ),
        None if condition.is_unknown() => RuleResult::Unknown,
        None => {
            diagnostics.push(
                Diagnostic::error("Condition is null")
                    .detail("A condition must be true or false.")
                    .at(rule.condition.span),
            );
            RuleResult::Error
        }
    }
}

impl WalkContext<'_> {
    /// Evaluates conditions, reports those that fail, and records how each ended.
    pub(crate) fn check(
        &self,
        subject: &CheckSubject<'_>,
        rules: &[CheckRule],
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) {
        let phase = self.evaluation.phase();
        if rules.is_empty() || phase == Phase::Console {
            return;
        }
        let address = subject.address(self.graph);
        let kind = &self.graph.dag[subject.node].kind;
        // The message of a secret variable's validation often quotes it, and Terraform allows that.
        let warns_of_secrets = !matches!(kind, Kind::Variable(_));
        for rule in rules {
            let verdict = evaluate_rule(rule, scope, warns_of_secrets, diagnostics);
            let about_rule = |diagnostic: Diagnostic| Diagnostic {
                values: eval::value_notes(&rule.condition, scope),
                failed_check: Some(address.clone()),
                ..diagnostic.at(rule.condition.span).about(&address)
            };
            match (&verdict, kind) {
                (RuleResult::Fail(message), _)
                    if phase != Phase::Validate || matches!(kind, Kind::Variable(_)) =>
                {
                    let message = message.clone().unwrap_or_else(str::to_owned);
                    let failure = about_rule(self.failure(kind, rule).detail(message));
                    diagnostics.push(match subject.value_span {
                        Some(span) => failure
                            .at(span)
                            .label(rule.condition.span, "this condition is false"),
                        None => failure,
                    });
                }
                (RuleResult::Unknown, Kind::Check(_)) if phase == Phase::Plan => {
                    let warning = Diagnostic::warning("Check is decided after apply")
                        .detail("The condition uses values that are not known yet.");
                    // A test that only plans counts this as a failure of the check.
                    diagnostics.push(about_rule(warning));
                }
                _ => {}
            }
            let mut tallies = self.checks.0.lock();
            let tally = tallies
                .entry(subject.node)
                .or_default()
                .entry(address.clone())
                .or_default();
            match verdict {
                RuleResult::Pass => tally.passed += 1,
                RuleResult::Unknown => {}
                RuleResult::Error => tally.errored = true,
                RuleResult::Fail(message) => {
                    tally.failed = true;
                    tally
                        .messages
                        .extend(message.ok().filter(|message| !message.is_empty()));
                }
            }
        }
    }

    fn failure(&self, kind: &Kind, rule: &CheckRule) -> Diagnostic {
        let severity = if self.conditions_only_warn {
            Severity::Warning
        } else {
            Severity::Error
        };
        match kind {
            Kind::Variable(_) => Diagnostic::error("Invalid value for variable"),
            Kind::Check(_) => Diagnostic::warning("Check failed"),
            Kind::Resource(resource)
                if resource
                    .config
                    .lifecycle
                    .postconditions
                    .iter()
                    .any(|post| post.span == rule.span) =>
            {
                Diagnostic::new(severity, "Postcondition failed")
            }
            _ => Diagnostic::new(severity, "Precondition failed"),
        }
    }
}
