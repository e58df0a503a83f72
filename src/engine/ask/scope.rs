//! What names mean in a question. A walk gives an unknown for whatever it did not evaluate, which
//! would read as "known after apply". Here such a name has a value with a note, or is an error.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::Questions;
use crate::declarations::narrow_instance;
use crate::evaluation::{ExpressionScope, RepetitionData};
use crate::plan::Mode;
use planwalk_lang::addr::{
    self, InstanceKey, LocalResource, ModuleInstance, Reference, ResourceInstance, Target,
};
use planwalk_lang::diag::{Diagnostic, Span};
use planwalk_lang::eval::functions::FunctionContext;
use planwalk_lang::eval::{ProviderFunction, Ref, Scope};
use planwalk_lang::value::{Marks, Value};

pub(super) struct QuestionScope<'a> {
    questions: &'a Questions,
    module: &'a ModuleInstance,
    instance: Option<ResourceInstance>,
    /// That of the root module if the module instance is gone.
    inner: ExpressionScope<'a>,
    is_module_gone: bool,
    /// Completion needs only the shape of a value, so for it nothing is refused.
    pub takes_missing_values: bool,
    /// Finding the copies in a large value is too slow to repeat at each turn of a loop.
    resolved: RefCell<FxHashMap<Reference, Value>>,
    notes: RefCell<Vec<String>>,
    has_added_marks: Cell<bool>,
}

impl<'a> QuestionScope<'a> {
    pub(super) fn new(questions: &'a Questions, place: &'a Target) -> Self {
        let values = &questions.values;
        let module = values.module_instance(place.module());
        let instance = place.to_instance();
        let repeat = instance.as_ref().map(|instance| {
            let configured = values
                .instances_of(&instance.resource)
                .and_then(|it| Some(it.expansion.repeat(it.expansion.position(&instance.key)?)));
            configured.unwrap_or_else(|| RepetitionData::of_key(&instance.key))
        });
        let root = values.0.module_instances.root();
        let inner = values.0.scope(module.unwrap_or(root));
        Self {
            questions,
            module: place.module(),
            instance,
            inner: inner.repeated(repeat.unwrap_or_default()),
            is_module_gone: module.is_none(),
            takes_missing_values: false,
            resolved: RefCell::default(),
            notes: RefCell::default(),
            has_added_marks: Cell::new(false),
        }
    }

    /// What is to be said about the names that were read. `is_hidden` is whether the answer has a mark.
    pub(super) fn notes(&self, is_hidden: bool) -> Vec<String> {
        if is_hidden && self.has_added_marks.get() {
            self.note("What repeats a secret, or goes into one, is hidden too.".to_owned());
        }
        self.notes.take()
    }

    fn note(&self, note: String) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(super) fn hide_copies(&self, value: &Value) -> Value {
        let marked = self.questions.secrets.mark_copies(value);
        self.has_added_marks.update(|it| it || marked.is_some());
        marked.unwrap_or_else(|| value.clone())
    }

    fn hide(&self, name: &Reference, value: &Value) -> Value {
        let can_be_secret = value.is_known() && !value.is_null() && value.as_bool().is_none();
        let secrets = &self.questions.secrets;
        if can_be_secret && !value.is_marked() && secrets.is_fed_by(&self.module.path(), name) {
            self.has_added_marks.set(true);
            return value.clone().with_marks(Marks::SENSITIVE);
        }
        self.hide_copies(value)
    }

    /// Notes that the value of `name` comes from the stored objects, or refuses it if they lack some.
    fn take_stored(&self, name: &str, is_whole: bool) -> Result<(), Diagnostic> {
        let mode = self.questions.plan.mode;
        if !is_whole && !self.takes_missing_values {
            let why = match mode {
                Mode::Normal => "It is left out of this plan",
                Mode::Destroy => "This plan only destroys",
                Mode::RefreshOnly => "This plan only refreshes",
            };
            return Err(Diagnostic::error(format!("No value for {name}"))
                .detail(format!("{why}, and the stored objects do not give it one.")));
        }
        self.note(match mode {
            Mode::Normal => format!("{name} is left out of this plan, so stored values stand in."),
            Mode::Destroy => "Objects have their values from before this destroy.".to_owned(),
            Mode::RefreshOnly => "Objects have their refreshed values.".to_owned(),
        });
        Ok(())
    }

    fn check_instance(&self, instance: &ResourceInstance, value: &Value) -> Result<(), Diagnostic> {
        let Questions { plan, planned, .. } = self.questions;
        let is_planned = match instance.mode() {
            addr::Mode::Managed => plan.change(&instance.current()).is_some(),
            _ => planned.instance(instance).is_some(),
        };
        if is_planned && plan.mode == Mode::Normal {
            return Ok(());
        }
        let name = format!("{}{}", instance.resource.local, instance.key);
        self.take_stored(&name, value.is_known())
    }

