//! Causes for another tool's plan, from the references in its `configuration`. That part leaves
//! out locals, dynamic blocks and source lines, so these chains are partial.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::Value;

use crate::address;
use crate::document::{Declaration, Hop, HopKind, Plan, ResourceChange, Trace};
use crate::effect::Effect;
use crate::review::Review;
use crate::review::data::{Data, SENSITIVE};

/// Deeper chains of variables and outputs are cut off, which also ends any loop.
const MAX_DEPTH: usize = 32;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::review) struct Configuration {
    provider_config: BTreeMap<String, Block>,
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Block>,
    module_calls: BTreeMap<String, Block>,
    outputs: BTreeMap<String, Value>,
    variables: BTreeMap<String, Value>,
}

/// A resource, module call or provider.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    address: String,
    provider_config_key: String,
    expressions: BTreeMap<String, Value>,
    count_expression: Value,
    for_each_expression: Value,
    depends_on: Vec<String>,
    module: Option<Module>,
}

impl Configuration {
    pub(crate) fn of(plan: &Plan) -> Self {
        plan.configuration.parse().unwrap_or_default()
    }

    pub(crate) fn declarations(&self, plan: &Plan) -> BTreeMap<String, Declaration> {
        let mut tracer = Tracer::new(self, plan);
        let mut declarations = BTreeMap::new();
        let mut pending = vec![(Vec::new(), &self.root_module)];
        while let Some((path, module)) = pending.pop() {
            for block in &module.resources {
                let mut read: Vec<_> = block.depends_on.iter().map(String::as_str).collect();
                let meta = [&block.count_expression, &block.for_each_expression];
                for expression in block.expressions.values().chain(meta) {
                    references(expression, &mut read);
                }
                let hops = tracer.read_all(&path, read, 0);
                let declaration = Declaration {
                    location: None,
                    dependencies: tracer.resources_behind(hops),
                    arguments: Some(block.expressions.keys().cloned().collect()),
                };
                declarations.insert(qualify(&path, &block.address), declaration);
            }
            for (name, call) in &module.module_calls {
                let path = [&path[..], std::slice::from_ref(name)].concat();
                pending.extend(call.module.as_ref().map(|module| (path, module)));
            }
        }
        // The state knows the dependencies that pass through locals, and those of removed blocks.
        let values = plan
            .prior_state
            .as_ref()
            .and_then(|state| state.values.as_ref());
        let mut seen = FxHashSet::default();
        for stored in values
            .iter()
            .flat_map(|values| values.root_module.all_resources())
        {
            let address = address::declaration(&stored.address);
            if seen.insert(address.clone()) {
                let dependencies = &mut declarations.entry(address).or_default().dependencies;
                dependencies.extend(stored.depends_on.iter().cloned());
                dependencies.sort();
                dependencies.dedup();
            }
        }
        // The document has no expression for a dynamic block. A list of blocks that becomes unknown
        // must come from one, so it counts as an argument.
        for change in plan
            .resource_changes
            .iter()
            .filter(|c| c.change.action == crate::document::Action::Update)
        {
            let declared = declarations.get_mut(&address::declaration(&change.address));
            if let Some(arguments) = declared.and_then(|declared| declared.arguments.as_mut()) {
                let [before, after] = Data::sides(&change.change);
                for (name, old) in before.fields() {
                    let holds_blocks = old.items().iter().any(|item| !item.fields().is_empty());
                    if holds_blocks && after.field(name).is_unknown() && !arguments.contains(name) {
                        arguments.push(name.clone());
                    }
                }
            }
        }
        declarations
    }

    /// For each new resource, the arguments that read only variables. Such an argument cannot be
    /// unknown, so if its attribute is, the argument was null and the provider decides.
    pub(crate) fn unset(&self, plan: &Plan) -> BTreeMap<String, Vec<String>> {
        let mut tracer = Tracer::new(self, plan);
        let mut unset = BTreeMap::new();
        let is_new = |change: &&ResourceChange| {
            matches!(Effect::of(change), Effect::Create | Effect::Replace)
        };
        for change in plan.resource_changes.iter().filter(is_new) {
            let resource = address::split_key(&change.address).0;
            let (path, local) = address::split_modules(resource);
            if unset.contains_key(resource) {
                continue;
            }
            let Some(block) = self.block(&path, local) else {
                continue;
            };
            let arguments = block.expressions.iter().filter(|(_, expression)| {
                let hop = tracer.define(HopKind::Argument, "", &path, [*expression], 0);
                expression.get("references").is_some() && tracer.reads_only_variables(hop)
            });
            unset.insert(
                resource.to_owned(),
                arguments.map(|(name, _)| name.clone()).collect(),
            );
        }
        unset
    }

