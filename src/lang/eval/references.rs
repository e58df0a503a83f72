//! The references in an expression or body, found without evaluating it.

use crate::addr::{LocalResource, Mode, Reference};
use crate::diag::{Diagnostic, Diagnostics, Span};
use crate::syntax::{
    Block, Body, Expr, ExprKind, StaticStep, StaticTraversal, Step, StepKind, TemplatePart,
};
use crate::system::with_stack;
use crate::value::Name;

/// One mention of something outside the expression, such as `aws_instance.web[0].id`.
#[derive(Clone, Debug)]
pub struct Ref {
    pub subject: Reference,
    /// The attributes and literal indexes that follow the subject.
    pub rest: Vec<StaticStep>,
    /// The steps after `rest`. The first of them is a splat, or an index that must be evaluated.
    pub computed: Vec<Step>,
    /// The subject and `rest`.
    pub span: Span,
}

impl Ref {
    /// Reads a bare traversal, as in `depends_on`.
    pub(crate) fn parse(traversal: &StaticTraversal) -> Result<Ref, Diagnostic> {
        Ref::from_parts(
            &traversal.root,
            traversal.root_span,
            traversal.steps.clone(),
            false,
        )
    }

    /// Like [`Ref::parse`], in a test file.
    pub fn parse_in_test(traversal: &StaticTraversal) -> Result<Ref, Diagnostic> {
        Ref::from_parts(
            &traversal.root,
            traversal.root_span,
            traversal.steps.clone(),
            true,
        )
    }

    /// How many steps of `rest` pick one instance or output: 1 for `x.y[0]` and `module.m.out`,
    /// 2 for `module.m[0].out`, and otherwise 0.
    pub(crate) fn narrow_len(&self) -> usize {
        use StaticStep::{Attribute, Index};
        match (&self.subject, &self.rest[..]) {
            (Reference::Resource(_), [Index(..), ..]) => 1,
            (Reference::ModuleCall(_), [Attribute(..), ..]) => 1,
            (Reference::ModuleCall(_), [Index(..), Attribute(..), ..]) => 2,
            _ => 0,
        }
    }

    /// The attribute or output that a reference picks, even behind a splat or a computed index.
    pub fn picked_name(&self) -> Option<Name> {
        match &self.rest[..] {
            [StaticStep::Attribute(name, _), ..]
            | [StaticStep::Index(..), StaticStep::Attribute(name, _), ..] => Some(name.clone()),
            [StaticStep::Index(..), StaticStep::Index(key, _), ..] => key.as_name().cloned(),
            [StaticStep::Index(..)] => None,
            [] => {
                let (first, following) = self.computed.split_first()?;
                match &first.kind {
                    StepKind::Splat(each) => step_name(each.first()?),
                    _ => step_name(following.first()?),
                }
            }
        }
    }

    fn from_parts(
        root: &Name,
        root_span: Span,
        mut steps: Vec<StaticStep>,
        in_test: bool,
    ) -> Result<Ref, Diagnostic> {
        let span = steps
            .last()
            .map_or(root_span, |step| root_span.to(step_span(step)));
        let name_at = |position: usize| match steps.get(position)? {
            StaticStep::Attribute(name, _) => Some(name.clone()),
            StaticStep::Index(..) => None,
        };
        let (subject, used) = subject(root, name_at, in_test).map_err(|error| error.at(span))?;
        steps.drain(..used);
        Ok(Ref {
            subject,
            rest: steps,
            computed: Vec::new(),
            span,
        })
    }
}

/// The name in `.name` or `["name"]`.
fn step_name(step: &Step) -> Option<Name> {
    match &step.kind {
        StepKind::Attribute(name) => Some(name.clone()),
        StepKind::Index(key) => key.as_literal_string().map(Name::from),
        StepKind::Splat(_) => None,
    }
}

fn step_span(step: &StaticStep) -> Span {
    let (StaticStep::Attribute(_, span) | StaticStep::Index(_, span)) = step;
    *span
}

