//! Following an argument back to the source that gives it, to find the edits that would give it
//! another value.
//!
//! Expressions are followed as the plan evaluated them. Whatever computes a value, rather than
//! passing one on, ends the search.

mod bodies;
mod calls;
mod constructors;
mod loops;
mod references;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::loops::Turns;
use super::parts::Part;
use super::remedy::{Edit, Remedy, Setting, Site};
use super::sameness::is_same;
use crate::fix::Planned;
use crate::plan::Change;
use planwalk_lang::addr::{ModuleInstance, Name, ResourceInstance};
use planwalk_lang::diag::{FileId, Span};
use planwalk_lang::eval;
use planwalk_lang::patch::{Spelling, WrittenBlocks};
use planwalk_lang::schema;
use planwalk_lang::syntax::{Block, Body, Expr, ExprKind, UnaryOp};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Step, Value, convert};

/// Alternatives multiply along the way, so the search for one part visits no more expressions.
const STEPS: usize = 2_000;

/// Remedies, the likeliest first, or else a clause that says why there is none.
pub(super) type Found = Result<Vec<Remedy>, String>;

pub(super) struct Follower<'a> {
    planned: Planned<'a>,
    written: WrittenBlocks<'a>,
    steps_left: usize,
    /// Many instances lead to one large map, so these three are worked out once.
    values: RefCell<FxHashMap<SharedExpr, Value>>,
    loops: FxHashMap<SharedExpr, Rc<Turns>>,
    variables_files: FxHashMap<FileId, Option<Body>>,
}

/// An expression that has one value for all the resource instances that lead to it.
type SharedExpr = (Span, ModuleInstance, Owner);

/// What the value of an expression is to have at a path. `None` removes the key or element.
#[derive(Clone)]
struct Goal {
    path: Vec<Step>,
    value: Option<Value>,
}

/// Where an expression is written.
#[derive(Clone)]
struct Place {
    module: ModuleInstance,
    owner: Owner,
    variables: Vec<Rc<LoopVariable>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Owner {
    Module,
    Resource(ResourceInstance),
    /// The call that makes this module instance.
    Call(ModuleInstance),
    /// A default or a variables file, where nothing can be referred to.
    Constant,
}

struct LoopVariable {
    name: Name,
    value: Value,
    /// The collection that it is an element of. A key, or the element of a set, has no place there.
    origin: Option<(Expr, Step, Place)>,
    /// A dynamic block's iterator holds the element as its `value`.
    is_iterator: bool,
}

impl Goal {
    fn new(path: &[Step], value: Option<&Value>) -> Self {
        Self {
            path: path.to_vec(),
            value: value.cloned(),
        }
    }

    /// The same goal, for the value that has this one at `steps`.
    fn within(&self, steps: &[Step]) -> Self {
        Self::new(&[steps, &self.path].concat(), self.value.as_ref())
    }

    fn split(&self) -> Option<(&Step, Self)> {
        let (first, rest) = self.path.split_first()?;
        Some((first, Self::new(rest, self.value.as_ref())))
    }

    fn is_removal(&self) -> bool {
        self.path.is_empty() && self.value.is_none()
    }

    /// The value, if it is wanted for all of the expression.
    fn whole(&self) -> Option<&Value> {
        self.value.as_ref().filter(|_| self.path.is_empty())
    }
}

impl Place {
    fn new(module: &ModuleInstance, owner: Owner) -> Self {
        Self {
            module: module.clone(),
            owner,
            variables: Vec::new(),
        }
    }

    fn with(&self, variable: LoopVariable) -> Self {
        let mut inner = self.clone();
        inner.variables.push(Rc::new(variable));
        inner
    }

    /// The expressions inside a JSON string need not have spans of their own.
    fn shared(&self, expr: &Expr) -> Option<SharedExpr> {
        let is_shared = self.variables.is_empty()
            && !matches!(self.owner, Owner::Resource(_))
            && self.spelling(expr.span) == Spelling::Native;
        is_shared.then(|| (expr.span, self.module.clone(), self.owner.clone()))
    }

