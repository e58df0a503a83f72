//! `replace_triggered_by`.

use super::resource::Configured;
use super::walk::Planning;
use crate::plan::Action;
use planwalk_lang::addr::{InstanceKey, Reference};
use planwalk_lang::config::Repetition;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::{Expr, ExprKind, StepKind};
use planwalk_lang::value::{Path, Step, Type, convert};

impl Planning<'_> {
    /// The first reference that calls for a replacement, if any.
    pub fn trigger(
        &self,
        configured: &Configured<'_>,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<String>, Reported> {
        let references = &configured.resource.config.lifecycle.replace_triggered_by;
        let fired = references
            .iter()
            .find_map(|expr| self.fires(configured, expr, scope, diagnostics));
        diagnostics.check()?;
        Ok(fired)
    }

    /// The text of a reference, if what it names is updated or replaced.
    fn fires(
        &self,
        configured: &Configured<'_>,
        expr: &Expr,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Option<String> {
        let graph = self.walk.graph;
        let module_instance = configured.module_instance;
        let subject = eval::references(expr)
            .into_iter()
            .map(|reference| reference.subject)
            .find(|subject| matches!(subject, Reference::Resource(_)))?;
        let node = *graph.modules[module_instance.module].names.get(&subject)?;
        let source = graph.resource(node)?;
        let result = self.results[node].get()?;
        let resource = source.address.local.in_instance(&module_instance.address);
        let mut steps = Vec::new();
        collect_steps(expr, scope, &mut steps, diagnostics);
        // The first step is the resource's own name.
        let rest = steps.get(1..)?;
        if rest.is_empty() {
            return match result.changing().get(&module_instance.address) {
                Some(true) => Some(resource.to_string()),
                _ => None,
            };
        }
        let (key, path) = match (&source.config.repetition, &rest[0]) {
            (Repetition::Count(_), Step::Index(key)) => (
                convert(key, &Type::Number)
                    .ok()
                    .and_then(|key| key.as_i64())
                    .map(InstanceKey::Int),
                &rest[1..],
            ),
            (Repetition::ForEach(_), step) => (
                convert(&step.key(), &Type::String)
                    .ok()
                    .and_then(|key| key.as_name().cloned())
                    .map(InstanceKey::Str),
                &rest[1..],
            ),
            _ => (Some(InstanceKey::None), rest),
        };
        let address = key.map(|key| resource.instance(key).current());
        let index = address.as_ref().and_then(|address| {
            result
                .planned
                .binary_search_by(|planned| planned.address.cmp(address))
                .ok()
        });
        let Some(change) = index.and_then(|index| result.planned[index].change.as_ref()) else {
            if self.options.narrowest_targets().is_empty() {
                let detail = format!("{resource} has no such instance.");
                diagnostics.push(
                    Diagnostic::error("Invalid reference in replace_triggered_by")
                        .detail(detail)
                        .at(expr.span),
                );
            }
            return None;
        };
        let path = Path(path.to_vec());
        let [before, after] = [&change.before, &change.after]
            .map(|value| value.get_path(&path).map(|part| part.unmark_deep().0));
        let changes = (change.action == Action::Update || change.action.is_replace())
            && (path.is_empty() || before != after);
        if !changes {
            return None;
        }
        let steps: String = path.steps().iter().map(Step::to_string).collect();
        Some(format!("{}{steps}", change.address))
    }
}

/// The steps after the first name, with their keys evaluated.
fn collect_steps(
    expr: &Expr,
    scope: &dyn Scope,
    steps: &mut Vec<Step>,
    diagnostics: &mut Diagnostics,
) {
    let ExprKind::Traversal {
        source,
        steps: written,
    } = expr.kind()
    else {
        return;
    };
    collect_steps(source, scope, steps, diagnostics);
    steps.extend(written.iter().filter_map(|step| {
        match &step.kind {
            StepKind::Attribute(name) => Some(Step::Attr(name.clone())),
            StepKind::Index(key) => Some(Step::Index(
                eval::evaluate(key, scope, diagnostics)
                    .ok()?
                    .unmark_deep()
                    .0,
            )),
            StepKind::Splat(_) => None,
        }
    }));
}