/// What `root` and the attribute names after it refer to, and how many of those names that takes.
pub(super) fn subject(
    root: &Name,
    name_at: impl Fn(usize) -> Option<Name>,
    in_test: bool,
) -> Result<(Reference, usize), Diagnostic> {
    let incomplete = |form: &str| {
        Diagnostic::error("Invalid reference").detail(format!(
            "{root:?} is not a value by itself: write {root}.{form}."
        ))
    };
    let named = |make: fn(Name) -> Reference| match name_at(0) {
        Some(name) => Ok((make(name), 1)),
        None => Err(incomplete("NAME")),
    };
    let resource = |mode, type_name, name| {
        Reference::Resource(LocalResource {
            mode,
            type_name,
            name,
        })
    };
    let prefixed = |mode| match (name_at(0), name_at(1)) {
        (Some(type_name), Some(name)) => Ok((resource(mode, type_name, name), 2)),
        _ => Err(incomplete("TYPE.NAME")),
    };
    match &**root {
        "var" => named(Reference::Variable),
        "local" => named(Reference::Local),
        "module" => named(Reference::ModuleCall),
        "count" => named(Reference::Count),
        "each" => named(Reference::Each),
        "path" => named(Reference::Path),
        "terraform" | "tofu" => named(Reference::Terraform),
        "output" if in_test => named(Reference::Output),
        "run" if in_test => named(Reference::Run),
        "check" if in_test => named(Reference::Check),
        "self" => Ok((Reference::SelfObject, 0)),
        "data" => prefixed(Mode::Data),
        "ephemeral" => prefixed(Mode::Ephemeral),
        "resource" => prefixed(Mode::Managed),
        "template" | "lazy" | "arg" => Err(Diagnostic::error("Reserved name")
            .detail(format!("The language reserves {root:?}."))
            .help(format!(
                "If it is a resource type, write resource.{root}.NAME."
            ))),
        _ => match name_at(0) {
            Some(name) => Ok((resource(Mode::Managed, root.clone(), name), 1)),
            None => Err(Diagnostic::error("Invalid reference")
                .detail(format!("Nothing is called {root:?} here."))
                .help(format!(
                    "For the text, put it in quotes; for a variable, write var.{root}."
                ))),
        },
    }
}

/// What a name and the steps after it refer to, and how many of the steps that takes.
pub fn subject_of(root: &Name, steps: &[Step]) -> Option<(Reference, usize)> {
    let name_at = |position: usize| match &steps.get(position)?.kind {
        StepKind::Attribute(name) => Some(name.clone()),
        _ => None,
    };
    subject(root, name_at, false).ok()
}

/// The well-formed references in an expression, in source order. Loop variables are left out.
pub fn references(expr: &Expr) -> Vec<Ref> {
    check_references(expr, &mut Diagnostics::new())
}

/// Like [`references`], and reports the malformed ones.
pub fn check_references(expr: &Expr, diagnostics: &mut Diagnostics) -> Vec<Ref> {
    parse_all(Finder::run(|finder| finder.expr(expr)), false, diagnostics)
}

/// Like [`references`], in a test file.
pub fn test_references(expr: &Expr) -> Vec<Ref> {
    parse_all(
        Finder::run(|finder| finder.expr(expr)),
        true,
        &mut Diagnostics::new(),
    )
}

/// The well-formed references in a body. The iterators of dynamic blocks are left out.
pub fn body_references(body: &Body) -> Vec<Ref> {
    check_body_references(body, &mut Diagnostics::new())
}

/// Like [`body_references`], and reports the malformed ones.
pub fn check_body_references(body: &Body, diagnostics: &mut Diagnostics) -> Vec<Ref> {
    parse_all(Finder::run(|finder| finder.body(body)), false, diagnostics)
}

/// Whether the reference at `span` is evaluated only if a dynamic block has elements. That is not
/// so for the `for_each` and `labels` of a dynamic block inside another.
pub fn is_in_dynamic_content(body: &Body, span: Span) -> bool {
    Finder::run(|finder| finder.body(body))
        .iter()
        .any(|mention| mention.in_dynamic_content && mention.traversal.span.contains(span))
}

/// The name by which the content of a dynamic block knows the current element.
pub fn iterator_name(block: &Block) -> Option<Name> {
    let named = block.body.attribute("iterator");
    let named = named.and_then(|named| named.value.as_keyword());
    named.or_else(|| Some(block.labels.first()?.text.clone()))
}

