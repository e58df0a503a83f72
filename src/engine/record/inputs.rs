//! Digesting what a plan was made from. Only what feeds an object is recorded, which keeps the
//! record small beside the state however large the modules are.

use std::collections::{BTreeMap, BTreeSet};

use super::{Declaration, Keys, Part, Reach, digest_value, record_value};
use crate::plan::Plan;
use crate::{Context, Inspector};
use planwalk_lang::addr::{self, LocalResource, Mode, ModuleInstance, ModulePath, Name, Reference};
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_lang::config::{IgnoreChanges, InputOrigin, InputValue, Module, ModuleNode};
use planwalk_lang::state::Json;
use planwalk_lang::state::record::{Baseline, Digest, Digests, Key, RecordedVariable, Salt, Shape};
use planwalk_lang::syntax::{Expr, ExprKind};
use planwalk_lang::value::json;

/// One declaration gets this many entries, and two more for each object of the plan.
const BASE_BUDGET: usize = 48;

/// The most entries for one attribute of a data source.
const DATA_BUDGET: usize = 16;

/// A longer value is kept only as digests.
const MAX_KEPT_BYTES: usize = 4096;

pub(super) fn baseline(
    plan: &Plan,
    context: &Context,
    inspector: &Inspector,
    salt: Salt,
) -> Baseline {
    let config = &*context.config;
    let mut modules: BTreeMap<ModulePath, Vec<ModuleInstance>> = BTreeMap::new();
    for module in [&ModuleInstance::root()].into_iter().chain(&plan.modules) {
        modules
            .entry(module.path())
            .or_default()
            .push(module.clone());
    }
    let mut writer = Writer {
        context,
        inspector,
        keys: Keys::new(salt, config),
        secrets: Reach::of_secrets(context),
        modules,
        baseline: Baseline::default(),
    };
    let objects = Reach::of_objects(plan, config);
    let repetitions = Reach::of_repetitions(plan, config);
    for (module, declaration) in objects.declarations.union(&repetitions.declarations) {
        let Some(node) = config.module(module) else {
            continue;
        };
        // What only keeps a block empty gets one entry, since it has no object to pay for more.
        let mut budget = 1;
        if objects.contains(module, declaration) || module.is_root() {
            budget = BASE_BUDGET + 2 * plan.changes.len();
            // Results that differ on every run would make every apply write the state.
            if !objects.reads_clock {
                writer.results(node, declaration);
            }
        }
        writer.declaration(node, declaration, budget);
    }
    for ((module, local), attributes) in objects.data.iter().chain(&repetitions.data) {
        writer.data(module, local, attributes);
    }
    writer.surroundings(plan, objects.reads_directory || repetitions.reads_directory);
    writer.baseline
}

struct Writer<'a> {
    context: &'a Context,
    inspector: &'a Inspector,
    keys: Keys,
    secrets: Reach<'a>,
    modules: BTreeMap<ModulePath, Vec<ModuleInstance>>,
    baseline: Baseline,
}

