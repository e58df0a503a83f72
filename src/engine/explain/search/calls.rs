//! Following a function call to the arguments that its result comes from.

use super::drafts::Draft;
use super::focus::child;
use super::{Findings, Focus, Place, Search, Step};
use crate::plan::CauseKind;
use crate::record::digest_directory;
use planwalk_lang::addr::Reference;
use planwalk_lang::diag::{Diagnostic, Span};
use planwalk_lang::eval::functions::{self, FunctionContext};
use planwalk_lang::eval::{self, ProviderFunction, Scope};
use planwalk_lang::state::record::Shape;
use planwalk_lang::syntax::{Call, Expr};
use planwalk_lang::value::Value;

impl Search<'_> {
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        call: &Call,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) {
        let name = call.core_name();
        match (name, &call.arguments[..]) {
            _ if call.expand_final => self.operands(expr, place, out),
            ("tomap" | "tolist" | "sensitive" | "nonsensitive", [only]) => {
                self.expr(only, focus, place, out);
            }
            ("length" | "keys", [only]) => self.expr(only, &Focus::size(), place, out),
            ("merge", maps) => self.merge(maps, focus, place, out),
            ("concat", lists) => self.concat(lists, focus, place, out),
            ("lookup", [map, key, default @ ..]) => {
                self.whole(key, place, out);
                let step = Step::of_key(&self.evaluate(key, place));
                self.expr(map, &focus.within(step.clone()), place, out);
                if !self.has(map, &step, place) {
                    for default in default {
                        self.expr(default, focus, place, out);
                    }
                }
            }
            ("element", [list, index]) => {
                self.whole(index, place, out);
                let index = Step::of_key(&self.evaluate(index, place)).as_position();
                let length = self.evaluate(list, place).count().filter(|it| *it > 0);
                let mut step = Step::Any;
                if let (Some(index), Some(length)) = (index, length) {
                    step = Step::position(index % length);
                    if index >= length {
                        self.expr(list, &Focus::size(), place, out);
                    }
                }
                self.expr(list, &focus.within(step), place, out);
            }
            ("try" | "coalesce" | "coalescelist", choices) => {
                for choice in choices {
                    self.expr(choice, focus, place, out);
                    let value = self.evaluate(choice, place);
                    let is_empty = value.is_null()
                        || (name == "coalesce" && value.as_str() == Some(""))
                        || (name == "coalescelist" && value.count() == Some(0));
                    let has_failed = value.is_unknown() && value.is_untyped();
                    if !has_failed && (name == "try" || !is_empty) {
                        break;
                    }
                }
            }
            _ => self.operands(expr, place, out),
        }
        self.outside_world(expr, call, place, out);
    }

    fn has(&mut self, collection: &Expr, step: &Step, place: &Place) -> bool {
        let collection = self.evaluate(collection, place);
        matches!(step, Step::At(name) if child(&collection, name).is_some())
    }

    /// The last map that has a key gives its value, and any later one may have had it before.
    fn merge(&mut self, maps: &[Expr], focus: &Focus, place: &Place, out: &mut Findings) {
        let (step, _) = focus.split();
        for map in maps.iter().rev() {
            self.expr(map, focus, place, out);
            if self.has(map, &step, place) {
                break;
            }
        }
    }

    fn concat(&mut self, lists: &[Expr], focus: &Focus, place: &Place, out: &mut Findings) {
        let (step, rest) = focus.split();
        let mut position = step.as_position();
        for list in lists {
            match (position, self.evaluate(list, place).count()) {
                (Some(at), Some(length)) if at < length => {
                    return self.expr(list, &rest.within(Step::position(at)), place, out);
                }
                (Some(at), Some(length)) => {
                    self.expr(list, &Focus::size(), place, out);
                    position = Some(at - length);
                }
                _ => {
                    self.expr(list, &rest.within(Step::Any), place, out);
                    position = None;
                }
            }
        }
    }

    /// What a function reads besides its arguments.
    fn outside_world(&mut self, expr: &Expr, call: &Call, place: &Place, out: &mut Findings) {
        let name = call.core_name();
        let is_different_each_time = match name {
            "timestamp" | "plantimestamp" | "uuid" | "bcrypt" => true,
            // Only such a function makes a template unknown when its variables are known.
            "templatefile" | "templatestring" => {
                let mut arguments = call.arguments.iter();
                arguments.all(|it| self.evaluate(it, place).is_wholly_known())
                    && self.evaluate(expr, place).is_unknown()
            }
            _ => false,
        };
        if is_different_each_time {
            let draft = Draft::new(
                CauseKind::Function,
                format!("{name}()"),
                "differs on every run",
            );
            self.report(draft.at(call.name_span), out);
        }
        if name == "abspath" {
            self.directory("abspath()", call.name_span, out);
        }
        if functions::reads_files(name) && (self.has_file_changes || self.past.is_unrecorded()) {
            self.files(expr, call, place, out);
        }
    }

    pub(super) fn directory(&mut self, subject: &str, span: Span, out: &mut Findings) {
        let key = self.facts.keys.directory();
        let digest = digest_directory(key, self.facts.context);
        let recorded = self.past.inputs();
        if recorded.has(key) && !recorded.holds(key, Shape::Whole, digest) {
            let words = "differs: the last apply ran in another directory";
            self.report(
                Draft::new(CauseKind::Function, subject, words).at(span),
                out,
            );
        }
    }

    /// The call is made again to see what it reads, since a template can read further files.
    fn files(&mut self, expr: &Expr, call: &Call, place: &Place, out: &mut Findings) {
        let Some((path, scope)) = call.arguments.first().zip(self.scope(place)) else {
            return;
        };
        let path = self.evaluate(path, place);
        let key = (place.module.clone(), expr.id, path.to_string());
        if let Some(findings) = self.by_call.get(&key) {
            return out.extend(findings.clone());
        }
        let environment = &self.facts.context.environment;
        let watched = WatchedScope {
            context: FunctionContext {
                environment: environment.with_new_read_log(),
                ..scope.function_context().clone()
            },
            scope: &*scope,
        };
        eval::evaluate_part(expr, &watched, place.loop_values());
        let mut findings = Findings::default();
        for file in watched.context.environment.reads().answers() {
            let name = environment.relative(&file.path);
            let draft = if self.past.has_changed(&self.facts.keys, environment, &file) {
                let words = match file.search.as_deref() {
                    None | Some("") if file.fingerprint.is_empty() => "was removed",
                    None => "changed",
                    Some("") => "was added",
                    Some(_) => "has other files",
                };
                let mut draft = Draft::new(CauseKind::File, &name, words);
                draft.is_uncommitted = self.past.is_unrecorded();
                if file.search.is_none() {
                    draft = draft.at_line(&name, 1);
                }
                let dir = self.facts.context.config.module(&place.module.path());
                let is_own =
                    dir.is_some_and(|node| file.path.starts_with(environment.path(&node.dir)));
                let upgrade = self.module_change(&place.module.path()).filter(|_| is_own);
                upgrade.unwrap_or(draft)
            } else if self.past.is_unrecorded() {
                Draft::read(name)
            } else {
                continue;
            };
            self.report(draft, &mut findings);
        }
        self.by_call.insert(key, findings.clone());
        out.extend(findings);
    }
}

/// A scope whose functions note their reads in a log of their own.
struct WatchedScope<'a> {
    scope: &'a dyn Scope,
    context: FunctionContext,
}

impl Scope for WatchedScope<'_> {
    fn resolve(&self, reference: &Reference, span: Span) -> Result<Value, Diagnostic> {
        self.scope.resolve(reference, span)
    }

    fn function_context(&self) -> &FunctionContext {
        &self.context
    }

    fn provider_function(
        &self,
        provider: &str,
        name: &str,
    ) -> Result<ProviderFunction, Diagnostic> {
        self.scope.provider_function(provider, name)
    }
}
