//! Evaluating a configuration without providers or a state.
//!
//! Variables, locals, paths, the workspace and modules' outputs have their values. Resources are
//! unknown, and so is whatever fails: the plan reports that.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use planwalk_lang::addr::{InstanceKey, ModuleInstance, Name, Reference};
use planwalk_lang::config::{ModuleCall, ModuleNode, Repetition};
use planwalk_lang::diag::{Diagnostic, Span};
use planwalk_lang::eval::functions::{FunctionContext, Phase};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::Expr;
use planwalk_lang::system::with_stack;
use planwalk_lang::value::limits::MAX_INSTANCES;
use planwalk_lang::value::{Marks, Type, Value, convert};

use super::Root;
use crate::cli::project::ConfigAndInputs;

/// One instance of a module. It evaluates only what is asked for.
pub(super) struct ModuleScope<'a> {
    root: &'a Root,
    loaded: &'a ConfigAndInputs,
    functions: &'a FunctionContext,
    pub node: &'a ModuleNode,
    pub address: ModuleInstance,
    /// The instance of the `module` block that calls it.
    caller: Option<&'a InstanceScope<'a>>,
    values: RefCell<BTreeMap<Reference, Value>>,
}

/// One instance of a block in a module. If the instances are unknown, one stands for them all.
pub(super) struct InstanceScope<'a> {
    module: &'a ModuleScope<'a>,
    pub key: InstanceKey,
    each_value: Value,
}

/// Visits each module instance of a root, if `is_wanted` holds for its module or one below it.
pub(super) fn visit_modules(
    root: &Root,
    is_wanted: impl Fn(&ModuleNode) -> bool,
    visit: &mut dyn FnMut(&ModuleScope),
) {
    let Some(loaded) = &root.partly_loaded else {
        return;
    };
    let mut wanted = BTreeSet::new();
    for node in loaded
        .config
        .modules
        .values()
        .filter(|node| is_wanted(node))
    {
        wanted.extend(std::iter::successors(Some(node.path.clone()), |path| {
            path.parent()
        }));
    }
    // The plan notes for itself which files its functions read.
    let functions = FunctionContext {
        phase: Phase::Plan,
        ..FunctionContext::new(root.project.environment.with_new_read_log())
    };
    let scope = ModuleScope {
        root,
        loaded,
        functions: &functions,
        node: loaded.config.root(),
        address: ModuleInstance::root(),
        caller: None,
        values: RefCell::default(),
    };
    scope.visit(&|node| wanted.contains(&node.path), visit);
}

impl<'a> ModuleScope<'a> {
    fn visit(&self, is_wanted: &dyn Fn(&ModuleNode) -> bool, visit: &mut dyn FnMut(&ModuleScope)) {
        visit(self);
        for call in self.node.calls.values() {
            if let Some(node) = self.callee(call).filter(|node| is_wanted(node)) {
                for instance in self.instances(&call.repetition) {
                    with_stack(|| instance.enter(call, node).visit(is_wanted, visit));
                }
            }
        }
    }