impl Writer<'_> {
    fn declaration(&mut self, node: &ModuleNode, declaration: &Declaration, budget: usize) {
        let module = &node.path;
        match declaration {
            Declaration::Variable(name) if module.is_root() => self.input(name, budget),
            Declaration::Variable(name) if !may_use_default(node, name) => {}
            _ => {
                let digests = &mut self.baseline.inputs;
                digest_declaration(digests, &self.keys, module, node, declaration, budget);
            }
        }
    }

    fn input(&mut self, name: &Name, budget: usize) {
        let root = ModuleInstance::root();
        let reference = Reference::Variable(name.clone());
        let Some(value) = self.inspector.value(&root, &reference) else {
            return;
        };
        if !value.is_wholly_known() || value.marks_deep().is_ephemeral() {
            return;
        }
        let key = self.keys.input(name);
        record_value(&mut self.baseline.inputs, key, &value, budget, 0);
        let declaration = Declaration::Variable(name.clone());
        let mut kept = None;
        if !value.has_marks_deep() && !self.secrets.contains(&root.path(), &declaration) {
            kept = json::encode_plain(&value).ok();
        }
        let variable = RecordedVariable {
            source: source_of(self.context, name, self.inspector.input(name)),
            value: kept
                .filter(|text| text.len() <= MAX_KEPT_BYTES)
                .map(Json::new),
        };
        if variable != RecordedVariable::default() {
            self.baseline.variables.insert(name.to_string(), variable);
        }
    }

    /// Records what a computed value came to. If it comes to the same next time, no difference in
    /// what it reads has had an effect through it.
    fn results(&mut self, node: &ModuleNode, declaration: &Declaration) {
        let (reference, is_computed) = match declaration {
            Declaration::Local(name) => {
                let local = node.locals.get(name);
                let is_computed = local.is_some_and(|local| computes(&local.value));
                (Reference::Local(name.clone()), is_computed)
            }
            Declaration::Output(name) => {
                let output = node.outputs.get(name);
                let is_computed = output.is_some_and(|output| computes(&output.value));
                (Reference::Output(name.clone()), is_computed)
            }
            Declaration::Variable(name) => {
                let passed = node
                    .call
                    .as_ref()
                    .and_then(|call| call.arguments.attribute(name));
                let constraint = node
                    .variables
                    .get(name)
                    .and_then(|it| it.constraint.as_ref());
                let has_optional = constraint.is_some_and(|it| it.has_optional());
                let is_computed = passed.is_some_and(|it| has_optional || computes(&it.value));
                (Reference::Variable(name.clone()), is_computed)
            }
            _ => return,
        };
        for module in self.modules.get(&node.path).into_iter().flatten() {
            let key = self.keys.result(module, &reference.to_string());
            if is_computed
                && let Some(value) = self.inspector.value(module, &reference)
                && let Some(digest) = digest_value(key, &value)
            {
                self.baseline.inputs.insert(key, Shape::Whole, digest);
            }
        }
    }

    fn data(&mut self, path: &ModulePath, local: &LocalResource, read: &BTreeSet<Option<Name>>) {
        // Each output of another state gets an entry, so that it can be named.
        let min_depth = usize::from(&*local.type_name == "terraform_remote_state");
        for module in self.modules.get(path).into_iter().flatten() {
            let resource = local.in_instance(module);
            for (key, object) in self.inspector.instances(&resource) {
                let instance = resource.instance(key);
                let is_read = |name: &Name| {
                    let mut picked = read.iter();
                    // With `for_each`, what looks like an attribute's name may be a key.
                    picked.any(|it| {
                        it.as_ref()
                            .is_none_or(|it| it == name || object.get(it).is_none())
                    })
                };
                for (name, value) in object.entries().into_iter().flatten() {
                    if is_read(name) {
                        let value = value.clone().with_marks(object.marks());
                        let key = self.keys.data(&instance, name);
                        record_value(
                            &mut self.baseline.inputs,
                            key,
                            &value,
                            DATA_BUDGET,
                            min_depth,
                        );
                    }
                }
            }
        }
    }

    /// Files, versions and the directory.
    fn surroundings(&mut self, plan: &Plan, reads_directory: bool) {
        let Self {
            context, baseline, ..
        } = self;
        for file in context.environment.reads().answers() {
            let key = self.keys.file(&context.environment, &file);
            (baseline.inputs).insert(key, Shape::Whole, key.digest(&file.fingerprint));
        }
        if reads_directory {
            let key = self.keys.directory();
            (baseline.inputs).insert(key, Shape::Whole, digest_directory(key, context));
        }
        let providers = plan.changes.iter().map(|change| &change.provider.provider);
        for provider in providers.collect::<BTreeSet<_>>() {
            if let Some(version) = provider_version(context, provider) {
                baseline.providers.insert(provider.short(), version);
            }
        }
        for path in self.modules.keys() {
            let node = context.config.module(path);
            if let Some(version) = node.and_then(|node| module_version(node)) {
                baseline.modules.insert(path.to_string(), version);
            }
        }
    }
}

fn may_use_default(node: &ModuleNode, name: &str) -> bool {
    let is_passed = node
        .call
        .iter()
        .any(|call| call.arguments.attribute(name).is_some());
    !is_passed || node.variables.get(name).is_some_and(|it| !it.nullable)
}

