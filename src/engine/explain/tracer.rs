//! Following references through locals, variables and outputs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::hop_index::HopIndex;
use super::sources::{called, is_indexed_by_own_key, literal_key, outputs_read};
use crate::Inspector;
use crate::plan::{Action, Causes, Hop, HopKind, Plan, Trace};
use crate::record::{Declaration, Reach, block_type, inherited_arguments};
use planwalk_lang::addr::{
    InstanceKey, Mode, ModuleInstance, ModulePath, Name, ProviderConfig, Reference, Resource,
    ResourceInstance,
};
use planwalk_lang::config::{Config, ModuleNode, Repetition};
use planwalk_lang::diag::Span;
use planwalk_lang::eval::{self, Ref};
use planwalk_lang::syntax::{Body, Expr, ExprKind};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Marks, Value};

/// A reference to every instance of a module call is followed into this many of them.
const MAX_MODULE_INSTANCES: usize = 64;

pub(super) struct Tracer<'a> {
    config: &'a Config,
    inspector: &'a Inspector,
    unquoted: &'a Reach<'a>,
    deferred: FxHashSet<&'a Resource>,
    /// The modules that the state has any resource in.
    stored_modules: FxHashSet<ModulePath>,
    stored_instances: FxHashSet<&'a ModuleInstance>,
    known: FxHashMap<(ModuleInstance, String), Option<usize>>,
    causes: Causes,
}

/// Where an expression is written.
#[derive(Clone, Copy)]
struct Place<'a> {
    module: &'a ModuleInstance,
    /// What `each` runs over.
    repetition: &'a Repetition,
    /// What `count.index` or `each.key` is, where the expression is traced for one instance.
    key: Option<&'a InstanceKey>,
}

