//! Which declarations feed the plan's objects, and which feed a secret. This goes by references
//! alone, so it takes both branches of a conditional.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Declaration;
use super::parts::{block_type, is_inherited};
use crate::Context;
use crate::plan::{Action, Plan};
use planwalk_lang::addr::{LocalResource, Mode, ModulePath, Name, Reference};
use planwalk_lang::config::{Config, ModuleNode};
use planwalk_lang::diag::Span;
use planwalk_lang::eval::{self, Ref};
use planwalk_lang::schema;
use planwalk_lang::syntax::{Block, Body, Expr, ExprKind};

/// What goes into these is a secret, or may be one that the result does not give away.
const CONCEALING_FUNCTIONS: [&str; 10] = [
    "sensitive",
    "bcrypt",
    "rsadecrypt",
    "md5",
    "sha1",
    "sha256",
    "sha512",
    "base64sha256",
    "base64sha512",
    "uuidv5",
];

type Declared = (ModulePath, Declaration);

/// Some declarations, and all that they read.
#[derive(Clone)]
pub(crate) struct Reach<'a> {
    config: &'a Config,
    pub declarations: BTreeSet<Declared>,
    /// The attributes that are read of each data source. `None` stands for all of them.
    pub data: BTreeMap<(ModulePath, LocalResource), BTreeSet<Option<Name>>>,
    /// Whether something shows where the checkout is.
    pub reads_directory: bool,
    /// Whether something is different on every run, though a plan knows its value.
    pub reads_clock: bool,
    /// The source of the declarations and of any single arguments. Once all is found, they are in
    /// order and none overlaps another.
    spans: Vec<Span>,
    pending: Vec<Declared>,
}

impl<'a> Reach<'a> {
    fn new(config: &'a Config) -> Self {
        Self {
            config,
            declarations: BTreeSet::new(),
            data: BTreeMap::new(),
            reads_directory: false,
            reads_clock: false,
            spans: Vec::new(),
            pending: Vec::new(),
        }
    }

    /// What the objects that the plan leaves standing are made from.
    pub(super) fn of_objects(plan: &Plan, config: &'a Config) -> Self {
        let mut reach = Self::new(config);
        let mut seen = FxHashSet::default();
        for change in &plan.changes {
            let block = change.address.instance.resource.config();
            if matches!(change.action, Action::Delete | Action::Forget)
                || !seen.insert(block.clone())
            {
                continue;
            }
            reach.add(&block.module, Declaration::Resource(block.local.clone()));
            reach.add(&block.module, Declaration::ResourceRepetition(block.local));
            let mut module = block.module;
            while let (Some(caller), Some(call)) = (module.parent(), module.names().last()) {
                reach.add(&caller, Declaration::CallRepetition(call.clone()));
                module = caller;
            }
            if let Some(Some(provider)) = config.provider_configs.get(&change.provider) {
                let declaration = Declaration::Provider(provider.addr.clone());
                reach.add(&change.provider.module, declaration);
            }
        }
        reach.finished()
    }

    /// What decides which objects there are, even for a block that now has none.
    pub(super) fn of_repetitions(plan: &Plan, config: &'a Config) -> Self {
        let mut reach = Self::new(config);
        let mut present: BTreeSet<_> = plan.modules.iter().map(|it| it.path()).collect();
        present.insert(ModulePath::root());
        for node in present.iter().filter_map(|path| config.module(path)) {
            for local in node.resources.keys().filter(|it| it.mode == Mode::Managed) {
                reach.add(&node.path, Declaration::ResourceRepetition(local.clone()));
            }
            for call in node.calls.keys() {
                reach.add(&node.path, Declaration::CallRepetition(call.clone()));
            }
        }
        reach.finished()
    }

    /// What feeds a secret, and so must be neither kept nor shown even though it is not marked.
    pub(crate) fn of_secrets(context: &'a Context) -> Self {
        let config = &*context.config;
        let mut reach = Self::new(config);
        for (path, node) in &config.modules {
            for variable in node.variables.values() {
                if variable.sensitive || variable.ephemeral {
                    reach.variable(node, &variable.name);
                }
            }
            for output in node.outputs.values() {
                if output.sensitive || output.ephemeral {
                    reach.add(path, Declaration::Output(output.name.clone()));
                }
                reach.concealed_in(node, &output.value, None);
            }
            for local in node.locals.values() {
                reach.concealed_in(node, &local.value, None);
            }
            for call in node.calls.values() {
                let each = Declaration::CallRepetition(call.name.clone());
                reach.secrets_in(node, &call.arguments, None, Some(&each));
            }
            let schema_of = |provider| context.providers.schema(provider).ok();
            for block in node.provider_blocks.values() {
                let schema = node
                    .provider_names
                    .get(&block.addr.name)
                    .and_then(schema_of);
                let schema = schema.as_ref().map(|it| &it.config.block);
                reach.secrets_in(node, &block.body, schema, None);
            }
            for block in node.resources.values() {
                let provider = &node.provider_config(block).provider;
                let schema = context.resource_schema(provider, &block.addr);
                let each = Declaration::ResourceRepetition(block.addr.clone());
                let schema = schema.as_ref().map(|it| &it.block);
                reach.secrets_in(node, &block.body, schema, Some(&each));
            }
        }
        reach.finished()
    }