/// Digests every declaration of a module, as far as its text goes.
pub(crate) fn digest_module(
    digests: &mut Digests,
    keys: &Keys,
    path: &ModulePath,
    module: &Module,
) {
    let mut all = Vec::new();
    all.extend(module.variables.keys().cloned().map(Declaration::Variable));
    all.extend(module.locals.keys().cloned().map(Declaration::Local));
    all.extend(module.outputs.keys().cloned().map(Declaration::Output));
    all.extend(
        module
            .provider_blocks
            .keys()
            .cloned()
            .map(Declaration::Provider),
    );
    for local in module.resources.keys() {
        all.push(Declaration::Resource(local.clone()));
        all.push(Declaration::ResourceRepetition(local.clone()));
    }
    for (name, call) in &module.calls {
        all.push(Declaration::CallRepetition(name.clone()));
        for argument in call.arguments.attributes.iter() {
            all.push(Declaration::CallArgument(
                name.clone(),
                argument.name.clone(),
            ));
        }
    }
    for declaration in &all {
        digest_declaration(digests, keys, path, module, declaration, usize::MAX);
    }
}

fn digest_declaration(
    digests: &mut Digests,
    keys: &Keys,
    path: &ModulePath,
    module: &Module,
    declaration: &Declaration,
    budget: usize,
) {
    let key = keys.of(path, declaration);
    let mut min_depth = 0;
    match declaration {
        Declaration::Variable(name) => {
            let variable = module.variables.get(name).filter(|it| !it.ephemeral);
            if let Some(default) = variable.and_then(|it| it.default.as_ref()) {
                record_value(digests, key, default, budget, 0);
            }
        }
        Declaration::Resource(local) => {
            min_depth = 1;
            let key = keys.ignore_changes(path, local);
            if let Some(digest) = digest_ignore_changes(key, module, local) {
                digests.insert(key, Shape::Whole, digest);
            }
        }
        Declaration::Provider(_) => min_depth = 1,
        Declaration::CallRepetition(call) => {
            let key = keys.call_source(path, call);
            if let Some(digest) = digest_source(key, module, call) {
                digests.insert(key, Shape::Whole, digest);
            }
        }
        _ => {}
    }
    if let Some(part) = Part::of(module, declaration, key) {
        part.record(digests, budget, min_depth);
    }
}

/// `None` if the block ignores nothing.
pub(crate) fn digest_ignore_changes(
    key: Key,
    module: &Module,
    local: &LocalResource,
) -> Option<Digest> {
    let text: String = match &module.resources.get(local)?.lifecycle.ignore_changes {
        _ if local.mode != Mode::Managed => return None,
        IgnoreChanges::Nothing => return None,
        IgnoreChanges::All => "*".to_owned(),
        IgnoreChanges::Paths(paths) => paths.iter().map(|(path, _)| format!("{path},")).collect(),
    };
    Some(key.digest(text.as_bytes()))
}

pub(crate) fn digest_source(key: Key, caller: &Module, call: &str) -> Option<Digest> {
    let source = caller.calls.get(call)?.source.as_literal_string()?;
    Some(key.digest(source.as_bytes()))
}

pub(crate) fn digest_directory(key: Key, context: &Context) -> Digest {
    key.digest(context.environment.dir().as_os_str().as_encoded_bytes())
}

/// Whether different inputs may give an expression the same value.
fn computes(expr: &Expr) -> bool {
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        if let ExprKind::Call(_) | ExprKind::For(_) | ExprKind::Binary(..) = expr.kind() {
            return true;
        }
        pending.extend(expr.children());
    }
    false
}

/// Where a variable's value comes from, as [`RecordedVariable::source`] has it.
pub(crate) fn source_of(context: &Context, name: &str, input: Option<&InputValue>) -> String {
    let Some(input) = input else {
        return String::new();
    };
    match (input.origin, input.span) {
        (InputOrigin::Environment, _) => format!("TF_VAR_{name}"),
        (InputOrigin::Prompt, _) => "prompt".to_owned(),
        (InputOrigin::AutomaticFile | InputOrigin::NamedFile, Some(span)) => {
            let file = context.environment.relative(&*span.file_name());
            format!("{file}:{}", span.line())
        }
        _ => "-var".to_owned(),
    }
}

pub(crate) fn provider_version(context: &Context, provider: &addr::Provider) -> Option<String> {
    context.providers.packages().get(provider)?.version.clone()
}

/// A registry module's version, or the revision that a source names. The rest of a source can hold
/// a password.
pub(crate) fn module_version(node: &ModuleNode) -> Option<String> {
    match &node.origin.as_ref()?.source {
        ModuleSource::Remote(package) => {
            let mut arguments = package.query.split('&');
            arguments.find_map(|it| Some(it.strip_prefix("ref=")?.to_owned()))
        }
        _ => node.version.clone(),
    }
}