    fn callee(&self, call: &ModuleCall) -> Option<&'a ModuleNode> {
        let path = self.node.path.child(call.name.clone());
        self.loaded.config.module(&path).map(|node| &**node)
    }

    pub(super) fn instances(&self, repetition: &Repetition) -> Vec<InstanceScope<'_>> {
        let keys = self
            .keys(repetition)
            .unwrap_or_else(|| vec![(InstanceKey::None, Value::dynamic())]);
        let instance = |(key, each_value)| InstanceScope {
            module: self,
            key,
            each_value,
        };
        keys.into_iter().map(instance).collect()
    }

    /// Each key with its `each.value`, if the block is repeated and they are known.
    fn keys(&self, repetition: &Repetition) -> Option<Vec<(InstanceKey, Value)>> {
        let value = evaluate(repetition.expr()?, self);
        if let Repetition::Count(_) = repetition {
            let count = convert(&value, &Type::Number).ok()?.as_i64()?;
            let indexes = (count <= MAX_INSTANCES as i64).then_some(0..count)?;
            return Some(
                indexes
                    .map(|index| (InstanceKey::Int(index), Value::dynamic()))
                    .collect(),
            );
        }
        // Keys are shown, so a secret is none.
        if value.is_marked() {
            return None;
        }
        let mut keys = Vec::new();
        if let Some(entries) = value.entries() {
            for (key, item) in entries {
                keys.push((InstanceKey::Str(key.clone()), item.clone()));
            }
        } else {
            for item in value.elements().filter(|_| !value.has_marks_deep())? {
                keys.push((InstanceKey::Str(item.as_name()?.clone()), item.clone()));
            }
        }
        Some(keys)
    }

    fn compute(&self, reference: &Reference) -> Option<Value> {
        let text = |path: &Path| Some(Value::string(path.to_string_lossy()));
        match reference {
            Reference::Variable(name) => self.variable(name),
            Reference::Local(name) => Some(evaluate(&self.node.locals.get(name)?.value, self)),
            Reference::ModuleCall(name) => self.call(self.node.calls.get(name)?),
            Reference::Path(name) if &**name == "module" => text(&self.node.dir),
            Reference::Path(name) if &**name == "root" => text(&self.loaded.config.root().dir),
            Reference::Path(name) if &**name == "cwd" => text(&self.root.project.original_dir),
            Reference::Terraform(name) if &**name == "workspace" => {
                Some(Value::string(self.root.workspace.as_str()))
            }
            _ => None,
        }
    }

    fn variable(&self, name: &Name) -> Option<Value> {
        let variable = self.node.variables.get(name)?;
        let given = match self.caller.zip(self.node.call.as_ref()) {
            Some((caller, call)) => call
                .arguments
                .attribute(name)
                .map(|argument| evaluate(&argument.value, caller)),
            None => self
                .loaded
                .inputs
                .get(name)
                .map(|input| input.value.clone()),
        };
        let given = given.filter(|value| variable.nullable || !value.is_null());
        let mut value = given.or_else(|| variable.default.clone())?;
        if let Some(constraint) = &variable.constraint {
            value = constraint.convert(&value).ok()?;
        }
        if variable.sensitive || variable.ephemeral {
            value = value.with_marks(Marks::SENSITIVE);
        }
        Some(value)
    }

    /// The outputs of all the instances of a module call.
    fn call(&self, call: &ModuleCall) -> Option<Value> {
        let node = self.callee(call)?;
        let (mut by_index, mut by_key) = (Vec::new(), Vec::new());
        for instance in self.instances(&call.repetition) {
            let inside = instance.enter(call, node);
            let outputs = Value::object(node.outputs.values().map(|output| {
                let value = evaluate(&output.value, &inside);
                let marks = if output.sensitive {
                    Marks::SENSITIVE
                } else {
                    Marks::default()
                };
                (output.name.clone(), value.with_marks(marks))
            }));
            match &instance.key {
                InstanceKey::None => return call.repetition.expr().is_none().then_some(outputs),
                InstanceKey::Int(_) => by_index.push(outputs),
                InstanceKey::Str(key) => by_key.push((key.clone(), outputs)),
            }
        }
        Some(match call.repetition {
            Repetition::Count(_) => Value::tuple(by_index),
            _ => Value::object(by_key),
        })
    }
}

impl InstanceScope<'_> {
    fn enter<'s>(&'s self, call: &ModuleCall, node: &'s ModuleNode) -> ModuleScope<'s> {
        ModuleScope {
            root: self.module.root,
            loaded: self.module.loaded,
            functions: self.module.functions,
            node,
            address: self
                .module
                .address
                .child(call.name.clone(), self.key.clone()),
            caller: Some(self),
            values: RefCell::default(),
        }
    }
}

pub(super) fn evaluate(expr: &Expr, scope: &dyn Scope) -> Value {
    // Locals can chain without limit.
    with_stack(|| eval::evaluate_part(expr, scope, []))
}

impl Scope for ModuleScope<'_> {
    fn resolve(&self, reference: &Reference, _: Span) -> Result<Value, Diagnostic> {
        if let Some(value) = self.values.borrow().get(reference) {
            return Ok(value.clone());
        }
        // A value that depends on itself finds this.
        self.values
            .borrow_mut()
            .insert(reference.clone(), Value::dynamic());
        let value = self.compute(reference).unwrap_or_else(Value::dynamic);
        self.values
            .borrow_mut()
            .insert(reference.clone(), value.clone());
        Ok(value)
    }

    fn function_context(&self) -> &FunctionContext {
        self.functions
    }
}

impl Scope for InstanceScope<'_> {
    fn resolve(&self, reference: &Reference, span: Span) -> Result<Value, Diagnostic> {
        Ok(match (reference, &self.key) {
            (Reference::Count(_), InstanceKey::Int(index)) => Value::number(*index),
            (Reference::Each(name), InstanceKey::Str(key)) if &**name == "key" => {
                Value::string(key.clone())
            }
            (Reference::Each(_), _) => self.each_value.clone(),
            _ => return self.module.resolve(reference, span),
        })
    }

    fn function_context(&self) -> &FunctionContext {
        self.module.functions
    }
}
