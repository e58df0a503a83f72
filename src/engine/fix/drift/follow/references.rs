//! Following a name to what it stands for.

use super::{Follower, Found, Goal, LoopVariable, Owner, Place, computed};
use crate::fix::drift::remedy::Site;
use planwalk_lang::addr::{InstanceKey, ModuleInstance, Name, Reference};
use planwalk_lang::config::{InputOrigin, InputValue, ModuleNode, Repetition, files};
use planwalk_lang::diag::Span;
use planwalk_lang::eval;
use planwalk_lang::syntax::{self, Expr, ExprKind, StepKind};
use planwalk_lang::value::{Kind, Step};

impl<'a> Follower<'a> {
    pub(super) fn traversal(
        &mut self,
        whole: &Expr,
        source: &Expr,
        steps: &[syntax::Step],
        goal: &Goal,
        place: &Place,
    ) -> Found {
        let give_up = || computed(whole.span);
        let ExprKind::Variable(root) = source.kind() else {
            let steps = self.steps(steps, place).ok_or_else(give_up)?;
            return self.expr(source, &goal.within(&steps), place);
        };
        if let Some(variable) = place.variables.iter().rfind(|it| it.name == *root) {
            let steps = self.steps(steps, place).ok_or_else(give_up)?;
            return self.loop_variable(variable, goal.within(&steps), whole.span);
        }
        let (subject, used) = eval::subject_of(root, steps).ok_or_else(give_up)?;
        let goal = &goal.within(&self.steps(&steps[used..], place).ok_or_else(give_up)?);
        let module = &place.module;
        match &subject {
            Reference::Local(name) => {
                let local = self.node(module).and_then(|node| node.locals.get(name));
                let place = Place::new(module, Owner::Module);
                self.expr(&local.ok_or_else(give_up)?.value, goal, &place)
            }
            Reference::Variable(name) => self.variable(module, name, goal, whole.span),
            Reference::ModuleCall(call) => {
                let (callee, value, goal) = self.output(module, call, goal).ok_or_else(give_up)?;
                self.expr(value, &goal, &Place::new(&callee, Owner::Module))
            }
            Reference::Each(name) if &**name == "value" => self.each_value(goal, place, whole.span),
            _ => Err(format!("its value comes from {subject}, at {}", whole.span)),
        }
    }

