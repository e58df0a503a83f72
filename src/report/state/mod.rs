//! A state as the public document.

pub(crate) mod checks;
mod doubts;
pub(super) mod values;

use std::collections::BTreeMap;
use std::sync::Arc;

use planwalk_ui::document::{self, Json};
use planwalk_ui::parallel::in_parallel;

use planwalk_engine::plan::Shapes;
use planwalk_engine::provider::Providers;
use planwalk_lang::addr::{self, ConfigResource, Mode, ModuleInstance};
use planwalk_lang::config::LANGUAGE_VERSION;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::ResourceSchema;
use planwalk_lang::state::{Attributes, Object, ResourceState, State};
use planwalk_lang::value::{Marks, Value, json};

pub(crate) use doubts::doubts;

const FORMAT_VERSION: &str = "1.0";

/// The providers' schemas say which attributes are secret and how the dynamic ones are stored.
pub(crate) fn document(
    state: &State,
    providers: &Providers,
) -> Result<document::State, Diagnostic> {
    let mut document = document::State {
        format_version: FORMAT_VERSION.to_owned(),
        ..Default::default()
    };
    if state.resources.is_empty() && state.outputs.is_empty() {
        return Ok(document);
    }
    let mut tree = ModuleTree::default();
    for (address, stored) in &state.resources {
        let schema = schema(providers, &stored.provider.provider, &address.local)?;
        tree.resources(&address.module)
            .extend(resources(address, stored, Some(&schema))?);
    }
    document.terraform_version = LANGUAGE_VERSION.to_string();
    document.values = Some(document::Values {
        outputs: outputs(state),
        root_module: tree.finish(),
    });
    document.checks = checks::document(&state.check_results);
    add_shapes(&mut document, state, providers);
    Ok(document)
}

/// The values alone, with each reason why some resources are marked as lacking their schema.
pub(crate) fn partial_document(
    state: &State,
    providers: Option<&Providers>,
) -> (document::State, Vec<Diagnostic>) {
    let mut tree = ModuleTree::default();
    let mut failures = Vec::new();
    for (address, stored) in &state.resources {
        let described = providers.map(|providers| {
            let schema = schema(providers, &stored.provider.provider, &address.local)?;
            resources(address, stored, Some(&schema))
        });
        let described = match described {
            Some(Ok(described)) => described,
            failed => {
                let error = failed.and_then(Result::err);
                failures.extend(error.filter(|error| !failures.contains(error)));
                resources(address, stored, None).expect("without a schema nothing can fail to fit")
            }
        };
        tree.resources(&address.module).extend(described);
    }
    let values = document::Values {
        outputs: outputs(state),
        root_module: tree.finish(),
    };
    let document = document::State {
        values: Some(values),
        ..Default::default()
    };
    (document, failures)
}

fn add_shapes(document: &mut document::State, state: &State, providers: &Providers) {
    let resources = state.resources.iter();
    let types = resources.map(|(address, stored)| (&stored.provider.provider, &address.local));
    let mut shapes = Shapes::of(types, providers);
    for (name, output) in &state.outputs {
        let id = shapes.add_type(output.value.ty());
        document.output_shapes.insert(name.clone(), id);
    }
    document.shapes = super::shapes::document(&shapes);
}

pub(crate) fn outputs(state: &State) -> BTreeMap<String, document::Output> {
    let outputs = state.outputs.iter();
    outputs
        .map(|(name, stored)| (name.clone(), output(&stored.value, stored.sensitive)))
        .collect()
}

pub(super) fn output(value: &Value, sensitive: bool) -> document::Output {
    if !value.is_wholly_known() {
        return document::Output {
            sensitive,
            value: None,
            value_type: Json::default(),
        };
    }
    document::Output {
        sensitive,
        value: Some(values::known(value)),
        value_type: values::type_of(value),
    }
}

pub(super) fn mode(mode: Mode) -> document::Mode {
    match mode {
        Mode::Managed => document::Mode::Managed,
        Mode::Data => document::Mode::Data,
        Mode::Ephemeral => document::Mode::Ephemeral,
    }
}

pub(super) fn schema(
    providers: &Providers,
    provider: &addr::Provider,
    resource: &addr::LocalResource,
) -> Result<Arc<ResourceSchema>, Diagnostic> {
    let schemas = providers.schema(provider)?;
    schemas
        .resource(resource.mode, &resource.type_name)?
        .cloned()
        .ok_or_else(|| {
            Diagnostic::error("Unsupported resource type").detail(format!(
                "The installed provider {provider} has no {} {:?}, so {resource} cannot be shown.",
                resource.mode.noun(),
                resource.type_name
            ))
        })
}

