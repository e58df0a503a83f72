//! The `configuration` part of a plan document: each expression as its constant value or as the
//! references that it makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwalk_ui::document::Json;
use serde_json::{Map, Value, json};

use planwalk_engine::provider::Providers;
use planwalk_lang::addr::{LocalProviderConfig, Mode, ModulePath, Provider, Reference};
use planwalk_lang::config::{Config, Module, ModuleNode, Repetition, Resource, Variable};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::eval::{self, Ref};
use planwalk_lang::schema::{Block, Nesting};
use planwalk_lang::syntax::{Body, Expr, StaticStep};
use planwalk_lang::value::Type;
use planwalk_lang::value::json::{to_json, type_to_json};
use planwalk_remote::install::VersionConstraints;

type Object = Map<String, Value>;

pub(crate) fn document(config: &Config, providers: &Providers) -> Result<Json, Diagnostic> {
    let writer = Writer {
        config,
        providers: Some(providers),
        tells_types: false,
    };
    writer.document()
}

/// The document of `show -config`, which also has the variables' types.
pub(crate) fn of_tree(config: &Config, providers: &Providers) -> Result<Json, Diagnostic> {
    let writer = Writer {
        config,
        providers: Some(providers),
        tells_types: true,
    };
    writer.document()
}

/// The document of `show -module`, which has neither expressions nor the modules that are called.
pub(crate) fn of_module(module: Module) -> Result<Json, Diagnostic> {
    let root = ModuleNode {
        path: ModulePath::root(),
        dir: ".".into(),
        module: Arc::new(module),
        call: None,
        origin: None,
        version: None,
        providers: BTreeMap::new(),
    };
    let config = Config {
        modules: [(ModulePath::root(), Arc::new(root))].into(),
        provider_configs: BTreeMap::new(),
        snapshot: Arc::default(),
    };
    let writer = Writer {
        config: &config,
        providers: None,
        tells_types: true,
    };
    writer.document()
}

/// Sets a field, unless its value is one that the format leaves out.
fn set_field(object: &mut Object, key: &str, value: impl Into<Value>) {
    match value.into() {
        Value::Null | Value::Bool(false) => {}
        Value::String(text) if text.is_empty() => {}
        Value::Array(items) if items.is_empty() => {}
        Value::Object(fields) if fields.is_empty() => {}
        value => _ = object.insert(key.to_owned(), value),
    }
}

fn provider_key(module: &ModulePath, local: &LocalProviderConfig) -> String {
    if module.is_root() {
        local.to_string()
    } else {
        format!("{module}:{local}")
    }
}

/// A provider has an entry under its type's name too, whatever the module calls it.
fn provider_named<'a>(node: &'a ModuleNode, name: &str) -> Option<&'a Provider> {
    let mut providers = node.provider_names.values();
    (node.provider_names.get(name)).or_else(|| providers.find(|it| &*it.type_name == name))
}

struct Writer<'a> {
    config: &'a Config,
    /// Without schemas, no expression is described.
    providers: Option<&'a Providers>,
    tells_types: bool,
}