    pub(crate) fn trace(&self, review: &Review) -> (Vec<Hop>, Vec<Trace>) {
        let mut tracer = Tracer::new(self, &review.plan);
        let mut traces = Vec::new();
        let mut done = FxHashSet::default();
        for id in review.planned() {
            let entry = &review.entries[id];
            let resource = address::split_key(review.address(id)).0;
            let (path, local) = address::split_modules(resource);
            let Some(block) = self.block(&path, local) else {
                continue;
            };
            let has_siblings = || {
                let siblings = &review.declarations.get(entry.declaration).entries;
                review.entries[siblings[0]].effect != Effect::Create
            };
            let mut wanted: Vec<_> = entry
                .notable()
                .map(|attribute| attribute.name.as_str())
                .collect();
            if entry.effect == Effect::Destroy || (entry.effect == Effect::Create && has_siblings())
            {
                wanted.extend(["count", "for_each"]);
            }
            for name in wanted
                .into_iter()
                .filter(|name| done.insert((resource, *name)))
            {
                let expression = match name {
                    "count" => Some(&block.count_expression),
                    "for_each" => Some(&block.for_each_expression),
                    _ => block.expressions.get(name),
                };
                let hop = match expression {
                    Some(Value::Null) => continue,
                    Some(expression) => {
                        tracer.define(HopKind::Argument, name, &path, [expression], 0)
                    }
                    None => {
                        let Some(provider) = self.provider_config.get(&block.provider_config_key)
                        else {
                            continue;
                        };
                        let subject = format!("provider {}", block.provider_config_key);
                        tracer.define(
                            HopKind::Provider,
                            &subject,
                            &[],
                            provider.expressions.values(),
                            0,
                        )
                    }
                };
                traces.push(Trace {
                    address: resource.to_owned(),
                    attribute: name.to_owned(),
                    hop,
                });
            }
        }
        (tracer.hops, traces)
    }

    fn call(&self, parent: &[String], name: &str) -> Option<&Block> {
        self.module(parent)?
            .module_calls
            .get(address::split_key(name).0)
    }

    fn module(&self, path: &[String]) -> Option<&Module> {
        match path.split_last() {
            None => Some(&self.root_module),
            Some((name, parent)) => self.call(parent, name)?.module.as_ref(),
        }
    }

    fn block(&self, path: &[String], address: &str) -> Option<&Block> {
        let resources = &self.module(path)?.resources;
        let sorted = resources.binary_search_by(|block| block.address.as_str().cmp(address));
        sorted
            .ok()
            .map(|at| &resources[at])
            .or_else(|| resources.iter().find(|b| b.address == address))
    }
}

fn qualify(path: &[String], local: &str) -> String {
    path.iter()
        .flat_map(|name| ["module.", name, "."])
        .chain([local])
        .collect()
}

/// Every reference in an expression, or in the blocks nested in it.
fn references<'a>(expression: &'a Value, found: &mut Vec<&'a str>) {
    match expression {
        Value::Array(blocks) => {
            for block in blocks {
                references(block, found);
            }
        }
        Value::Object(fields) if fields.contains_key("constant_value") => {}
        Value::Object(fields) => match fields.get("references").and_then(Value::as_array) {
            Some(list) => {
                // Each reference is followed by its own prefixes.
                let mut last = "";
                for reference in list.iter().filter_map(Value::as_str) {
                    let rest = last.strip_prefix(reference);
                    if !rest.is_some_and(|rest| rest.starts_with(['.', '['])) {
                        found.push(reference);
                    }
                    last = reference;
                }
            }
            None => {
                for nested in fields.values() {
                    references(nested, found);
                }
            }
        },
        _ => {}
    }
}

struct Tracer<'a> {
    configuration: &'a Configuration,
    plan: &'a Plan,
    deferred: FxHashSet<&'a str>,
    hops: Vec<Hop>,
    known: FxHashMap<String, Option<usize>>,
}