fn resources(
    address: &addr::Resource,
    stored: &ResourceState,
    schema: Option<&ResourceSchema>,
) -> Result<Vec<document::Resource>, Diagnostic> {
    let shared = document::Resource {
        mode: mode(address.local.mode),
        type_name: address.local.type_name.clone(),
        name: address.local.name.clone(),
        provider_name: stored.provider.provider.to_string().into(),
        lacks_schema: schema.is_none(),
        ..Default::default()
    };
    let objects: Vec<_> = (stored.instances.iter())
        .flat_map(|(key, instance)| {
            instance
                .objects()
                .map(move |(deposed, object)| (key, deposed, object))
        })
        .collect();
    let Some((_, _, first)) = objects.first() else {
        return Ok(Vec::new());
    };
    let names = |list: &[ConfigResource]| {
        let mut names: Vec<_> = list.iter().map(ToString::to_string).collect();
        names.sort();
        Arc::<[_]>::from(names)
    };
    let usual_dependencies = names(&first.dependencies);
    let described = in_parallel(objects.len(), |at| {
        let (key, deposed, object) = objects[at];
        let value = match schema {
            Some(schema) => stored_value(object, schema),
            None => Ok(value_without_schema(object)),
        };
        let value = value.map_err(|error| {
            Diagnostic::error("Unreadable object in the state")
                .detail(format!("{address}{key}: {error}."))
        })?;
        let identity = object
            .identity
            .as_ref()
            .and_then(|text| serde_json::from_str::<Json>(text.as_str()).ok());
        Ok(document::Resource {
            address: format!("{address}{key}"),
            index: values::key(key),
            schema_version: object.schema_version,
            values: values::known(&value),
            sensitive_values: values::sensitive_mask(&value),
            depends_on: if object.dependencies == first.dependencies {
                usual_dependencies.clone()
            } else {
                names(&object.dependencies)
            },
            tainted: object.is_tainted(),
            deposed_key: deposed.map(ToString::to_string),
            identity_schema_version: identity.as_ref().map(|_| object.identity_schema_version),
            identity: identity.unwrap_or_default(),
            ..shared.clone()
        })
    });
    described.into_iter().collect()
}

/// An object written under an older schema is shown as it stands, without asking for an upgrade.
fn stored_value(
    object: &Object,
    schema: &ResourceSchema,
) -> Result<Value, planwalk_lang::value::ValueError> {
    let decoded = object.decode(schema.block.implied_type());
    let value = match (decoded, &object.attributes) {
        (Ok(value), _) => value,
        (Err(_), Attributes::Json(text)) => json::decode_implied(text.as_str())?,
        // Flat keys match no path of the schema, so any value might be a secret.
        (Err(_), Attributes::Flat(flat)) => json::decode_implied(Json::of(flat).text())?
            .map_children(|value| value.clone().with_marks(Marks::SENSITIVE)),
    };
    Ok(schema
        .block
        .mark_sensitive(&value)
        .mark_each(&object.sensitive_paths, Marks::SENSITIVE))
}

/// It has only the marks that the state records.
fn value_without_schema(object: &Object) -> Value {
    let value = match &object.attributes {
        Attributes::Json(text) => json::decode_implied(text.as_str()),
        Attributes::Flat(flat) => json::decode_implied(Json::of(flat).text()),
    };
    match value {
        Ok(value) => value.mark_each(&object.sensitive_paths, Marks::SENSITIVE),
        Err(_) => Value::dynamic(),
    }
}

/// Resources gathered by module instance, then nested.
#[derive(Default)]
pub(super) struct ModuleTree(BTreeMap<ModuleInstance, document::Module>);

impl ModuleTree {
    pub(crate) fn resources(&mut self, module: &ModuleInstance) -> &mut Vec<document::Resource> {
        &mut self.0.entry(module.clone()).or_default().resources
    }

    /// Sorts as `planned_values` does, where `[10]` comes before `[2]`.
    pub(crate) fn sort_as_text(&mut self) {
        for module in self.0.values_mut() {
            module.resources.sort_by(|a, b| a.address.cmp(&b.address));
        }
    }

    pub(crate) fn finish(mut self) -> document::Module {
        // Modules sort after their callers, so each is complete when its turn comes.
        while let Some((address, mut module)) = self.0.pop_last() {
            module.child_modules.reverse();
            let Some(parent) = address.parent() else {
                return module;
            };
            module.address = address.to_string();
            self.0.entry(parent).or_default().child_modules.push(module);
        }
        document::Module::default()
    }
}
