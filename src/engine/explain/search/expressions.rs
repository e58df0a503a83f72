//! Following an expression to the parts of it that its value comes from.

use std::rc::Rc;

use super::{Draft, Findings, Focus, Place, Search, Step};
use crate::plan::CauseKind;
use crate::record::literal_entries;
use planwalk_lang::syntax::{BinaryOp, Expr, ExprKind, TemplatePart};
use planwalk_lang::system::with_stack;

impl Search<'_> {
    pub(super) fn expr(&mut self, expr: &Expr, focus: &Focus, place: &Place, out: &mut Findings) {
        let is_costly = matches!(
            expr.kind(),
            ExprKind::For(_) | ExprKind::Call(_) | ExprKind::Tuple(_)
        );
        if !(is_costly && place.is_shared()) {
            return self.afresh(expr, focus, place, out);
        }
        let key = (place.module.clone(), expr.id, focus.clone());
        if !self.by_expr.contains_key(&key) {
            let mut findings = Findings::default();
            self.afresh(expr, focus, place, &mut findings);
            self.by_expr.insert(key.clone(), findings);
        }
        out.extend(self.by_expr[&key].clone());
    }

    fn afresh(&mut self, expr: &Expr, focus: &Focus, place: &Place, out: &mut Findings) {
        if self.steps_left == 0 || self.facts.context.control.is_stopping() {
            let words = "Too much is read to find every cause";
            return self.report(Draft::new(CauseKind::Unchanged, "", words), out);
        }
        self.steps_left -= 1;
        let part = place.part.as_ref().and_then(|part| part.child_for(expr));
        with_stack(|| match part {
            Some(part) => {
                let place = self.enter(part, focus, place, out);
                self.inside(expr, focus, &place, out);
            }
            None => self.inside(expr, focus, place, out),
        });
    }

    /// Like [`Self::expr`], where all of the value matters.
    pub(super) fn whole(&mut self, expr: &Expr, place: &Place, out: &mut Findings) {
        self.expr(expr, &Focus::whole(), place, out);
    }

    pub(super) fn operands(&mut self, expr: &Expr, place: &Place, out: &mut Findings) {
        for child in expr.children() {
            self.whole(child, place, out);
        }
    }

    /// Goes on in an expression whose own text has been compared.
    pub(super) fn inside(&mut self, expr: &Expr, focus: &Focus, place: &Place, out: &mut Findings) {
        if focus.is_only_presence() {
            return;
        }
        match expr.kind() {
            ExprKind::Literal(_) => {}
            ExprKind::Parenthesized(_) | ExprKind::TemplateWrap(_) | ExprKind::JsonString(_) => {
                for inner in expr.children() {
                    self.expr(inner, focus, place, out);
                }
            }
            ExprKind::Variable(_) => self.traversal(expr, &[], focus, place, out),
            ExprKind::Traversal { source, steps } => {
                self.traversal(source, steps, focus, place, out);
            }
            ExprKind::Tuple(items) => {
                let (step, rest) = focus.split();
                let picked = step
                    .as_position()
                    .map(|at| items.get(at..=at).unwrap_or_default());
                for item in picked.unwrap_or(items) {
                    self.expr(item, &rest, place, out);
                }
            }
            ExprKind::Object(_) => self.object(expr, focus, place, out),
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                for branch in self.taken_branches(condition, [then, otherwise], place, out) {
                    self.expr(branch, focus, place, out);
                }
            }
            ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                // An operand that decides the result by itself leaves the other no say.
                let deciding = Some(*operator == BinaryOp::Or);
                let decides =
                    [left, right].map(|it| self.evaluate(it, place).as_bool() == deciding);
                for (operand, is_deciding) in [left, right].into_iter().zip(decides) {
                    if is_deciding || decides == [false, false] {
                        self.whole(operand, place, out);
                    }
                }
            }
            ExprKind::Unary(..) | ExprKind::Binary(..) => self.operands(expr, place, out),
            ExprKind::Template(parts) => self.template(parts, place, out),
            ExprKind::Call(call) => self.call(expr, call, focus, place, out),
            ExprKind::For(each) => self.for_expression(expr, each, focus, place, out),
        }
    }

    /// Searches a condition, and gives the branch that it takes, or both if that is not known.
    fn taken_branches<T>(
        &mut self,
        condition: &Expr,
        [then, otherwise]: [T; 2],
        place: &Place,
        out: &mut Findings,
    ) -> Vec<T> {
        self.whole(condition, place, out);
        match self.evaluate(condition, place).as_bool() {
            Some(true) => vec![then],
            Some(false) => vec![otherwise],
            None => vec![then, otherwise],
        }
    }

    fn object(&mut self, expr: &Expr, focus: &Focus, place: &Place, out: &mut Findings) {
        let entries = self.entries.entry(expr.id).or_insert_with(|| {
            let entries = literal_entries(expr)?.into_iter();
            let owned = entries.map(|(name, value)| (name.to_owned(), value.clone()));
            Some(Rc::new(owned.collect()))
        });
        let (step, rest) = focus.split();
        if let (Some(entries), Step::At(name)) = (entries.clone(), &step) {
            if let Some(value) = entries.get(&**name) {
                self.expr(value, &rest, place, out);
            }
            return;
        }
        for item in expr.as_object().unwrap_or_default() {
            self.whole(&item.key, place, out);
            let key = Step::of_key(&self.evaluate(&item.key, place));
            if step == Step::Any || key == Step::Any || key == step {
                self.expr(&item.value, &rest, place, out);
            }
        }
    }

    fn template(&mut self, parts: &[TemplatePart], place: &Place, out: &mut Findings) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(expr) => self.whole(expr, place, out),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    for branch in self.taken_branches(condition, [then, otherwise], place, out) {
                        with_stack(|| self.template(branch, place, out));
                    }
                }
                TemplatePart::For {
                    key_name,
                    value_name,
                    collection,
                    body,
                } => {
                    self.expr(collection, &Focus::size(), place, out);
                    for element in self.some_elements(collection, place) {
                        let names = (key_name.as_ref(), value_name);
                        let place = element.bind(names, collection, place);
                        with_stack(|| self.template(body, &place, out));
                    }
                }
            }
        }
    }
}