impl Writer<'_> {
    fn document(&self) -> Result<Json, Diagnostic> {
        let mut document = Object::new();
        set_field(&mut document, "provider_config", self.provider_configs()?);
        document.insert(
            "root_module".into(),
            self.module(self.config.root())?.into(),
        );
        Ok(Json::of(&document))
    }

    /// The module whose entry stands for `local` in `node`, and the entry's name there. The format
    /// follows an inherited configuration upward only through modules that mention its provider.
    fn resolve<'a>(
        &'a self,
        mut node: &'a ModuleNode,
        local: &LocalProviderConfig,
    ) -> (&'a ModuleNode, LocalProviderConfig) {
        let mut local = local.clone();
        while !node.provider_blocks.contains_key(&local)
            && let Some(call) = &node.call
            && let Some(parent) = (node.path.parent()).and_then(|path| self.config.module(&path))
        {
            match call.providers.iter().find(|it| it.in_child == local) {
                Some(passed) => local = passed.in_parent.clone(),
                None if local.alias.is_none()
                    && provider_named(parent, &local.name) == provider_named(node, &local.name) => {
                }
                None => break,
            }
            node = parent;
        }
        (node, local)
    }

    fn provider_configs(&self) -> Result<Object, Diagnostic> {
        let mut configs = Object::new();
        for node in self.config.modules.values() {
            let mut locals: Vec<_> = node.provider_blocks.keys().cloned().collect();
            for required in node.required_providers.values() {
                locals.extend(required.aliases.iter().cloned());
            }
            for (name, provider) in &node.provider_names {
                for name in [name, &provider.type_name] {
                    locals.push(LocalProviderConfig {
                        name: name.clone(),
                        alias: None,
                    });
                }
            }
            for local in locals {
                let (owner, local) = self.resolve(node, &local);
                let key = provider_key(&owner.path, &local);
                if !configs.contains_key(&key) {
                    configs.insert(key, self.provider_config(owner, &local)?.into());
                }
            }
        }
        Ok(configs)
    }

    fn provider_config(
        &self,
        node: &ModuleNode,
        local: &LocalProviderConfig,
    ) -> Result<Object, Diagnostic> {
        let provider = provider_named(node, &local.name);
        let block = node.provider_blocks.get(local);
        let constraints = (node.provider_names.get(&local.name))
            .and_then(|provider| node.requirements().remove(provider));
        let mut object = Object::new();
        set_field(&mut object, "name", &*local.name);
        set_field(&mut object, "full_name", provider.map(ToString::to_string));
        set_field(&mut object, "alias", local.alias.as_deref());
        set_field(
            &mut object,
            "version_constraint",
            constraints.map(|all| VersionConstraints(all).to_string()),
        );
        set_field(&mut object, "module_address", node.path.to_string());
        if let (Some(block), Some(provider), Some(providers)) = (block, provider, self.providers) {
            let schema = providers.schema(provider)?;
            set_field(
                &mut object,
                "expressions",
                expressions(&block.body, Some(&schema.config.block)),
            );
        }
        Ok(object)
    }

    fn module(&self, node: &ModuleNode) -> Result<Object, Diagnostic> {
        let outputs = node.outputs.iter().map(|(name, output)| {
            let mut object = Object::new();
            if self.providers.is_some() {
                object.insert("expression".into(), expression(&output.value));
            }
            set_field(&mut object, "sensitive", output.sensitive);
            set_field(&mut object, "depends_on", depends_on(&output.depends_on));
            set_field(&mut object, "description", output.description.clone());
            set_field(&mut object, "deprecated", output.deprecated.clone());
            (name.to_string(), object.into())
        });
        let variables = node.variables.iter().map(|(name, variable)| {
            let mut object = Object::new();
            object.extend(
                variable
                    .default
                    .iter()
                    .map(|value| ("default".into(), to_json(value))),
            );
            set_field(&mut object, "description", variable.description.clone());
            set_field(&mut object, "sensitive", variable.sensitive);
            set_field(&mut object, "deprecated", variable.deprecated.clone());
            if self.tells_types {
                set_type(&mut object, variable);
            }
            (name.to_string(), object.into())
        });
        let mut resources: Vec<_> = node.resources.values().collect();
        resources.retain(|resource| resource.addr.mode != Mode::Ephemeral);
        resources.sort_by_cached_key(|resource| {
            (
                resource.addr.mode != Mode::Managed,
                resource.addr.to_string(),
            )
        });
        let resources = resources
            .into_iter()
            .map(|resource| self.resource(node, resource));

        let mut object = Object::new();
        set_field(&mut object, "outputs", outputs.collect::<Object>());
        set_field(
            &mut object,
            "resources",
            resources.collect::<Result<Vec<_>, _>>()?,
        );
        set_field(&mut object, "module_calls", self.calls(node)?);
        set_field(&mut object, "variables", variables.collect::<Object>());
        Ok(object)
    }

    fn calls(&self, node: &ModuleNode) -> Result<Object, Diagnostic> {
        let mut calls = Object::new();
        for (name, call) in &node.calls {
            let mut object = Object::new();
            set_field(&mut object, "source", call.source.as_literal_string());
            set_field(
                &mut object,
                "version_constraint",
                call.version.as_ref().and_then(Expr::as_literal_string),
            );
            set_field(&mut object, "depends_on", depends_on(&call.depends_on));
            if let Some(child) = self.config.module(&node.path.child(name.clone())) {
                if let Some(origin) = &child.origin {
                    set_field(&mut object, "source", &*origin.source_text);
                }
                set_field(
                    &mut object,
                    "expressions",
                    expressions(&call.arguments, None),
                );
                set_repetition(&mut object, &call.repetition);
                object.insert("module".into(), self.module(child)?.into());
            }
            calls.insert(name.to_string(), object.into());
        }
        Ok(calls)
    }

    fn resource(&self, node: &ModuleNode, resource: &Resource) -> Result<Object, Diagnostic> {
        let (owner, local) = self.resolve(node, &resource.provider);
        let provisioners = resource.provisioners.iter().map(|provisioner| {
            let mut object = Object::new();
            set_field(&mut object, "type", &*provisioner.kind);
            if self.providers.is_some() {
                set_field(
                    &mut object,
                    "expressions",
                    expressions(&provisioner.body, None),
                );
            }
            object
        });
        let mut object = Object::new();
        set_field(&mut object, "address", resource.addr.to_string());
        set_field(&mut object, "mode", resource.addr.mode.as_str());
        set_field(&mut object, "type", &*resource.addr.type_name);
        set_field(&mut object, "name", &*resource.addr.name);
        set_field(
            &mut object,
            "provider_config_key",
            provider_key(&owner.path, &local),
        );
        set_field(
            &mut object,
            "provisioners",
            provisioners.collect::<Vec<_>>(),
        );
        if let Some(providers) = self.providers {
            let provider = &node.provider_config(resource).provider;
            let schema = super::state::schema(providers, provider, &resource.addr)?;
            set_field(
                &mut object,
                "expressions",
                expressions(&resource.body, Some(&schema.block)),
            );
            set_field(&mut object, "schema_version", schema.version);
            set_repetition(&mut object, &resource.repetition);
        }
        set_field(&mut object, "depends_on", depends_on(&resource.depends_on));
        Ok(object)
    }
}

