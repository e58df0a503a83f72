//! Following a name to what it stands for.

use super::focus::Extent;
use super::{Findings, Focus, Place, Search, Step};
use crate::plan::{Hop, HopKind};
use crate::record::{Declaration, digest_value};
use planwalk_lang::addr::{InstanceKey, Mode, ModuleInstance, Name, Reference};
use planwalk_lang::config::Repetition;
use planwalk_lang::eval;
use planwalk_lang::state::record::Shape;
use planwalk_lang::syntax::{self, Expr, ExprKind, StepKind};
use planwalk_lang::value::Kind;

impl Search<'_> {
    pub(super) fn traversal(
        &mut self,
        source: &Expr,
        steps: &[syntax::Step],
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) {
        let ExprKind::Variable(root) = source.kind() else {
            let focus = self.steps(steps, false, focus, place, out);
            return self.expr(source, &focus, place, out);
        };
        if let Some(variable) = place.variables.iter().rfind(|it| it.name == *root) {
            let mut focus = self.steps(steps, false, focus, place, out);
            if variable.is_iterator {
                focus = match focus.split() {
                    (Step::At(name), _) if &*name == "key" => return,
                    (_, rest) => rest,
                };
            }
            match &variable.origin {
                Some((collection, Some(step), place)) => {
                    self.expr(collection, &focus.within(step.clone()), place, out);
                }
                Some((collection, None, place)) => self.whole(collection, place, out),
                None => {}
            }
            return;
        }
        let Some((subject, used)) = eval::subject_of(root, steps) else {
            return;
        };
        let is_counted = matches!(
            self.repetition_of_subject(&place.module, &subject),
            Some(Repetition::Count(_))
        );
        let focus = self.steps(&steps[used..], is_counted, focus, place, out);
        match &subject {
            Reference::Each(name) if &**name == "value" => self.each_value(&focus, place, out),
            Reference::Path(name) if &**name == "cwd" => {
                self.directory("path.cwd", source.span, out)
            }
            _ => self.reference(&place.module, subject, &focus, out),
        }
    }

    /// The part of a value that gives `focus` once the steps are taken. A splat also takes what is
    /// not a list, so it is followed only where `is_list` says that the value is one.
    fn steps(
        &mut self,
        steps: &[syntax::Step],
        is_list: bool,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) -> Focus {
        let mut focus = focus.clone();
        for (position, step) in steps.iter().enumerate().rev() {
            focus = match &step.kind {
                StepKind::Attribute(name) => focus.within(Step::At(name.clone())),
                StepKind::Index(key) => {
                    self.whole(key, place, out);
                    focus.within(Step::of_key(&self.evaluate(key, place)))
                }
                StepKind::Splat(each) => {
                    let (element, mut rest) = focus.split();
                    if !rest.is_only_presence() {
                        rest = self.steps(each, false, &rest, place, out);
                    }
                    if is_list && position == 0 {
                        rest.within(element)
                    } else {
                        Focus::whole()
                    }
                }
            };
        }
        focus
    }

    pub(super) fn repetition_of_subject(
        &self,
        module: &ModuleInstance,
        subject: &Reference,
    ) -> Option<Repetition> {
        let node = self.facts.context.config.module(&module.path())?;
        match subject {
            Reference::Resource(local) => Some(node.resources.get(local)?.repetition.clone()),
            Reference::ModuleCall(call) => Some(node.calls.get(call)?.repetition.clone()),
            _ => None,
        }
    }

    fn each_value(&mut self, focus: &Focus, place: &Place, out: &mut Findings) {
        let (subject, declaration) = match place.declaration.clone() {
            Declaration::Resource(local) => (
                Reference::Resource(local.clone()),
                Declaration::ResourceRepetition(local),
            ),
            Declaration::CallArgument(call, _) => (
                Reference::ModuleCall(call.clone()),
                Declaration::CallRepetition(call),
            ),
            _ => return,
        };
        let repetition = self.repetition_of_subject(&place.module, &subject);
        let (Some(Repetition::ForEach(expr)), Some(key)) = (repetition, &place.key) else {
            return;
        };
        let place = Place::new(&place.module, declaration);
        // The element of a set is its own key, so it is the same for as long as the instance is.
        if matches!(self.evaluate(&expr, &place).kind(), Kind::Set(_)) {
            return;
        }
        self.repetition(&focus.within(Step::of_instance(key)), place, out);
    }

    pub(crate) fn reference(
        &mut self,
        module: &ModuleInstance,
        subject: Reference,
        focus: &Focus,
        out: &mut Findings,
    ) {
        let key = (module.clone(), subject, focus.clone());
        if let Some(findings) = self.by_reference.get(&key) {
            return out.extend(findings.clone());
        }
        // Instances of modules can feed each other, which would recurse for ever without this entry.
        self.by_reference.insert(key.clone(), Findings::default());
        let mut findings = Findings::default();
        match &key.1 {
            Reference::Resource(local) => {
                self.resource(&local.in_instance(module), focus, &mut findings);
            }
            Reference::ModuleCall(call) => self.module_call(module, call, focus, &mut findings),
            Reference::Variable(name) if module.is_root() => self.input(name, focus, &mut findings),
            subject @ (Reference::Variable(_) | Reference::Local(_) | Reference::Output(_)) => {
                findings = self.named_value(module, subject, focus);
            }
            _ => {}
        }
        self.by_reference.insert(key, findings.clone());
        out.extend(findings);
    }

    /// A local, an output, or the variable of a called module.
    fn named_value(
        &mut self,
        module: &ModuleInstance,
        subject: &Reference,
        focus: &Focus,
    ) -> Findings {
        let mut findings = Findings::default();
        let Some(node) = self.facts.context.config.module(&module.path()) else {
            return findings;
        };
        let is_same = self.has_same_result(module, subject);
        let value = self.facts.inspector.value(module, subject);
        let focus = &value.map_or(focus.clone(), |value| focus.up_to_set(&value));
        if is_same == Some(true) || focus.is_only_presence() {
            return findings;
        }
        let (expr, place) = match subject {
            Reference::Local(name) if let Some(local) = node.locals.get(name) => (
                &local.value,
                Place::new(module, Declaration::Local(name.clone())),
            ),
            Reference::Output(name) if let Some(output) = node.outputs.get(name) => (
                &output.value,
                Place::new(module, Declaration::Output(name.clone())),
            ),
            Reference::Variable(name) => {
                return self.module_variable(module, name, focus, is_same == Some(false));
            }
            _ => return findings,
        };
        let place = self.enter_declaration(focus, place, &mut findings);
        let mut read = Findings::default();
        self.inside(expr, focus, &place, &mut read);
        self.with_hop(
            findings,
            read,
            self.facts.hops.named(module, subject),
            &place,
        )
    }

    /// Adds what was found in an argument's expression, with the argument on the way to it.
    pub(super) fn add_through_argument(
        &self,
        name: &str,
        expr: &Expr,
        read: Findings,
        place: &Place,
        out: &mut Findings,
    ) {
        if read.is_empty() {
            return;
        }
        let hop = self.facts.hops.argument(expr, || {
            let subject = match &place.declaration {
                Declaration::Resource(local) | Declaration::ResourceRepetition(local)
                    if local.mode == Mode::Data =>
                {
                    format!("{local}: {name}")
                }
                Declaration::CallRepetition(call) => format!("module.{call}: {name}"),
                Declaration::Provider(provider) => format!("provider {provider}: {name}"),
                _ => name.to_owned(),
            };
            let hop = Hop::new(HopKind::Argument, subject).at(expr.span);
            if self.facts.unquoted.covers(expr.span) {
                return hop;
            }
            hop.quoting([expr.span])
        });
        out.extend(self.with_hop(Findings::default(), read, Some(hop), place));
    }

    /// Puts a declaration on the way to what it reads, but not to the edits in its own text.
    pub(super) fn with_hop(
        &self,
        mut own: Findings,
        read: Findings,
        hop: Option<usize>,
        place: &Place,
    ) -> Findings {
        let (mut edits, mut others) = (Findings::default(), Findings::default());
        for finding in read.0 {
            let is_own = finding.via.is_empty() && self.drafts.is_edit_in(&finding.found, place);
            if is_own { &mut edits } else { &mut others }.add(finding);
        }
        own.extend(edits);
        own.extend(others.through(hop));
        own
    }

    /// `None` unless both results are known.
    fn has_same_result(&mut self, module: &ModuleInstance, subject: &Reference) -> Option<bool> {
        let recorded = self.past.inputs();
        let key = self.facts.keys.result(module, &subject.to_string());
        if !recorded.has(key) {
            return None;
        }
        let facts = self.facts;
        *self.results.entry(key).or_insert_with(|| {
            let digest = digest_value(key, &facts.inspector.value(module, subject)?)?;
            Some(recorded.holds(key, Shape::Whole, digest))
        })
    }

    fn module_call(
        &mut self,
        module: &ModuleInstance,
        call: &Name,
        focus: &Focus,
        out: &mut Findings,
    ) {
        let subject = Reference::ModuleCall(call.clone());
        let declaration = Declaration::CallRepetition(call.clone());
        let (key, focus) = self.pick_instances(module, &subject, declaration, focus, out);
        if focus.is_only_presence() || (focus.steps.is_empty() && focus.extent == Extent::Size) {
            return;
        }
        let keys = match key {
            Some(key) => vec![key],
            None => self.facts.inspector.call_keys(module, call).collect(),
        };
        let config = &self.facts.context.config;
        let Some(callee) = config.module(&module.path().child(call.clone())) else {
            return;
        };
        let (step, rest) = focus.split();
        let names = match step {
            Step::At(name) => vec![name],
            Step::Any => callee.outputs.keys().cloned().collect(),
        };
        for key in keys {
            let inner = module.child(call.clone(), key);
            for name in &names {
                self.reference(&inner, Reference::Output(name.clone()), &rest, out);
            }
        }
    }

    /// The instance of a block or a call that matters, or `None` for all, and what matters of it.
    /// Where it also matters which instances there are, that is searched too.
    pub(super) fn pick_instances(
        &mut self,
        module: &ModuleInstance,
        subject: &Reference,
        declaration: Declaration,
        focus: &Focus,
        out: &mut Findings,
    ) -> (Option<InstanceKey>, Focus) {
        let (step, rest) = focus.split();
        let key = match (self.repetition_of_subject(module, subject), &step) {
            (None | Some(Repetition::Single), _) => {
                return (Some(InstanceKey::None), focus.clone());
            }
            (Some(Repetition::Count(_)), Step::At(name)) => name.parse().ok().map(InstanceKey::Int),
            (_, Step::At(name)) => Some(InstanceKey::Str(name.clone())),
            (_, Step::Any) => None,
        };
        let is_stored = key
            .as_ref()
            .is_some_and(|key| self.stays(module, subject, key));
        if !is_stored {
            let place = Place::new(module, declaration);
            self.repetition(&Focus::presence_of(step), place, out);
        }
        (key, rest)
    }

    /// Whether an instance was there before the plan, and is still wanted.
    fn stays(&self, module: &ModuleInstance, subject: &Reference, key: &InstanceKey) -> bool {
        let facts = self.facts;
        match subject {
            Reference::Resource(local) => {
                let instance = local.in_instance(module).instance(key.clone());
                let is_stored = facts.plan.prior_state.current(&instance).is_some()
                    || facts.stored.current(&instance).is_some();
                is_stored && facts.inspector.instance_scope(&instance).is_some()
            }
            Reference::ModuleCall(call) => {
                let inner = module.child(call.clone(), key.clone());
                facts.stored_modules.contains(&inner) && facts.inspector.scope(&inner).is_some()
            }
            _ => false,
        }
    }
}