/// The collection, the iterator and the content of a dynamic block that has them all.
pub fn dynamic_parts(block: &Block) -> Option<(&Expr, Name, &Block)> {
    let collection = &block.body.attribute("for_each")?.value;
    Some((
        collection,
        iterator_name(block)?,
        block.body.blocks.first()?,
    ))
}

/// Each name that the expression does not bind itself, with the static steps after it.
pub(crate) fn free_traversals(expr: &Expr) -> Vec<StaticTraversal> {
    let mentions = Finder::run(|finder| finder.expr(expr));
    mentions
        .into_iter()
        .map(|mention| mention.traversal)
        .collect()
}

fn parse_all(mentions: Vec<Mention>, in_test: bool, diagnostics: &mut Diagnostics) -> Vec<Ref> {
    let mut references = Vec::with_capacity(mentions.len());
    for Mention {
        traversal,
        computed,
        ..
    } in mentions
    {
        match Ref::from_parts(
            &traversal.root,
            traversal.root_span,
            traversal.steps,
            in_test,
        ) {
            Ok(reference) => references.push(Ref {
                computed,
                ..reference
            }),
            Err(error) => diagnostics.push(error),
        }
    }
    references
}

/// The leading steps that need no evaluation.
pub(super) fn static_steps(steps: &[Step]) -> impl Iterator<Item = StaticStep> {
    steps.iter().map_while(|step| match &step.kind {
        StepKind::Attribute(name) => Some(StaticStep::Attribute(name.clone(), step.span)),
        StepKind::Index(key) => match key.kind() {
            ExprKind::Literal(key) => Some(StaticStep::Index(key.clone(), step.span)),
            _ => None,
        },
        StepKind::Splat(_) => None,
    })
}

/// A free name and all the steps after it.
struct Mention {
    traversal: StaticTraversal,
    computed: Vec<Step>,
    in_dynamic_content: bool,
}

#[derive(Default)]
struct Finder {
    bound: Vec<Name>,
    in_dynamic_content: bool,
    mentions: Vec<Mention>,
}

impl Finder {
    fn run(visit: impl FnOnce(&mut Finder)) -> Vec<Mention> {
        let mut finder = Finder::default();
        visit(&mut finder);
        finder.mentions
    }