    /// What may spell out a secret: besides what feeds `secrets`, all that feeds a provider's
    /// settings, a connection or a provisioner, which no plan shows.
    pub(crate) fn of_unquoted(secrets: &Self) -> Self {
        let mut reach = secrets.clone();
        for node in secrets.config.modules.values() {
            for block in node.provider_blocks.values() {
                reach.all_secret(node, &block.body, None, |name| !is_inherited(name));
            }
            for block in node.resources.values() {
                let each = Declaration::ResourceRepetition(block.addr.clone());
                let mut bodies: Vec<_> = block.connection.iter().map(|it| &it.body).collect();
                for provisioner in &block.provisioners {
                    bodies.push(&provisioner.body);
                    bodies.extend(provisioner.connection.iter().map(|it| &it.body));
                }
                bodies.extend((block.addr.mode == Mode::Ephemeral).then_some(&block.body));
                for body in bodies {
                    reach.all_secret(node, body, Some(&each), |_| true);
                }
            }
        }
        reach.finished()
    }

    fn all_secret(
        &mut self,
        node: &ModuleNode,
        body: &Body,
        each: Option<&Declaration>,
        is_wanted: fn(&str) -> bool,
    ) {
        for attribute in body.attributes.iter().filter(|it| is_wanted(&it.name)) {
            self.secret(node, &attribute.value, each);
        }
        for block in body.blocks.iter().filter(|it| is_wanted(block_type(it))) {
            self.all_secret(node, &block.body, each, |_| true);
        }
    }

    /// Whether a piece of source has anything in common with what was found.
    pub(crate) fn covers(&self, span: Span) -> bool {
        let next = self
            .spans
            .partition_point(|it| (it.file, it.range().end) <= (span.file, span.range().start));
        let next = self.spans.get(next);
        next.is_some_and(|it| it.file == span.file && it.range().start < span.range().end)
    }

    pub(crate) fn contains(&self, module: &ModulePath, declaration: &Declaration) -> bool {
        self.declarations
            .contains(&(module.clone(), declaration.clone()))
    }

    /// `each` is the collection that `each.value` comes from here, as is a dynamic block's.
    fn secrets_in(
        &mut self,
        node: &ModuleNode,
        body: &Body,
        schema: Option<&schema::Block>,
        each: Option<&Declaration>,
    ) {
        let holds_secret = |block: &schema::Block| block.has_sensitive() || block.has_write_only();
        for attribute in body.attributes.iter() {
            let own = schema.and_then(|schema| schema.attributes.get(&attribute.name));
            let inner = schema.and_then(|schema| schema.child(&attribute.name));
            if own.is_some_and(|it| it.sensitive || it.write_only)
                || inner.is_some_and(|(_, block)| holds_secret(block))
            {
                self.secret(node, &attribute.value, each);
            } else {
                self.concealed_in(node, &attribute.value, each);
            }
        }
        for block in body.blocks.iter() {
            let inner = schema.and_then(|schema| schema.child(block_type(block)));
            let inner = inner.map(|(_, block)| block);
            if &*block.name != "dynamic" {
                self.secrets_in(node, &block.body, inner, each);
                continue;
            }
            let before = self.spans.len();
            for content in block.body.blocks.iter() {
                self.secrets_in(node, &content.body, inner, each);
            }
            if let Some(collection) = block.body.attribute("for_each")
                && self.spans.len() > before
            {
                self.secret(node, &collection.value, each);
            }
        }
    }

