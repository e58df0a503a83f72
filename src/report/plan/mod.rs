//! A plan as the public document, or as just the parts of it that a review reads.

mod causes;
mod changes;
mod deferred;
mod destination;
mod extension;
mod fix;
mod history;
mod left_out;
mod not_planned;
mod preview;
mod relevant;
mod wildcard_holders;

use std::sync::Arc;

use planwalk_ui::document::{self, Json};
use planwalk_ui::review::Review;

pub(crate) use changes::change;
pub(crate) use deferred::deferrals;
pub(crate) use destination::destination;
pub(crate) use fix::{engine_request, fix_menu, fix_preview, offer};
pub(crate) use history::redacted_document;
pub(crate) use preview::{engine_choice, preview, refusal};

use super::configuration;
use super::state::{self, ModuleTree, checks, values};
use planwalk_engine::plan::{Action, Change, Plan, Shapes};
use planwalk_engine::provider::Providers;
use planwalk_lang::config::{Config, LANGUAGE_VERSION};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::Block;
use planwalk_lang::value::Value;

const FORMAT_VERSION: &str = "1.2";

/// The whole document, as `show -json` prints it.
pub(crate) fn document(
    plan: &Plan,
    config: &Arc<Config>,
    providers: &Providers,
) -> Result<document::Plan, Diagnostic> {
    let mut document = outline(plan, |_| true);
    let variables = plan
        .variables
        .iter()
        .map(|(name, value)| (name, values::known(value)));
    document.variables = variables
        .map(|(name, value)| (name.to_string(), document::Variable { value }))
        .collect();
    for (name, variable) in &config.root().variables {
        // An ephemeral variable's default is no secret: the `configuration` key has it too.
        if let Some(default) = &variable.default
            && variable.ephemeral
            && !plan.ephemeral_variables.contains(name)
        {
            let value = values::known(default);
            (document.variables).insert(name.to_string(), document::Variable { value });
        }
    }
    document.planned_values = planned_values(plan, &document.resource_changes, providers)?;
    let prior = document::State {
        checks: Json::default(),
        ..state::document(&plan.prior_state, providers)?
    };
    document.prior_state = prior.values.is_some().then_some(prior);
    document.configuration = configuration::document(config, providers)?;
    document.relevant_attributes = relevant::attributes(plan, config, &all_shapes(plan, providers));
    let mut extension = extension::of(plan, config);
    extension::add_dependencies(&mut extension, plan, config);
    document.extension = Some(extension);
    Ok(document)
}

/// The document of a root that has no plan in its estate's.
pub(crate) fn document_of_no_plan(errored: bool) -> document::Plan {
    document::Plan {
        format_version: FORMAT_VERSION.to_owned(),
        terraform_version: LANGUAGE_VERSION.to_string(),
        applyable: Some(false),
        complete: Some(false),
        errored,
        ..Default::default()
    }
}

/// What a partial plan leaves out, for whatever reason.
pub(super) fn all_left_out(plan: &Plan, config: &Config) -> Vec<document::LeftOut> {
    let mut entries = left_out::document(plan, config);
    entries.extend(not_planned::document(plan, config));
    entries
}

/// The plan itself has shapes only for what changes, and a change may read any resource.
fn all_shapes(plan: &Plan, providers: &Providers) -> Shapes {
    let changes = plan.changes.iter();
    let planned = changes.map(|it| (&it.provider.provider, &it.address.instance.resource.local));
    let resources = plan.prior_state.resources.iter();
    let stored = resources.map(|(address, it)| (&it.provider.provider, &address.local));
    Shapes::of(planned.chain(stored), providers)
}

/// The review for text and Markdown. It needs no provider.
pub(crate) fn review(plan: &Plan, config: &Config) -> Review {
    Review::new(review_document(plan, config))
}

pub(super) fn review_document(plan: &Plan, config: &Config) -> document::Plan {
    let extension = Some(extension::of(plan, config));
    // They say which drift is shown, and are not worth finding if there is none.
    let mut relevant_attributes = Vec::new();
    if !plan.drift.is_empty() {
        relevant_attributes = relevant::attributes(plan, config, &plan.shapes);
    }
    document::Plan {
        extension,
        relevant_attributes,
        prior_state: wildcard_holders::state(plan),
        ..outline(plan, Change::is_visible)
    }
}