    fn spelling(&self, span: Span) -> Spelling {
        match self.owner {
            _ if !span.file_name().ends_with(".json") => Spelling::Native,
            Owner::Constant => Spelling::JsonText,
            _ => Spelling::JsonTemplate,
        }
    }
}

impl<'a> Follower<'a> {
    pub(super) fn new(planned: Planned<'a>) -> Self {
        Self {
            planned,
            written: WrittenBlocks::new(&planned.context.config),
            steps_left: 0,
            values: RefCell::default(),
            loops: FxHashMap::default(),
            variables_files: FxHashMap::default(),
        }
    }

    /// A resource's block as it is written, and then those that override it.
    pub(super) fn blocks_of(&mut self, instance: &ResourceInstance) -> Vec<Block> {
        let local = &instance.resource.local;
        self.find_blocks(
            instance.module(),
            "resource",
            &[&local.type_name, &local.name],
        )
    }

    fn find_blocks(&mut self, module: &ModuleInstance, kind: &str, labels: &[&str]) -> Vec<Block> {
        match self.planned.context.config.module(&module.path()) {
            Some(node) => self.written.find(node, kind, labels),
            None => Vec::new(),
        }
    }

    pub(super) fn follow(&mut self, change: &Change, schema: &schema::Block, part: &Part) -> Found {
        let instance = &change.address.instance;
        let merged = (self.planned.context.config).resource(&instance.resource.config());
        let blocks = self.blocks_of(instance);
        let (Some(merged), Some(block)) = (merged, blocks.first()) else {
            return Err("it has no block".to_owned());
        };
        self.steps_left = STEPS;
        let body = bodies::Written {
            block,
            body: &merged.body,
            schema: Some(schema),
            planned: &change.after,
            place: &Place::new(instance.module(), Owner::Resource(instance.clone())),
        };
        self.body(body, &Goal::new(part.path.steps(), part.real.as_ref()))
    }

    fn expr(&mut self, expr: &Expr, goal: &Goal, place: &Place) -> Found {
        if self.steps_left == 0 {
            return Err(computed(expr.span));
        }
        self.steps_left -= 1;
        with_stack(|| match expr.kind() {
            _ if is_literal(expr, place) => {
                let current = self.evaluate(expr, place);
                self.set(Site::Literal(expr.clone()), current, goal, place)
            }
            ExprKind::Parenthesized(inner) | ExprKind::TemplateWrap(inner) => {
                self.expr(inner, goal, place)
            }
            // What is inside a JSON string cannot be edited by itself.
            ExprKind::JsonString(_) => match expr.children()[..] {
                [template] if is_wrapped_reference(template) => self.expr(template, goal, place),
                _ => Err(computed(expr.span)),
            },
            ExprKind::Variable(_) => self.traversal(expr, expr, &[], goal, place),
            ExprKind::Traversal { source, steps } => {
                self.traversal(expr, source, steps, goal, place)
            }
            ExprKind::Tuple(items) => self.tuple(expr, items, goal, place),
            ExprKind::Object(items) => self.object(expr, items, goal, place),
            ExprKind::For(each) => self.for_expression(expr, each, goal, place),
            ExprKind::Call(call) => self.call(expr, call, goal, place),
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => match self.evaluate(condition, place).as_bool() {
                Some(true) => self.expr(then, goal, place),
                Some(false) => self.expr(otherwise, goal, place),
                None => Err(computed(expr.span)),
            },
            _ => Err(computed(expr.span)),
        })
    }

    /// It is unknown if it cannot be worked out.
    fn evaluate(&self, expr: &Expr, place: &Place) -> Value {
        let Some(shared) = place.shared(expr) else {
            return self.evaluate_anew(expr, place);
        };
        let mut values = self.values.borrow_mut();
        let value = values.entry(shared);
        value
            .or_insert_with(|| self.evaluate_anew(expr, place))
            .clone()
    }

    fn evaluate_anew(&self, expr: &Expr, place: &Place) -> Value {
        let inspector = self.planned.inspector;
        let scope = match &place.owner {
            Owner::Constant => return eval::constant(expr).unwrap_or_else(|_| Value::dynamic()),
            Owner::Module => inspector.scope(&place.module),
            Owner::Resource(instance) => inspector.instance_scope(instance),
            Owner::Call(callee) => inspector.call_scope(callee),
        };
        let variables = place.variables.iter();
        let variables = variables.map(|it| (it.name.clone(), it.value.clone()));
        match scope {
            Some(scope) => eval::evaluate_part(expr, &*scope, variables),
            None => Value::dynamic(),
        }
    }

