//! Comparing pieces of source with the baseline.

use std::rc::Rc;

use super::drafts::{Draft, LOST_A_KEY};
use super::{Findings, Focus, Place, Search, Step};
use crate::plan::CauseKind;
use crate::record::{
    Comparison, Declaration, Part, REPETITIONS, digest_ignore_changes, digest_source,
    module_version, repetition_name,
};
use planwalk_lang::addr::{LocalResource, ModuleInstance, ModulePath};
use planwalk_lang::config::Repetition;
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_lang::diag::Span;
use planwalk_lang::state::record::{Key, Shape};

impl Search<'_> {
    fn part(&mut self, place: &Place) -> Option<Rc<Part>> {
        let facts = self.facts;
        let key = (place.module.path(), place.declaration.clone());
        let part = self
            .parts
            .entry(key)
            .or_insert_with_key(|(path, declaration)| {
                let node = facts.context.config.module(path)?;
                Part::of(node, declaration, facts.keys.of(path, declaration))
            });
        part.clone()
    }

    /// The place inside a declaration. One that the baseline lacks may just not have been read
    /// then, so it is no edit.
    pub(super) fn enter_declaration(
        &mut self,
        focus: &Focus,
        place: Place,
        out: &mut Findings,
    ) -> Place {
        match self.part(&place) {
            Some(part) if self.past.inputs().has(part.key) => self.enter(&part, focus, &place, out),
            _ => {
                if let Some(upgrade) = self.module_change(&place.module.path()) {
                    self.report(upgrade, out);
                }
                place
            }
        }
    }

    /// Compares a part itself, and gives the place inside it.
    pub(super) fn enter(
        &mut self,
        part: &Rc<Part>,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) -> Place {
        let recorded = self.past.inputs();
        let (step, _) = focus.split();
        match part.compare(recorded) {
            Comparison::Absent => self.edit(part, "added", place, out),
            _ if focus.is_only_presence() => {}
            Comparison::Same => {}
            Comparison::SameOutside => return place.in_part(Some(part)),
            Comparison::Edited => self.edit(part, "edited", place, out),
            Comparison::Resized if part.shape == Shape::Keys => {
                match &step {
                    Step::At(name) if part.children.contains_key(&**name) => {}
                    Step::At(name) if recorded.has(part.key.child(name)) => {
                        let path = Part::path_to(&part.path, name);
                        self.removal(part.key.child(name), &path, part.span, place, out);
                    }
                    Step::Any if part.has_lost_keys(recorded) => {
                        let words = if part.expr.is_none() {
                            "lost an argument"
                        } else {
                            LOST_A_KEY
                        };
                        self.edit(part, words, place, out);
                    }
                    _ => {}
                }
                return place.in_part(Some(part));
            }
            Comparison::Resized => self.resized_list(part, &step, place, out),
        }
        place.in_part(None)
    }

    /// Elements shift when one joins or leaves, so the list counts as one edit.
    fn resized_list(&mut self, part: &Rc<Part>, step: &Step, place: &Place, out: &mut Findings) {
        let recorded = self.past.inputs();
        let is_same = |at: usize| {
            part.children
                .get(&at.to_string())
                .map(|it| it.is_same(recorded))
        };
        if step
            .as_position()
            .is_some_and(|at| is_same(at) == Some(true))
        {
            return;
        }
        if part.expr.is_some() {
            return self.edit(part, "edited", place, out);
        }
        let count = part.children.len();
        let words = if recorded.has(part.key.child(&count.to_string())) {
            "lost a block"
        } else if recorded.has(part.key.child(&(count - 1).to_string())) {
            "edited"
        } else {
            "gained a block"
        };
        let first = (0..count).find(|at| is_same(*at) == Some(false));
        let span = first.map_or(part.span, |at| part.children[&at.to_string()].span);
        let draft = self.edit_draft(&part.path, words, span, place);
        self.report_edit(draft, place, out);
    }

    fn edit(&mut self, part: &Part, words: &str, place: &Place, out: &mut Findings) {
        let mut draft = self.edit_draft(&part.path, words, part.span, place);
        if part.expr.is_some() {
            draft.new_text = part.expr.clone();
            draft.key = Some(part.key);
        }
        self.report_edit(draft, place, out);
    }

    pub(super) fn removal(
        &mut self,
        key: Key,
        path: &str,
        span: Span,
        place: &Place,
        out: &mut Findings,
    ) {
        let mut draft = self.edit_draft(path, "removed", span, place);
        draft.key = Some(key);
        self.report_edit(draft, place, out);
    }

    pub(super) fn edit_draft(&self, path: &str, words: &str, span: Span, place: &Place) -> Draft {
        let module = place.module.path();
        let secrets = self.facts.secrets;
        let mut is_secret = secrets.contains(&module, &place.declaration) || secrets.covers(span);
        let mut path = path.to_owned();
        let subject = match &place.declaration {
            Declaration::Variable(name) => format!("var.{name}"),
            Declaration::Local(name) => format!("local.{name}"),
            Declaration::Output(name) => format!("output.{name}"),
            Declaration::ResourceRepetition(local) => local.to_string(),
            Declaration::CallRepetition(call) => format!("module.{call}"),
            Declaration::CallArgument(call, name) => {
                let variable = Declaration::Variable(name.clone());
                is_secret |= secrets.contains(&module.child(call.clone()), &variable);
                format!("module.{call}: {name}")
            }
            Declaration::Provider(provider) => {
                format!("provider {provider}{}", argument(&mut path))
            }
            Declaration::Resource(local) => format!("{local}{}", argument(&mut path)),
        };
        let repetition = self.repetition_of(place).map(repetition_name);
        let subject = match repetition {
            Some(name) if !words.contains(name) && name != "single" => format!("{subject}: {name}"),
            _ => subject,
        };
        // A `moved` block may pair it with another block, so that it differs without an edit.
        let block = match &place.declaration {
            Declaration::Resource(local) => Some(local.to_string()),
            Declaration::CallArgument(call, _) => Some(format!("module.{call}")),
            _ => None,
        };
        let earlier = block.and_then(|block| self.facts.keys.earlier_name(&module, &block));
        let words = match earlier {
            Some(earlier) => format!("is not as in {earlier}, from which it is moved"),
            None => words.to_owned(),
        };
        Draft {
            path,
            is_secret,
            declared: Some((module, place.declaration.clone())),
            is_uncommitted: self.past.is_unrecorded(),
            ..Draft::new(CauseKind::Edit, subject, words).at(span)
        }
    }

    /// What differs in an installed module comes from its new version, and nobody has edited it.
    pub(super) fn report_edit(&mut self, draft: Draft, place: &Place, out: &mut Findings) {
        let upgrade = self.module_change(&place.module.path());
        self.report(upgrade.unwrap_or(draft), out);
    }

    /// The outermost call around a module that has another version or source than it had.
    pub(crate) fn module_change(&self, path: &ModulePath) -> Option<Draft> {
        let config = &self.facts.context.config;
        let recorded = self.past.inputs();
        let mut caller = ModulePath::root();
        for name in path.names() {
            let callee = caller.child(name.clone());
            let node = config.module(&callee)?;
            let call = node.call.as_ref()?;
            let earlier = self
                .past
                .baseline()
                .and_then(|it| it.modules.get(&callee.to_string()));
            let subject = format!("module {}", callee.names().join("."));
            if let Some((then, now)) = earlier.zip(module_version(node))
                && *then != now
            {
                let draft = Draft::new(CauseKind::Module, subject, format!("{then} → {now}"));
                return Some(draft.at(call.span));
            }
            let key = self.facts.keys.call_source(&caller, name);
            let is_local = matches!(node.origin.as_ref()?.source, ModuleSource::Local(_));
            if let Some(digest) = digest_source(key, config.module(&caller)?, name)
                && recorded.has(key)
                && !recorded.holds(key, Shape::Whole, digest)
            {
                let words = if is_local {
                    "has another directory"
                } else {
                    "has another source"
                };
                return Some(Draft::new(CauseKind::Module, subject, words).at(call.source.span));
            }
            caller = callee;
        }
        None
    }

    /// The repetition that a place is in, if it is in one.
    fn repetition_of(&self, place: &Place) -> Option<&Repetition> {
        let node = self.facts.context.config.module(&place.module.path())?;
        match &place.declaration {
            Declaration::ResourceRepetition(local) => Some(&node.resources.get(local)?.repetition),
            Declaration::CallRepetition(call) => Some(&node.calls.get(call)?.repetition),
            _ => None,
        }
    }

    /// How a block or a call was repeated. It is `None` if the baseline does not know the block.
    pub(crate) fn earlier_repetition(&self, place: &Place) -> Option<&'static str> {
        let key = self.facts.keys.of(&place.module.path(), &place.declaration);
        let now = self.repetition_of(place).map(repetition_name);
        let mut names = now.into_iter().chain(REPETITIONS);
        names.find(|name| self.past.inputs().has(key.child(name)))
    }

    /// Why a block or a call has the instances that it has. `focus` is on the `for_each` value.
    pub(crate) fn repetition(&mut self, focus: &Focus, place: Place, out: &mut Findings) {
        let (Some(repetition), Some(part)) =
            (self.repetition_of(&place).cloned(), self.part(&place))
        else {
            return;
        };
        let now = repetition_name(&repetition);
        if let Some(then) = self.earlier_repetition(&place).filter(|then| *then != now) {
            let words = match (then, now) {
                ("single", _) => format!("gained {now}"),
                (_, "single") => format!("lost {then}"),
                _ => format!("went from {then} to {now}"),
            };
            let draft = self.edit_draft("", &words, part.span, &place);
            return self.report_edit(draft, &place, out);
        }
        let (expr, focus) = match &repetition {
            Repetition::Single => return,
            Repetition::Count(expr) => (expr, &Focus::whole()),
            Repetition::ForEach(expr) => (expr, focus),
        };
        let place = self.enter_declaration(focus, place, out);
        let mut read = Findings::default();
        self.inside(expr, focus, &place, &mut read);
        self.add_through_argument(now, expr, read, &place, out);
    }

    /// Finds whether a block ignores other changes than it did.
    pub(crate) fn ignore_changes(
        &mut self,
        module: &ModuleInstance,
        local: &LocalResource,
        out: &mut Findings,
    ) {
        let path = module.path();
        let recorded = self.past.inputs();
        let key = self.facts.keys.ignore_changes(&path, local);
        let Some(node) = self.facts.context.config.module(&path) else {
            return;
        };
        let digest = digest_ignore_changes(key, node, local);
        if let Some(block) = node.resources.get(local)
            && recorded.has(key)
            && !digest.is_some_and(|digest| recorded.holds(key, Shape::Whole, digest))
        {
            let place = Place::new(module, Declaration::Resource(local.clone()));
            let draft = self.edit_draft(".ignore_changes", "edited", block.span, &place);
            self.report_edit(draft, &place, out);
        }
    }
}

/// Takes the argument's name from the start of a path, as `: name`.
fn argument(path: &mut String) -> String {
    let Some(rest) = path.strip_prefix('.') else {
        return String::new();
    };
    let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
    let name = format!(": {name}");
    // Every dynamic block has a `content`, so that step says nothing.
    *path = rest.replace(".content.", ".");
    name
}