    fn node(&self, module: &ModuleInstance) -> Option<&'a ModuleNode> {
        let node = self.planned.context.config.module(&module.path());
        node.map(AsRef::as_ref)
    }

    fn steps(&self, steps: &[syntax::Step], place: &Place) -> Option<Vec<Step>> {
        let step = |step: &syntax::Step| match &step.kind {
            StepKind::Attribute(name) => Some(Step::attr(name.clone())),
            StepKind::Index(key) => {
                let key = self.evaluate(key, place);
                (key.is_known() && !key.is_marked()).then_some(Step::Index(key))
            }
            StepKind::Splat(_) => None,
        };
        steps.iter().map(step).collect()
    }

    fn loop_variable(&mut self, variable: &LoopVariable, mut goal: Goal, span: Span) -> Found {
        if variable.is_iterator {
            goal = match goal.split() {
                Some((step, rest)) if step.name() == Some("value") => rest,
                _ => return Err(is_a_key(span)),
            };
        }
        let (collection, step, place) = variable.origin.as_ref().ok_or_else(|| is_a_key(span))?;
        self.expr(collection, &goal.within(std::slice::from_ref(step)), place)
    }

    fn each_value(&mut self, goal: &Goal, place: &Place, span: Span) -> Found {
        let config = &self.planned.context.config;
        let (repetition, key) = match &place.owner {
            Owner::Resource(instance) => {
                let block = config.resource(&instance.resource.config());
                (block.map(|it| &it.repetition), Some(&instance.key))
            }
            Owner::Call(callee) => {
                let call = self.node(callee).and_then(|node| node.call.as_ref());
                let step = callee.steps().last();
                (call.map(|it| &it.repetition), step.map(|it| &it.key))
            }
            Owner::Module | Owner::Constant => (None, None),
        };
        let (Some(Repetition::ForEach(collection)), Some(InstanceKey::Str(key))) =
            (repetition, key)
        else {
            return Err(computed(span));
        };
        let place = Place::new(&place.module, Owner::Module);
        if goal.path.is_empty() && matches!(self.evaluate(collection, &place).kind(), Kind::Set(_))
        {
            return Err(is_a_key(span));
        }
        self.expr(collection, &goal.within(&[Step::attr(key.clone())]), &place)
    }

    /// The module instance and the output that the first steps of a goal pick, and the rest of it.
    fn output(
        &self,
        module: &ModuleInstance,
        call: &Name,
        goal: &Goal,
    ) -> Option<(ModuleInstance, &'a Expr, Goal)> {
        let (first, rest) = goal.split()?;
        let (key, goal) = match self.node(module)?.calls.get(call)?.repetition {
            Repetition::Single => (InstanceKey::None, goal.clone()),
            Repetition::Count(_) => (InstanceKey::Int(first.key().as_i64()?), rest),
            Repetition::ForEach(_) => (InstanceKey::Str(first.name()?.into()), rest),
        };
        let callee = module.child(call.clone(), key);
        let (name, goal) = goal.split()?;
        let output = self.node(&callee)?.outputs.get(name.name()?)?;
        Some((callee, &output.value, goal))
    }

    fn variable(&mut self, module: &ModuleInstance, name: &Name, goal: &Goal, span: Span) -> Found {
        let node = self.node(module).ok_or_else(|| computed(span))?;
        let declared = node.variables.get(name).ok_or_else(|| computed(span))?;
        if declared.sensitive || declared.ephemeral {
            return Err(format!("var.{name} is a secret"));
        }
        let (Some(caller), Some(call)) = (module.parent(), &node.call) else {
            let value = match self.planned.inspector.input(name) {
                Some(input) => self.given(name, input)?,
                None => self.default(module, name).ok_or_else(|| computed(span))?,
            };
            return self.expr(&value, goal, &Place::new(module, Owner::Constant));
        };
        let place = Place::new(&caller, Owner::Call(module.clone()));
        if let Some(argument) = call.arguments.attribute(name) {
            return self.expr(&argument.value, goal, &place);
        }
        // A module's default is for all its callers, so this one gets an argument.
        let blocks = self.find_blocks(&caller, "module", &[&call.name]);
        let (Some(block), Some(default)) = (blocks.into_iter().next(), &declared.default) else {
            return Err(computed(span));
        };
        let site = Site::NewArgument(block, name.clone());
        self.set(site, default.clone(), goal, &place)
    }

    fn default(&mut self, module: &ModuleInstance, name: &str) -> Option<Expr> {
        let blocks = self.find_blocks(module, "variable", &[name]);
        let mut defaults = blocks.iter().filter_map(|it| it.body.attribute("default"));
        Some(defaults.next_back()?.value.clone())
    }

    /// The expression in a variables file that gives a root variable.
    fn given(&mut self, name: &str, input: &InputValue) -> Result<Expr, String> {
        let span = match (input.origin, input.span) {
            (InputOrigin::AutomaticFile | InputOrigin::NamedFile, Some(span)) => span,
            (InputOrigin::Environment, _) => return Err(format!("TF_VAR_{name} gives its value")),
            (InputOrigin::Argument, _) => return Err(format!("-var gives var.{name} its value")),
            _ => return Err(format!("no file gives var.{name} its value")),
        };
        let source = span.file.source();
        if !self
            .planned
            .context
            .environment
            .path(&*source.name)
            .is_file()
        {
            return Err(format!("{} is not a regular file", source.name));
        }
        let parse = || files::parse_file(&source.name, source.text.as_bytes()).ok();
        let body = self.variables_files.entry(span.file).or_insert_with(parse);
        let attribute = body.as_ref().and_then(|body| body.attribute(name));
        Ok(attribute.ok_or_else(|| computed(span))?.value.clone())
    }
}

fn is_a_key(span: Span) -> String {
    format!("its value is a key of the collection that is read at {span}")
}
