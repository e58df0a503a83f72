//! `replace_triggered_by`.

use super::walk::Planning;
use crate::declarations::ResourceNode;
use crate::evaluation::ModuleInstanceScope;
use crate::plan::Action;
use planwalk_lang::addr::{InstanceKey, Reference};
use planwalk_lang::config::Repetition;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, did_you_mean};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::{Expr, ExprKind, StepKind};
use planwalk_lang::value::{Path, Step, Type, Value, convert};

impl Planning<'_> {
    /// The first reference that calls for a replacement, if any.
    pub(crate) fn trigger(
        &self,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<String>, Reported> {
        let references = &resource.config.lifecycle.replace_triggered_by;
        diagnostics.check()?;
        for expr in references {
            eval::check_evaluable(expr, scope, diagnostics)?;
            if let Some(text) = self.fires(module_instance, expr, scope, diagnostics)? {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    /// The text of a reference, if what it names is updated or replaced.
    fn fires(
        &self,
        module_instance: &ModuleInstanceScope,
        expr: &Expr,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<String>, Reported> {
        let graph = self.walk.graph;
        let planned_source = || {
            let subject = eval::references(expr)
                .into_iter()
                .map(|reference| reference.subject)
                .find(|subject| matches!(subject, Reference::Resource(_)))?;
            let node = *graph.modules[module_instance.module].names.get(&subject)?;
            Some((node, graph.resource(node)?, self.results[node].get()?))
        };
        let Some((node, source, result)) = planned_source() else {
            return Ok(None);
        };
        let resource = source.address.local.in_instance(&module_instance.address);
        let mut steps = Vec::new();
        collect_steps(expr, scope, &mut steps, diagnostics)?;
        // The first step is the resource's own name.
        let Some(rest) = steps.get(1..) else {
            return Ok(None);
        };
        if rest.is_empty() {
            let modules = &result.changing().by_update_or_replacement;
            if modules.contains(&module_instance.address) {
                return Ok(Some(resource.to_string()));
            }
            return Ok(None);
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
            (Repetition::Single, Step::Index(_)) => (None, rest),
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
            if self.options.narrowest_targets().is_empty()
                && module_instance.deferral(node).is_none()
            {
                let detail = format!("{resource} has no such instance.");
                return Err(diagnostics.report(
                    Diagnostic::error("Invalid reference in replace_triggered_by")
                        .detail(detail)
                        .at(expr.span),
                ));
            }
            return Ok(None);
        };
        if change.action != Action::Update && !change.action.is_replace() {
            return Ok(None);
        }
        let schema = self
            .walk
            .pool
            .schema(&source.provider, &source.address.local);
        let schema = diagnostics.record(schema)?;
        if let Some(error) = check_attributes(schema.block.implied_type(), path) {
            return Err(diagnostics.report(error.at(expr.span)));
        }
        let steps: String = path.iter().map(Step::to_string).collect();
        let text = format!("{}{steps}", change.address);
        let [before, after] = [&change.before, &change.after].map(|value| value.unmark_deep().0);
        if path.is_empty() || part_at(&before, path) != part_at(&after, path) {
            return Ok(Some(text));
        }
        let loose = Path(path.to_vec());
        if before.get_path(&loose) != after.get_path(&loose) {
            diagnostics.push(
                Diagnostic::warning("Trigger does not match")
                    .detail(format!(
                        "{text} changes, but replaces nothing. In replace_triggered_by, [\"key\"] \
                         reaches only into a map, and .name only into an object."
                    ))
                    .help("Write the step in the other form.")
                    .at(expr.span),
            );
        }
        Ok(None)
    }
}

/// Finds an attribute that the schema rules out. Only a value can tell what is in a dynamic part.
fn check_attributes(ty: &Type, path: &[Step]) -> Option<Diagnostic> {
    let (step, rest) = path.split_first()?;
    let (name, help) = match (ty, step) {
        (Type::List(element) | Type::Map(element), Step::Index(_)) => {
            return check_attributes(element, rest);
        }
        (Type::Object(object), Step::Attr(name)) => match object.attributes.get(name) {
            Some(attribute) => return check_attributes(attribute, rest),
            None => (name, did_you_mean(name, object.attributes.keys())),
        },
        (Type::String | Type::Number | Type::Bool, Step::Attr(name)) => (name, None),
        _ => return None,
    };
    let detail = format!("The trigger's resource changes, and has no attribute {name:?} there.");
    Some(
        Diagnostic::error("Unsupported attribute")
            .detail(detail)
            .maybe_help(help),
    )
}

/// The part of a value that a trigger watches. As in Terraform, and unlike in an expression, each
/// step must have the form that suits the type: an index finds nothing in an object.
fn part_at(value: &Value, path: &[Step]) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else {
        return Some(value.clone());
    };
    let part_type = match (value.ty(), step) {
        (Type::Object(object), Step::Attr(name)) => object.attributes.get(name)?,
        (Type::Map(element), Step::Index(key)) if key.as_str().is_some() => element,
        (Type::List(element), Step::Index(key)) if key.as_i64().is_some() => element,
        (Type::Tuple(elements), Step::Index(key)) => {
            elements.get(usize::try_from(key.as_i64()?).ok()?)?
        }
        _ => return None,
    };
    if value.is_unknown() {
        return part_at(&Value::unknown(part_type.clone()), rest);
    }
    part_at(value.get_path(&Path(vec![step.clone()]))?, rest)
}

/// The steps after the first name, with their keys evaluated.
fn collect_steps(
    expr: &Expr,
    scope: &dyn Scope,
    steps: &mut Vec<Step>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let ExprKind::Traversal {
        source,
        steps: written,
    } = expr.kind()
    else {
        return Ok(());
    };
    collect_steps(source, scope, steps, diagnostics)?;
    for step in written.iter() {
        match &step.kind {
            StepKind::Attribute(name) => steps.push(Step::Attr(name.clone())),
            StepKind::Index(key) => {
                let key = eval::evaluate(key, scope, diagnostics)?;
                steps.push(Step::Index(key.unmark_deep().0));
            }
            StepKind::Splat(_) => {}
        }
    }
    Ok(())
}