/// The review for the screen, which also arranges changes by dependency and by apply order.
pub(crate) fn review_for_screen(plan: &Plan, config: &Arc<Config>) -> Review {
    Review::new(screen_document(plan, config))
}

pub(super) fn screen_document(plan: &Plan, config: &Arc<Config>) -> document::Plan {
    let mut extension = extension::of(plan, config);
    extension::add_dependencies(&mut extension, plan, config);
    extension::add_stages(&mut extension, plan);
    document::Plan {
        extension: Some(extension),
        prior_state: wildcard_holders::state(plan),
        ..outline(plan, |_| true)
    }
}

/// The parts of the document that need no provider. Only the changes that `with_values` picks
/// carry their values.
fn outline(plan: &Plan, with_values: fn(&Change) -> bool) -> document::Plan {
    let outputs = plan
        .outputs
        .iter()
        .filter(|(name, _)| !plan.deferred_outputs.contains(*name))
        .map(|(name, change)| (name.to_string(), changes::output(change)));
    document::Plan {
        format_version: FORMAT_VERSION.to_owned(),
        terraform_version: LANGUAGE_VERSION.to_string(),
        resource_drift: changes::all(&plan.drift, |_| true),
        resource_changes: changes::all(&plan.changes, with_values),
        deferred_changes: deferred::changes(plan),
        output_changes: outputs.collect(),
        checks: checks::document(&plan.checks),
        timestamp: plan.timestamp.clone(),
        applyable: Some(!plan.errored && plan.has_changes()),
        complete: Some(plan.is_complete()),
        errored: plan.errored,
        ..Default::default()
    }
}

fn planned_values(
    plan: &Plan,
    described: &[document::ResourceChange],
    providers: &Providers,
) -> Result<document::Values, Diagnostic> {
    let mut tree = ModuleTree::default();
    let mut described = described.iter();
    for siblings in plan
        .changes
        .chunk_by(|a, b| a.address.instance.resource == b.address.instance.resource)
    {
        let resource = &siblings[0].address.instance.resource;
        let remaining: Vec<_> = (siblings.iter().zip(described.by_ref()))
            .filter(|(change, _)| {
                change.address.deposed.is_none() && change.action != Action::Delete
            })
            .collect();
        let Some((first, _)) = remaining.first() else {
            continue;
        };
        let schema = state::schema(providers, &first.provider.provider, &resource.local)?;
        tree.resources(&resource.module)
            .extend(remaining.into_iter().map(|(change, described)| {
                let identity: Json = described.change.after_identity.clone();
                document::Resource {
                    address: described.address.clone(),
                    mode: described.mode,
                    type_name: described.type_name.clone(),
                    name: described.name.clone(),
                    index: described.index.clone(),
                    provider_name: described.provider_name.clone(),
                    schema_version: schema.version,
                    values: Some(described.change.after.clone())
                        .filter(|values| values.text() != "{}")
                        .unwrap_or_default(),
                    sensitive_values: if change.action.is_replace() {
                        replacement_mask(&change.after, &schema.block)
                    } else {
                        described.change.after_sensitive.clone()
                    },
                    identity_schema_version: match &schema.identity {
                        Some(schema) if !identity.is_null() => Some(schema.version),
                        _ => None,
                    },
                    identity,
                    ..Default::default()
                }
            }));
    }
    tree.sort_as_text();
    let outputs = (plan.outputs.iter())
        .filter(|(name, change)| {
            change.action != Action::Delete && !plan.deferred_outputs.contains(*name)
        })
        .map(|(name, change)| {
            (
                name.to_string(),
                state::output(&change.after, change.after_sensitive),
            )
        });
    Ok(document::Values {
        outputs: outputs.collect(),
        root_module: tree.finish(),
    })
}

/// For a replacement, Terraform's `planned_values` lacks the marks that come from the schema. They
/// are kept here wherever there is a value to hide.
fn replacement_mask(after: &Value, schema: &Block) -> Json {
    let by_schema = schema.sensitive_paths(after);
    values::sensitive_mask(&after.transform(&mut |path, part| {
        if (part.is_null() || part.is_unknown()) && by_schema.contains(path) {
            part.unmark_deep().0
        } else {
            part
        }
    }))
}