impl<'a> Place<'a> {
    fn of(module: &'a ModuleInstance) -> Self {
        Self {
            module,
            repetition: &Repetition::Single,
            key: None,
        }
    }
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        config: &'a Config,
        inspector: &'a Inspector,
        unquoted: &'a Reach<'a>,
    ) -> Self {
        let reads = plan
            .changes
            .iter()
            .filter(|change| change.action == Action::Read);
        let stored_instances: FxHashSet<_> = plan
            .prior_state
            .resources
            .keys()
            .map(|resource| &resource.module)
            .collect();
        Self {
            config,
            inspector,
            unquoted,
            deferred: reads
                .map(|change| &change.address.instance.resource)
                .collect(),
            stored_modules: stored_instances
                .iter()
                .map(|module| module.path())
                .collect(),
            stored_instances,
            known: FxHashMap::default(),
            causes: Causes::default(),
        }
    }

    pub(crate) fn finish(self) -> (Causes, HopIndex) {
        let index = HopIndex::new(self.known, self.causes.hops.len());
        (self.causes, index)
    }

    /// With a provider, an attribute that the block does not set is traced too.
    pub(crate) fn attribute(
        &mut self,
        resource: &Resource,
        name: &str,
        provider: Option<&ProviderConfig>,
    ) {
        let Some(block) = self.config.resource(&resource.config()) else {
            return;
        };
        let place = Place {
            module: &resource.module,
            repetition: &block.repetition,
            key: None,
        };
        let hop = match (
            self.argument(Hop::new(HopKind::Argument, name), &block.body, name, place),
            provider,
        ) {
            (Some(hop), _) => self.add(hop),
            (None, Some(provider)) => self.inherited(provider, name).unwrap_or_else(|| {
                let hop = Hop::new(HopKind::Argument, name).at(block.span);
                self.add(Hop {
                    expression: Some("(not set)".to_owned()),
                    ..hop
                })
            }),
            (None, None) => return,
        };
        self.start(resource, name, hop);
    }

    /// Whether an argument is null for all of `instances`, so that the provider decides it.
    pub(crate) fn note_if_unset<'i>(
        &mut self,
        resource: &Resource,
        name: &str,
        instances: impl Iterator<Item = &'i ResourceInstance>,
    ) -> bool {
        let block = self.config.resource(&resource.config());
        let Some(argument) = block.and_then(|block| block.body.attribute(name)) else {
            return false;
        };
        let is_null = |instance| {
            let scope = self.inspector.instance_scope(instance);
            scope.is_some_and(|scope| {
                eval::evaluate(&argument.value, &*scope, &mut Default::default())
                    .is_ok_and(|value| value.is_null())
            })
        };
        let mut instances = instances.peekable();
        let is_unset = instances.peek().is_some() && instances.all(is_null);
        if is_unset {
            self.causes
                .unset
                .entry(resource.to_string())
                .or_default()
                .push(name.to_owned());
        }
        is_unset
    }

    pub(crate) fn repetition(&mut self, resource: &Resource) {
        if let Some(block) = self.config.resource(&resource.config()) {
            self.repeated(resource, &block.repetition, &resource.module);
        }
    }

    /// For a resource that comes or goes with an instance of the module call around it.
    pub(crate) fn module_repetition(&mut self, resource: &Resource) {
        let is_whole_call_new = !self.stored_modules.contains(&resource.module.path());
        let was_here = self.stored_instances.contains(&resource.module);
        if is_whole_call_new || (was_here && self.inspector.scope(&resource.module).is_some()) {
            return;
        }
        let mut module = resource.module.clone();
        while let Some(parent) = module.parent() {
            let call = self.node(&module).and_then(|node| node.call.as_ref());
            if let Some(call) = call.filter(|call| call.repetition.expr().is_some())
                && self.inspector.scope(&parent).is_some()
            {
                return self.repeated(resource, &call.repetition, &parent);
            }
            module = parent;
        }
    }

    pub(crate) fn triggers(&mut self, resource: &Resource) {
        let Some(block) = self.config.resource(&resource.config()) else {
            return;
        };
        let triggers = &block.lifecycle.replace_triggered_by;
        let references: Vec<_> = triggers.iter().flat_map(eval::references).collect();
        let hop = Hop::new(HopKind::Argument, "replace_triggered_by")
            .quoting(triggers.iter().map(|t| t.span));
        let from = self.read_all(&references, Place::of(&resource.module));
        let hop = self.add(Hop {
            from,
            ..hop.at(triggers.first().map_or(block.span, |first| first.span))
        });
        self.start(resource, "replace_triggered_by", hop);
    }

    pub(crate) fn dependencies(&mut self, resource: &Resource) {
        let Some(block) = self.config.resource(&resource.config()) else {
            return;
        };
        let references = [&block.depends_on[..], &eval::body_references(&block.body)].concat();
        let mut from = self.read_all(&references, Place::of(&resource.module));
        let mut module = resource.module.clone();
        while let (Some(parent), Some(call)) = (
            module.parent(),
            self.node(&module).and_then(|node| node.call.as_ref()),
        ) {
            from.extend(self.read_all(&call.depends_on, Place::of(&parent)));
            module = parent;
        }
        let hop = self.add(Hop {
            from,
            ..Hop::new(HopKind::Argument, "its dependencies").at(block.span)
        });
        self.start(resource, "depends_on", hop);
    }

    fn repeated(&mut self, resource: &Resource, repetition: &Repetition, module: &ModuleInstance) {
        let (name, expr) = match repetition {
            Repetition::Single => return,
            Repetition::Count(expr) => ("count", expr),
            Repetition::ForEach(expr) => ("for_each", expr),
        };
        let hop = self.defined(Hop::new(HopKind::Argument, name), expr, Place::of(module));
        let hop = self.add(hop);
        self.start(resource, name, hop);
    }

    /// The provider's argument that an attribute takes its name from, as `tags_all` from `default_tags`.
    fn inherited(&mut self, provider: &ProviderConfig, attribute: &str) -> Option<usize> {
        let block = self.config.provider_configs.get(provider)?.as_ref()?;
        let inherited = inherited_arguments(attribute);
        let name = super::argument_names(&block.body)
            .find(|name| inherited.iter().any(|it| it == name))?;
        let module = provider.module.unkeyed();
        let subject = format!("provider {}: {name}", block.addr);
        self.once(&module, subject.clone(), |this| {
            this.argument(
                Hop::new(HopKind::Provider, subject),
                &block.body,
                name,
                Place::of(&module),
            )
        })
    }

    fn start(&mut self, resource: &Resource, attribute: &str, hop: usize) {
        self.causes.traces.push(Trace {
            address: resource.to_string(),
            attribute: attribute.to_owned(),
            hop,
        });
    }

    fn add(&mut self, hop: Hop) -> usize {
        self.causes.hops.push(hop);
        self.causes.hops.len() - 1
    }

    /// The hop that `name` has in a module instance, which is made the first time that it is needed.
    fn once(
        &mut self,
        module: &ModuleInstance,
        name: String,
        make: impl FnOnce(&mut Self) -> Option<Hop>,
    ) -> Option<usize> {
        let key = (module.clone(), name);
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        // Instances of modules can feed each other, which would recurse for ever without this entry.
        self.known.insert(key.clone(), None);
        let hop = with_stack(|| make(self)).map(|hop| self.add(hop));
        self.known.insert(key, hop);
        hop
    }

    fn node(&self, module: &ModuleInstance) -> Option<&'a ModuleNode> {
        self.config.module(&module.path()).map(|node| &**node)
    }

    /// It is marked if it may be a secret.
    fn value(&self, module: &ModuleInstance, reference: &Reference, span: Span) -> Option<Value> {
        let value = self
            .inspector
            .scope(module)?
            .resolve(reference, span)
            .ok()?;
        let declaration = match reference.clone() {
            Reference::Variable(name) => Declaration::Variable(name),
            Reference::Local(name) => Declaration::Local(name),
            Reference::Output(name) => Declaration::Output(name),
            Reference::Resource(local) => Declaration::Resource(local),
            _ => return Some(value),
        };
        if self.unquoted.contains(&module.path(), &declaration) {
            return Some(value.with_marks(Marks::SENSITIVE));
        }
        Some(value)
    }

    /// An attribute, or all the blocks of one type.
    fn argument(&mut self, hop: Hop, body: &Body, name: &str, place: Place) -> Option<Hop> {
        if let Some(attribute) = body.attribute(name) {
            return Some(self.defined(hop, &attribute.value, place));
        }
        let blocks: Vec<_> = body
            .blocks
            .iter()
            .filter(|block| block_type(block) == name)
            .cloned()
            .collect();
        let hop = hop.at(blocks.first()?.header_span);
        let references = eval::body_references(&Body::new(Vec::new(), blocks, body.span));
        Some(Hop {
            from: self.read_all(&references, place),
            ..hop
        })
    }

    fn defined(&mut self, hop: Hop, expr: &Expr, place: Place) -> Hop {
        let mut hop = hop.at(expr.span);
        if expr.as_traversal().is_some_and(|it| !it.steps.is_empty())
            || !self.unquoted.covers(expr.span)
        {
            hop = hop.quoting([expr.span]);
        }
        Hop {
            from: self.read_all(&self.taken_references(expr, place), place),
            ..hop
        }
    }

    /// The references in an expression, but for those in a branch that no instance takes.
    fn taken_references(&self, expr: &Expr, place: Place) -> Vec<Ref> {
        let mut references = eval::references(expr);
        let Some(scope) = self.inspector.scope(place.module) else {
            return references;
        };
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            pending.extend(expr.children());
            if let ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } = expr.kind()
                && let Some(choice) = eval::evaluate_part(condition, &*scope, []).as_bool()
            {
                let untaken = if choice { otherwise } else { then };
                // All that is in a JSON string may have the span of the whole string.
                if !untaken.span.contains(condition.span) {
                    references.retain(|reference| !untaken.span.contains(reference.span));
                }
            }
        }
        references
    }

    fn read_all(&mut self, references: &[Ref], place: Place) -> Vec<usize> {
        let mut hops: Vec<_> = references
            .iter()
            .flat_map(|reference| self.read(reference, place))
            .collect();
        let mut seen = FxHashSet::default();
        hops.retain(|hop| seen.insert(*hop));
        hops
    }

    fn read(&mut self, reference: &Ref, place: Place) -> Vec<usize> {
        let module = place.module;
        let subject = &reference.subject;
        let hop = match subject {
            Reference::Variable(name) => self.once(module, subject.to_string(), |this| {
                this.variable(module, name)
            }),
            Reference::Local(name) => self.once(module, subject.to_string(), |this| {
                let local = this.node(module)?.locals.get(name)?;
                let hop = this.defined(
                    Hop::new(HopKind::Local, subject),
                    &local.value,
                    Place::of(module),
                );
                Some(hop.holding(this.value(module, subject, local.span)))
            }),
            Reference::Each(name) if &**name == "value" => {
                place.repetition.expr().and_then(|expr| {
                    self.once(module, format!("each {:?}", expr.id), |this| {
                        let hop = this.defined(
                            Hop::new(HopKind::Local, "for_each"),
                            expr,
                            Place::of(module),
                        );
                        let scope = this.inspector.scope(module);
                        Some(hop.holding(scope.and_then(|scope| {
                            eval::evaluate(expr, &*scope, &mut Default::default()).ok()
                        })))
                    })
                })
            }
            Reference::Resource(local) => self.resource(local.in_instance(module), reference),
            Reference::ModuleCall(call) => return self.outputs(place, call, reference),
            _ => None,
        };
        hop.into_iter().collect()
    }

    fn variable(&mut self, module: &ModuleInstance, name: &Name) -> Option<Hop> {
        let node = self.node(module)?;
        let declared = node.variables.get(name)?;
        let subject = Reference::Variable(name.clone());
        let passed = node
            .call
            .as_ref()
            .and_then(|call| Some((call, call.arguments.attribute(name)?)));
        let hop = match (module.parent(), passed) {
            (Some(parent), Some((call, argument))) => {
                let place = Place {
                    module: &parent,
                    repetition: &call.repetition,
                    key: module.steps().last().map(|step| &step.key),
                };
                self.defined(
                    Hop::new(HopKind::Variable, format!("{}: {name}", module.path())),
                    &argument.value,
                    place,
                )
            }
            (None, _) if let Some(input) = self.inspector.input(name) => {
                match input.span.filter(|span| !span.file_name().starts_with('<')) {
                    Some(span) => Hop::new(HopKind::Input, &subject).at(span),
                    None => Hop::new(HopKind::Input, &subject).at(declared.span),
                }
            }
            (None, _) => Hop::new(HopKind::Variable, &subject).at(declared.span),
            _ => {
                Hop::new(HopKind::Variable, format!("{}: {name}", module.path())).at(declared.span)
            }
        };
        Some(hop.holding(self.value(module, &subject, declared.span)))
    }

    fn outputs(&mut self, place: Place, call: &Name, reference: &Ref) -> Vec<usize> {
        let picked = reference.picked_name();
        let mut hops = Vec::new();
        let instances = called(place.module, call, reference, || match place.key {
            Some(key) if is_indexed_by_own_key(reference) => vec![key.clone()],
            _ => self
                .inspector
                .call_keys(place.module, call)
                .take(MAX_MODULE_INSTANCES)
                .collect(),
        });
        for inner in &instances {
            let Some(node) = self.node(inner) else {
                continue;
            };
            for output in outputs_read(node, picked.as_ref()) {
                let subject = Reference::Output(output.name.clone());
                hops.extend(self.once(inner, subject.to_string(), |this| {
                    let hop = Hop::new(HopKind::Output, format!("{inner}.{}", output.name));
                    let hop = this.defined(hop, &output.value, Place::of(inner));
                    Some(hop.holding(this.value(inner, &subject, output.span)))
                }));
            }
        }
        hops
    }

    fn resource(&mut self, resource: Resource, reference: &Ref) -> Option<usize> {
        let (key, _) = literal_key(reference);
        let attribute = reference.picked_name();
        let name = format!(
            "{}{key}.{}",
            resource.local,
            attribute.as_deref().unwrap_or("*")
        );
        self.once(&resource.module, name.clone(), |this| {
            if resource.local.mode != Mode::Data || this.deferred.contains(&resource) {
                let hop = Hop::new(HopKind::Resource, format!("{resource}{key}"));
                return Some(Hop {
                    attribute: attribute.as_deref().map(str::to_owned),
                    ..hop
                });
            }
            let block = this.config.resource(&resource.config())?;
            let place = Place {
                module: &resource.module,
                repetition: &block.repetition,
                key: None,
            };
            let from = this.read_all(&eval::body_references(&block.body), place);
            let all = this.value(&resource.module, &reference.subject, reference.span);
            let value = all.and_then(|all| pick(&all, &key, attribute.as_deref()));
            let hop = Hop::new(HopKind::Data, name.trim_end_matches(".*")).at(block.span);
            Some(Hop { from, ..hop }.holding(value))
        })
    }
}

/// The part of a resource's value that a reference reads, with the marks of what holds it.
fn pick(all: &Value, key: &InstanceKey, attribute: Option<&str>) -> Option<Value> {
    let instance = match key {
        InstanceKey::None => all,
        InstanceKey::Int(index) => all.elements()?.get(usize::try_from(*index).ok()?)?,
        InstanceKey::Str(key) => all.get(key)?,
    };
    let value = attribute
        .and_then(|name| instance.get(name))
        .unwrap_or(instance);
    Some(value.clone().with_marks(all.marks() | instance.marks()))
}