    fn set(&self, site: Site, current: Value, goal: &Goal, place: &Place) -> Found {
        let span = match &site {
            Site::Literal(expr) | Site::NewItem(expr, _) => expr.span,
            Site::NewArgument(block, _) => block.span,
        };
        if goal.value.is_none() && current.get_path(&goal.path.clone().into()).is_none() {
            return Err(format!("it is not written at {span}"));
        }
        let setting = Setting {
            site,
            spelling: place.spelling(span),
            current,
            path: goal.path.clone(),
            value: goal.value.clone(),
        };
        self.edit(Edit::Set(setting), span, place)
    }

    fn edit(&self, edit: Edit, span: Span, place: &Place) -> Found {
        let module = place.module.path();
        if !self.planned.context.config.is_own_module(&module) {
            return Err(format!("an installed module decides it, at {span}"));
        }
        let needs_block = match &edit {
            Edit::Set(setting) => matches!(setting.site, Site::NewArgument(..)),
            edit => matches!(edit, Edit::AddBlock(..) | Edit::RemoveBlock(_)),
        };
        if needs_block && place.spelling(span) != Spelling::Native {
            return Err(in_json(span));
        }
        Ok(vec![Remedy {
            edits: vec![edit],
            depth: module.names().len(),
        }])
    }
}

fn is_literal(expr: &Expr, place: &Place) -> bool {
    let is_plain = |inner: &&Expr| matches!(inner.kind(), ExprKind::Literal(_));
    match expr.kind() {
        ExprKind::Literal(_) => true,
        ExprKind::Unary(UnaryOp::Negate, inner) => is_plain(&inner),
        ExprKind::JsonString(_) => {
            matches!(place.owner, Owner::Constant) || expr.children().iter().all(is_plain)
        }
        _ => false,
    }
}

fn is_wrapped_reference(template: &Expr) -> bool {
    matches!(template.kind(), ExprKind::TemplateWrap(inner) if matches!(inner.kind(), ExprKind::Traversal { .. }))
}

/// Whether an expression's value becomes `wanted` once it is converted to that type.
fn gives(value: &Value, wanted: &Value) -> bool {
    let converted = convert(value, wanted.ty());
    is_same(Some(converted.as_ref().unwrap_or(value)), Some(wanted))
}

/// For each value, the element of `wanted` that it gives. Most are found by hash, as a list may be long.
fn elements_given<'v, 'w>(
    values: impl Iterator<Item = &'v Value>,
    wanted: &'w Value,
) -> impl Iterator<Item = Option<&'w Value>> {
    let elements: FxHashSet<_> = wanted.children().collect();
    let ty = wanted.children().next().map(Value::ty);
    values.map(move |value| {
        let converted = ty.and_then(|ty| convert(value, ty).ok());
        let equal = elements.get(converted.as_ref().unwrap_or(value)).copied();
        equal.or_else(|| wanted.children().find(|it| gives(value, it)))
    })
}

pub(super) fn in_json(block: Span) -> String {
    format!(
        "{} is JSON, in which only values are edited",
        block.file_name()
    )
}

fn computed(span: Span) -> String {
    format!("its value is computed at {span}")
}

/// Any one of several ways will do. An edit in a caller comes before one in its module, which other
/// callers share.
fn any_of(ways: Vec<Found>) -> Found {
    let mut remedies = Vec::new();
    let mut reason = None;
    for way in ways {
        match way {
            Ok(found) => remedies.extend(found),
            Err(why) => reason = reason.or(Some(why)),
        }
    }
    remedies.sort_by_key(|remedy| remedy.depth);
    match reason {
        Some(reason) if remedies.is_empty() => Err(reason),
        _ => Ok(remedies),
    }
}

/// Each of several things has to be done, in its likeliest way.
fn all_of(needs: Vec<Found>) -> Found {
    let mut whole = Remedy::default();
    for need in needs {
        if let Some(remedy) = need?.into_iter().next() {
            whole.edits.extend(remedy.edits);
            whole.depth = whole.depth.max(remedy.depth);
        }
    }
    Ok(vec![whole])
}