fn set_type(object: &mut Object, variable: &Variable) {
    if let Some(constraint) = &variable.constraint
        && constraint.ty != Type::Dynamic
    {
        set_field(object, "type", type_to_json(&constraint.ty));
    }
    set_field(object, "required", variable.default.is_none());
    set_field(object, "ephemeral", variable.ephemeral);
}

fn set_repetition(object: &mut Object, repetition: &Repetition) {
    match repetition {
        Repetition::Single => {}
        Repetition::Count(count) => set_field(object, "count_expression", expression(count)),
        Repetition::ForEach(each) => set_field(object, "for_each_expression", expression(each)),
    }
}

/// Describes a body's arguments and blocks. The format has no place for dynamic blocks.
fn expressions(body: &Body, schema: Option<&Block>) -> Object {
    let nested = |name: &str| schema.and_then(|schema| schema.blocks.get(name));
    let labels = |name: &str| match nested(name) {
        Some(nested) => Some(usize::from(nested.nesting == Nesting::Map)),
        None if name == "dynamic" && schema.is_some() => Some(1),
        None => None,
    };
    let body = body.with_blocks(labels, &mut Diagnostics::default());
    let attributes = body.attributes.iter();
    let mut object: Object = attributes
        .map(|a| (a.name.to_string(), expression(&a.value)))
        .collect();
    for block in body.blocks.iter() {
        let name = block.name.to_string();
        let Some(nested) = nested(&name) else {
            if schema.is_some_and(|schema| schema.attributes.contains_key(&*name)) {
                object
                    .entry(name)
                    .or_insert_with(|| blocks_as_attribute(&body, &block.name));
            }
            continue;
        };
        let inner = Value::from(expressions(&block.body, Some(&nested.block)));
        match (nested.nesting, block.labels.first()) {
            (Nesting::Map, Some(label)) => {
                object.entry(name).or_insert(json!({}))[&*label.text] = inner
            }
            (Nesting::List | Nesting::Set, _) => {
                if let Value::Array(list) = object.entry(name).or_insert(json!([])) {
                    list.push(inner);
                }
            }
            _ => _ = object.insert(name, inner),
        }
    }
    object
}

/// An attribute that is a list of objects may be written as blocks, which count as one expression.
fn blocks_as_attribute(body: &Body, name: &str) -> Value {
    let references: Vec<_> = body
        .blocks_named(name)
        .flat_map(|b| eval::body_references(&b.body))
        .collect();
    let constant = |block: &planwalk_lang::syntax::Block| {
        if !block.body.blocks.is_empty() {
            return None;
        }
        let attributes = block.body.attributes.iter();
        let values = attributes
            .map(|a| Some((a.name.to_string(), to_json(&eval::constant(&a.value).ok()?))));
        values.collect::<Option<Object>>()
    };
    let constants = || {
        body.blocks_named(name)
            .map(constant)
            .collect::<Option<Vec<_>>>()
    };
    describe(&references, || constants().map(Value::from))
}

fn expression(expr: &Expr) -> Value {
    let constant = || eval::constant(expr).ok().map(|value| to_json(&value));
    let mut described = describe(&eval::references(expr), constant);
    // A template in a JSON file is given as its text too.
    if described.get("references").is_some()
        && expr.span.file_name().ends_with(".json")
        && let Some(text) = constant()
    {
        described["constant_value"] = text;
    }
    described
}

fn describe(references: &[Ref], constant: impl FnOnce() -> Option<Value>) -> Value {
    if references.is_empty() {
        return constant().map_or_else(|| json!({}), |value| json!({ "constant_value": value }));
    }
    json!({ "references": references.iter().flat_map(spellings).collect::<Vec<_>>() })
}

fn depends_on(references: &[Ref]) -> Vec<String> {
    references
        .iter()
        .filter_map(|reference| spellings(reference).into_iter().next())
        .collect()
}

/// A reference in full, then each shorter form down to the object that it names.
fn spellings(reference: &Ref) -> Vec<String> {
    let mut forms = vec![reference.subject.to_string()];
    for step in &reference.rest {
        let last = &forms[forms.len() - 1];
        forms.push(match step {
            StaticStep::Attribute(name, _) => format!("{last}.{name}"),
            StaticStep::Index(key, _) => format!("{last}[{key}]"),
        });
    }
    let names_instance_output = matches!(
        (&reference.subject, &reference.rest[..]),
        (
            Reference::ModuleCall(_),
            [StaticStep::Index(..), StaticStep::Attribute(..), ..]
        )
    );
    if names_instance_output {
        forms.remove(0);
    }
    forms.reverse();
    forms
}