    fn with_bound<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a Name>,
        visit: impl FnOnce(&mut Finder),
    ) {
        let outer = self.bound.len();
        self.bound.extend(names.into_iter().cloned());
        visit(self);
        self.bound.truncate(outer);
    }

    fn body(&mut self, body: &Body) {
        for attribute in body.attributes.iter() {
            if attribute.from_json && &*attribute.name == "dynamic" {
                self.json_dynamic_blocks(&attribute.value)
            } else {
                self.expr(&attribute.value)
            }
        }
        for block in body.blocks.iter() {
            match &*block.name {
                "dynamic" => self.dynamic_block(block),
                _ => with_stack(|| self.body(&block.body)),
            }
        }
    }

    fn dynamic_block(&mut self, block: &Block) {
        let iterator = iterator_name(block);
        for attribute in block.body.attributes.iter() {
            self.dynamic_argument(&attribute.name, &attribute.value, iterator.as_ref());
        }
        let outer = std::mem::replace(&mut self.in_dynamic_content, true);
        self.with_bound(&iterator, |finder| {
            for content in block.body.blocks.iter() {
                finder.body(&content.body);
            }
        });
        self.in_dynamic_content = outer;
    }

    fn dynamic_argument(&mut self, name: &str, value: &Expr, iterator: Option<&Name>) {
        // In JSON, the content is an argument like the others.
        let outer = std::mem::replace(&mut self.in_dynamic_content, name == "content");
        match name {
            "iterator" => {}
            "for_each" => self.expr(value),
            _ => self.with_bound(iterator, |finder| finder.expr(value)),
        }
        self.in_dynamic_content = outer;
    }

    /// JSON shows no difference between a block and an object, so this goes by shape.
    fn json_dynamic_blocks(&mut self, expr: &Expr) {
        let objects = |expr: &Expr| {
            expr.as_list()
                .map_or_else(|| vec![expr.clone()], <[Expr]>::to_vec)
        };
        for labelled in objects(expr) {
            let Some(labels) = labelled.as_object() else {
                self.expr(&labelled);
                continue;
            };
            for label in labels {
                for block in objects(&label.value) {
                    self.json_dynamic_block(label.key.as_literal_string(), &block);
                }
            }
        }
    }

    fn json_dynamic_block(&mut self, label: Option<&str>, block: &Expr) {
        let items = block.as_object().unwrap_or_default();
        let find = |name| {
            items
                .iter()
                .find(|item| item.key.as_literal_string() == Some(name))
        };
        if find("for_each").is_none() || find("content").is_none() {
            return self.expr(block);
        }
        let iterator = find("iterator").and_then(|item| item.value.as_keyword());
        let iterator = iterator.or_else(|| label.map(Name::from));
        for item in items {
            let name = item.key.as_literal_string().unwrap_or_default();
            self.dynamic_argument(name, &item.value, iterator.as_ref());
        }
    }

    fn expr(&mut self, expr: &Expr) {
        with_stack(|| self.parts_of(expr));
    }

    fn parts_of(&mut self, expr: &Expr) {
        match expr.kind() {
            ExprKind::Literal(_) => {}
            ExprKind::Variable(root) => self.mention(root, expr.span, &[]),
            ExprKind::Traversal { source, steps } => {
                match source.kind() {
                    ExprKind::Variable(root) => self.mention(root, source.span, steps),
                    _ => self.expr(source),
                }
                self.steps(steps);
            }
            ExprKind::Template(parts) => self.template(parts),
            ExprKind::JsonString(string) => {
                if let Ok(template) = &string.template {
                    self.expr(template);
                }
            }
            ExprKind::TemplateWrap(inner)
            | ExprKind::Parenthesized(inner)
            | ExprKind::Unary(_, inner) => {
                self.expr(inner);
            }
            ExprKind::Tuple(items) => {
                for item in items {
                    self.expr(item);
                }
            }
            ExprKind::Object(items) => {
                for item in items {
                    self.expr(&item.key);
                    match item.key.kind() {
                        ExprKind::JsonString(key) if &*key.text == "dynamic" => {
                            self.json_dynamic_blocks(&item.value)
                        }
                        _ => self.expr(&item.value),
                    }
                }
            }
            ExprKind::Call(call) => {
                // The second argument of `convert` is a type, whose keywords refer to nothing.
                let values = if matches!(&*call.name, "convert" | "core::convert") {
                    1
                } else {
                    usize::MAX
                };
                for argument in call.arguments.iter().take(values) {
                    self.expr(argument);
                }
            }
            ExprKind::Binary(_, left, right) => {
                for side in [left, right] {
                    self.expr(side);
                }
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                for part in [condition, then, otherwise] {
                    self.expr(part);
                }
            }
            ExprKind::For(each) => {
                self.expr(&each.collection);
                self.with_bound(each.key_name.iter().chain([&each.value_name]), |finder| {
                    let parts = each.key.iter().chain([&each.value]).chain(&each.condition);
                    for part in parts {
                        finder.expr(part);
                    }
                });
            }
        }
    }

    fn mention(&mut self, root: &Name, root_span: Span, steps: &[Step]) {
        if self.bound.contains(root) {
            return;
        }
        let leading: Vec<StaticStep> = static_steps(steps).collect();
        let span = leading
            .last()
            .map_or(root_span, |step| root_span.to(step_span(step)));
        self.mentions.push(Mention {
            computed: steps[leading.len()..].to_vec(),
            in_dynamic_content: self.in_dynamic_content,
            traversal: StaticTraversal {
                root: root.clone(),
                root_span,
                steps: leading,
                span,
            },
        });
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match &step.kind {
                StepKind::Attribute(_) => {}
                StepKind::Index(key) => self.expr(key),
                StepKind::Splat(inner) => self.steps(inner),
            }
        }
    }

    fn template(&mut self, parts: &[TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(inner) => self.expr(inner),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.expr(condition);
                    self.template(then);
                    self.template(otherwise);
                }
                TemplatePart::For {
                    key_name,
                    value_name,
                    collection,
                    body,
                } => {
                    self.expr(collection);
                    self.with_bound(key_name.iter().chain([value_name]), |finder| {
                        finder.template(body)
                    });
                }
            }
        }
    }
}