    fn concealed_in(&mut self, node: &ModuleNode, expr: &Expr, each: Option<&Declaration>) {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            let is_secret = match expr.kind() {
                ExprKind::Call(call) => CONCEALING_FUNCTIONS.contains(&call.core_name()),
                // A call in a loop may be given any part of the collection.
                ExprKind::For(_) => calls_any(expr, &CONCEALING_FUNCTIONS),
                _ => false,
            };
            if is_secret {
                self.secret(node, expr, each);
            } else {
                pending.extend(expr.children());
            }
        }
    }

    fn secret(&mut self, node: &ModuleNode, expr: &Expr, each: Option<&Declaration>) {
        self.spans.push(expr.span);
        for reference in eval::references(expr) {
            self.read(node, &reference, each);
        }
    }

    fn add(&mut self, module: &ModulePath, declaration: Declaration) {
        let declared = (module.clone(), declaration);
        if self.declarations.insert(declared.clone()) {
            self.pending.push(declared);
        }
    }

    fn finished(mut self) -> Self {
        while let Some((module, declaration)) = self.pending.pop() {
            let Some(node) = self.config.module(&module) else {
                continue;
            };
            let each = match &declaration {
                Declaration::Resource(local) => {
                    Some(Declaration::ResourceRepetition(local.clone()))
                }
                Declaration::CallArgument(call, _) => {
                    Some(Declaration::CallRepetition(call.clone()))
                }
                _ => None,
            };
            let Some(source) = source_of(node, &declaration) else {
                continue;
            };
            for reference in source.references() {
                self.read(node, &reference, each.as_ref());
            }
            self.reads_directory |= source.calls("abspath");
            self.reads_clock |= source.calls("plantimestamp");
            self.spans
                .extend(source.expressions.iter().map(|expr| expr.span));
            self.spans.extend(source.body.iter().map(|body| body.span));
        }
        // Source nests, so after this an earlier span either holds a later one or ends before it.
        self.spans
            .sort_by_key(|it| (it.file, it.range().start, Reverse(it.range().end)));
        self.spans
            .dedup_by(|later, earlier| earlier.contains(*later));
        self
    }

    fn read(&mut self, node: &ModuleNode, reference: &Ref, each: Option<&Declaration>) {
        let path = &node.path;
        match &reference.subject {
            Reference::Variable(name) => self.variable(node, name),
            Reference::Local(name) => self.add(path, Declaration::Local(name.clone())),
            Reference::Each(name) if &**name == "value" => {
                if let Some(each) = each {
                    self.add(path, each.clone());
                }
            }
            Reference::Path(name) => self.reads_directory |= &**name == "cwd",
            Reference::Resource(local) if local.mode == Mode::Data => {
                self.add(path, Declaration::Resource(local.clone()));
                self.add(path, Declaration::ResourceRepetition(local.clone()));
                let read = self.data.entry((path.clone(), local.clone())).or_default();
                read.insert(reference.picked_name());
            }
            Reference::ModuleCall(call) => {
                let Some(callee) = self.config.module(&path.child(call.clone())) else {
                    return;
                };
                let picked = reference.picked_name();
                // With `for_each`, what looks like an output's name may be a key.
                let picked = picked.filter(|name| callee.outputs.contains_key(name));
                for name in callee.outputs.keys() {
                    if picked.as_ref().is_none_or(|picked| picked == name) {
                        self.add(&callee.path, Declaration::Output(name.clone()));
                    }
                }
            }
            _ => {}
        }
    }

    fn variable(&mut self, node: &ModuleNode, name: &Name) {
        self.add(&node.path, Declaration::Variable(name.clone()));
        if let (Some(call), Some(caller)) = (&node.call, node.path.parent())
            && call.arguments.attribute(name).is_some()
        {
            let argument = Declaration::CallArgument(call.name.clone(), name.clone());
            self.add(&caller, argument);
        }
    }
}

/// The source of one declaration.
#[derive(Default)]
struct Source {
    expressions: Vec<Expr>,
    body: Option<Body>,
}

impl Source {
    fn references(&self) -> Vec<Ref> {
        let mut all: Vec<_> = self.expressions.iter().flat_map(eval::references).collect();
        all.extend(self.body.iter().flat_map(eval::body_references));
        all
    }

    fn calls(&self, function: &str) -> bool {
        let mut expressions: Vec<_> = self.expressions.iter().collect();
        let mut bodies: Vec<_> = self.body.iter().collect();
        while let Some(body) = bodies.pop() {
            expressions.extend(body.attributes.iter().map(|it| &it.value));
            bodies.extend(body.blocks.iter().map(|it| &it.body));
        }
        let mut expressions = expressions.into_iter();
        expressions.any(|expr| calls_any(expr, &[function]))
    }
}

fn source_of(node: &ModuleNode, declaration: &Declaration) -> Option<Source> {
    let of_body = |body| {
        Some(Source {
            body: Some(body),
            ..Source::default()
        })
    };
    let expr = match declaration {
        Declaration::Variable(_) => return None,
        Declaration::Local(name) => &node.locals.get(name)?.value,
        Declaration::Output(name) => &node.outputs.get(name)?.value,
        Declaration::ResourceRepetition(local) => node.resources.get(local)?.repetition.expr()?,
        Declaration::CallRepetition(call) => node.calls.get(call)?.repetition.expr()?,
        Declaration::CallArgument(call, name) => {
            &node.calls.get(call)?.arguments.attribute(name)?.value
        }
        Declaration::Resource(local) => return of_body(node.resources.get(local)?.body.clone()),
        Declaration::Provider(provider) => {
            let body = &node.provider_blocks.get(provider)?.body;
            let attributes = body.attributes.iter().filter(|it| is_inherited(&it.name));
            let is_wanted = |block: &&Block| is_inherited(block_type(block));
            let blocks = body.blocks.iter().filter(is_wanted).cloned().collect();
            return of_body(Body::new(attributes.cloned().collect(), blocks, body.span));
        }
    };
    Some(Source {
        expressions: vec![expr.clone()],
        body: None,
    })
}

fn calls_any(expr: &Expr, functions: &[&str]) -> bool {
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        if matches!(expr.kind(), ExprKind::Call(call) if functions.contains(&call.core_name())) {
            return true;
        }
        pending.extend(expr.children());
    }
    false
}