impl<'a> Tracer<'a> {
    fn new(configuration: &'a Configuration, plan: &'a Plan) -> Self {
        let reads = plan
            .resource_changes
            .iter()
            .filter(|change| Effect::of(change) == Effect::Read);
        let deferred = reads
            .map(|change| address::split_key(&change.address).0)
            .collect();
        Self {
            configuration,
            plan,
            deferred,
            hops: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    fn add(&mut self, hop: Hop) -> usize {
        self.hops.push(hop);
        self.hops.len() - 1
    }

    /// Adds a hop for some expressions. It leaves out their constants, which may be secret.
    fn define(
        &mut self,
        kind: HopKind,
        subject: &str,
        path: &[String],
        expressions: impl IntoIterator<Item = &'a Value>,
        depth: usize,
    ) -> usize {
        let mut read = Vec::new();
        for expression in expressions {
            references(expression, &mut read);
        }
        let from = self.read_all(path, read, depth + 1);
        self.add(Hop {
            kind,
            subject: subject.to_owned(),
            from,
            ..Hop::default()
        })
    }

    fn read_all(&mut self, path: &[String], references: Vec<&str>, depth: usize) -> Vec<usize> {
        let mut hops = Vec::new();
        if depth >= MAX_DEPTH {
            return hops;
        }
        for reference in references {
            let key = qualify(path, reference);
            let hop = self.known.get(&key).copied().unwrap_or_else(|| {
                self.known.insert(key.clone(), None);
                self.read(path, reference, depth)
            });
            self.known.insert(key, hop);
            hops.extend(hop.filter(|hop| !hops.contains(hop)));
        }
        hops
    }

    fn read(&mut self, path: &[String], reference: &str, depth: usize) -> Option<usize> {
        let configuration = self.configuration;
        let steps = address::steps(reference);
        let (name, key) = *steps.get(1)?;
        let subject = format!("{}.{name}", steps[0].0);
        match (steps[0].0, path.split_last()) {
            ("count" | "each" | "path" | "self" | "terraform" | "ephemeral", _) => None,
            ("local", _) => Some(self.add(Hop {
                kind: HopKind::Local,
                subject,
                ..Hop::default()
            })),
            ("var", None) => Some(self.input(name, subject)),
            ("var", Some((call, parent))) => {
                let argument = configuration.call(parent, call)?.expressions.get(name)?;
                let hop = self.define(HopKind::Variable, &subject, parent, [argument], depth);
                // A call without references, such as `timestamp()`, is written as `{}`.
                let is_described = argument
                    .as_object()
                    .is_some_and(|fields| !fields.is_empty());
                self.hops[hop].known = is_described
                    && self.reads_only_variables(hop)
                    && !argument.to_string().contains("\"each.");
                Some(hop)
            }
            ("module", _) => {
                let inner = [path, &[format!("{name}{key}")]].concat();
                let outputs = configuration.module(&inner)?.outputs.iter();
                let wanted = steps.get(2).map(|(output, _)| *output);
                let outputs =
                    outputs.filter(|(name, _)| wanted.is_none_or(|wanted| wanted == *name));
                let expressions = outputs.map(|(_, output)| &output["expression"]);
                Some(self.define(HopKind::Output, reference, &inner, expressions, depth))
            }
            (first, _) => {
                let length = if first == "data" { 3 } else { 2 };
                let names: Vec<_> = steps.get(..length)?.iter().map(|(name, _)| *name).collect();
                let local = names.join(".");
                let resource = qualify(path, &local);
                if first == "data" && !self.deferred.contains(resource.as_str()) {
                    let arguments = configuration.block(path, &local)?.expressions.values();
                    return Some(self.define(HopKind::Data, &local, path, arguments, depth));
                }
                Some(self.add(Hop {
                    kind: HopKind::Resource,
                    subject: format!("{resource}{}", steps[length - 1].1),
                    attribute: steps.get(length).map(|(name, _)| (*name).to_owned()),
                    ..Hop::default()
                }))
            }
        }
    }

    fn input(&mut self, name: &str, subject: String) -> usize {
        let declared = self.configuration.root_module.variables.get(name);
        let given = self
            .plan
            .variables
            .get(name)
            .map(|given| Data::from_json(given.value.text()));
        let is_secret = declared.is_none_or(|declared| declared["sensitive"] == true);
        let value = given.map(|given| {
            if is_secret {
                SENSITIVE.to_owned()
            } else {
                given.inline()
            }
        });
        self.add(Hop {
            kind: HopKind::Input,
            subject,
            value,
            known: true,
            ..Hop::default()
        })
    }

    fn reads_only_variables(&self, hop: usize) -> bool {
        self.hops[hop]
            .from
            .iter()
            .all(|from| self.hops[*from].known)
    }

    fn resources_behind(&self, mut pending: Vec<usize>) -> Vec<String> {
        let mut seen = FxHashSet::default();
        let mut found = BTreeSet::new();
        while let Some(at) = pending.pop() {
            let hop = &self.hops[at];
            if hop.kind == HopKind::Resource {
                found.insert(address::declaration(&hop.subject));
            }
            pending.extend(hop.from.iter().filter(|from| seen.insert(**from)));
        }
        found.into_iter().collect()
    }
}