    fn check_resource(&self, local: &LocalResource, whole: &Value) -> Result<(), Diagnostic> {
        let Questions { plan, planned, .. } = self.questions;
        let resource = local.in_instance(self.module);
        if plan.mode == Mode::Normal && planned.instances_of(&resource).is_some() {
            for (key, value) in planned.instances(&resource) {
                self.check_instance(&resource.instance(key), &value)?;
            }
            return Ok(());
        }
        self.take_stored(&local.to_string(), whole.is_wholly_known())
    }

    fn check(&self, name: &Reference, value: &Value, span: Span) -> Result<(), Diagnostic> {
        let Questions { plan, planned, .. } = self.questions;
        match name {
            Reference::Resource(local) => return self.check_resource(local, value),
            Reference::Variable(_) if self.module.is_root() && value.is_known() => return Ok(()),
            Reference::Variable(_) | Reference::Local(_) | Reference::ModuleCall(_) => {}
            _ => return Ok(()),
        }
        // A module call's value is kept only once it has been read with every output there.
        let is_planned = (planned.scope(self.module)).is_some_and(|scope| {
            scope.resolve(name, span).is_ok() && planned.value(self.module, name).is_some()
        });
        if is_planned && plan.mode == Mode::Normal {
            return Ok(());
        }
        self.take_stored(&name.to_string(), value.is_wholly_known())
    }

    fn own_object(&self) -> Result<Value, Diagnostic> {
        let unavailable = |why| Diagnostic::error("self is not available here").detail(why);
        let Some(instance) = &self.instance else {
            return Err(unavailable("It stands for the object that is selected."));
        };
        if let Some(value) = self.questions.values.instance(instance) {
            self.check_instance(instance, &value)?;
            return Ok(value);
        }
        let Some(change) = self.questions.plan.change(&instance.current()) else {
            return Err(unavailable("This plan has no value for the object."));
        };
        self.note("self is the object as it is before this plan.".to_owned());
        Ok(change.before.clone())
    }

    fn look_up(&self, name: &Reference, span: Span) -> Result<Value, Diagnostic> {
        match name {
            Reference::SelfObject => self.own_object(),
            Reference::Count(_) | Reference::Each(_) | Reference::Terraform(_) => {
                self.inner.resolve(name, span)
            }
            _ if self.is_module_gone => Err(Diagnostic::error(format!("No value for {name}"))
                .detail(format!("This plan has no values in {}.", self.module))),
            _ => {
                let value = self.inner.resolve(name, span)?;
                self.check(name, &value, span)?;
                Ok(value)
            }
        }
    }

    /// `value` is the one instance or output that `reference` picks.
    fn check_narrow(&self, reference: &Ref, value: &Value) -> Result<(), Diagnostic> {
        let Questions { plan, planned, .. } = self.questions;
        if let Reference::Resource(local) = &reference.subject {
            let resource = local.in_instance(self.module);
            let graph = &planned.0.graph;
            let node = graph.resource_id(&resource.config());
            let block = node.and_then(|node| graph.resource(node));
            let key = block.and_then(|it| narrow_instance(&it.config.repetition, reference));
            let instance = resource.instance(key.unwrap_or(InstanceKey::None));
            return self.check_instance(&instance, value);
        }
        let scope = planned.scope(self.module);
        let is_planned = scope.is_some_and(|scope| scope.resolve_narrow(reference).is_some());
        if is_planned && plan.mode == Mode::Normal {
            return Ok(());
        }
        self.take_stored(&reference.span.text(), value.is_wholly_known())
    }
}

impl Scope for QuestionScope<'_> {
    fn resolve(&self, name: &Reference, span: Span) -> Result<Value, Diagnostic> {
        if let Some(value) = self.resolved.borrow().get(name) {
            return Ok(value.clone());
        }
        let value = self.hide(name, &self.look_up(name, span)?);
        (self.resolved.borrow_mut()).insert(name.clone(), value.clone());
        Ok(value)
    }

    fn resolve_narrow(&self, reference: &Ref) -> Option<Result<Value, Diagnostic>> {
        if self.is_module_gone {
            return None;
        }
        Some(self.inner.resolve_narrow(reference)?.and_then(|value| {
            self.check_narrow(reference, &value)?;
            Ok(self.hide_copies(&value))
        }))
    }

    fn function_context(&self) -> &FunctionContext {
        &self.questions.function_context
    }

    fn provider_function(
        &self,
        provider: &str,
        name: &str,
    ) -> Result<ProviderFunction, Diagnostic> {
        self.inner.provider_function(provider, name)
    }
}
