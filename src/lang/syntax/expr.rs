//! Expressions, as read from either syntax.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::diag::{Diagnostic, Span};
use crate::system::with_stack;
use crate::value::Value;

/// Identifies one expression node within the process; clones of a node share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(u64);

/// An expression node. Cloning is O(1).
#[derive(Clone, Debug)]
pub struct Expr {
    pub id: ExprId,
    pub span: Span,
    pub kind: Arc<ExprKind>,
}

impl Expr {
    pub(crate) fn new(kind: ExprKind, span: Span) -> Expr {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Expr {
            id: ExprId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            span,
            kind: Arc::new(kind),
        }
    }

    pub fn literal(value: Value, span: Span) -> Expr {
        Expr::new(ExprKind::Literal(value), span)
    }

    pub fn kind(&self) -> &ExprKind {
        &self.kind
    }

    /// The expressions directly inside this one, in source order.
    pub fn children(&self) -> Vec<&Expr> {
        let mut found = Vec::new();
        match self.kind() {
            ExprKind::Literal(_) | ExprKind::Variable(_) => {}
            ExprKind::TemplateWrap(inner)
            | ExprKind::Parenthesized(inner)
            | ExprKind::Unary(_, inner) => found.push(inner),
            ExprKind::JsonString(string) => found.extend(&string.template),
            ExprKind::Template(parts) => in_template(parts, &mut found),
            ExprKind::Traversal { source, steps } => {
                found.push(source);
                in_steps(steps, &mut found);
            }
            ExprKind::Tuple(items) => found.extend(items),
            ExprKind::Object(items) => {
                found.extend(items.iter().flat_map(|item| [&item.key, &item.value]));
            }
            ExprKind::Call(call) => found.extend(&call.arguments),
            ExprKind::Binary(_, left, right) => found.extend([left, right]),
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => found.extend([condition, then, otherwise]),
            ExprKind::For(each) => {
                found.push(&each.collection);
                found.extend(&each.key);
                found.push(&each.value);
                found.extend(&each.condition);
            }
        }
        found
    }
}

fn in_template<'a>(parts: &'a [TemplatePart], found: &mut Vec<&'a Expr>) {
    for part in parts {
        match part {
            TemplatePart::Text(_) => {}
            TemplatePart::Interpolation(expr) => found.push(expr),
            TemplatePart::If {
                condition,
                then,
                otherwise,
            } => {
                found.push(condition);
                with_stack(|| in_template(then, found));
                with_stack(|| in_template(otherwise, found));
            }
            TemplatePart::For {
                collection, body, ..
            } => {
                found.push(collection);
                with_stack(|| in_template(body, found));
            }
        }
    }
}

fn in_steps<'a>(steps: &'a [Step], found: &mut Vec<&'a Expr>) {
    for step in steps {
        match &step.kind {
            StepKind::Attribute(_) => {}
            StepKind::Index(key) => found.push(key),
            StepKind::Splat(each) => with_stack(|| in_steps(each, found)),
        }
    }
}

/// A chain of operators is as deep as it is long, so dropping one needs stack space.
impl Drop for Expr {
    fn drop(&mut self) {
        if !matches!(*self.kind, ExprKind::Literal(_) | ExprKind::Variable(_))
            && let Some(kind) = Arc::get_mut(&mut self.kind)
        {
            with_stack(|| *kind = ExprKind::Tuple(Vec::new()));
        }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    /// `null`, a bool, a number, or a string or heredoc with nothing interpolated.
    Literal(Value),
    /// Text with interpolations or directives; always yields a string.
    Template(Vec<TemplatePart>),
    /// `"${x}"` and nothing else, which yields `x` unconverted.
    TemplateWrap(Expr),
    /// A string in a JSON file.
    JsonString(JsonString),
    /// A bare name: the root of a reference, a loop variable or a keyword.
    Variable(Arc<str>),
    /// One or more steps applied to `source`, which is never itself a traversal.
    Traversal {
        source: Expr,
        steps: Vec<Step>,
    },
    Tuple(Vec<Expr>),
    /// Items in source order. In native syntax a repeated key is allowed and the last wins; when
    /// the keys are [`ExprKind::JsonString`]s it is an error.
    Object(Vec<ObjectItem>),
    Call(Call),
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, Expr, Expr),
    Conditional {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    For(ForExpr),
    Parenthesized(Expr),
}

/// A JSON string is a template where references are allowed, and plain text where they are not
/// (variable defaults, `.tfvars.json`, descriptions, backend settings).
#[derive(Debug)]
pub struct JsonString {
    pub text: Arc<str>,
    /// The text read as a template. The error is reported only if it is evaluated as one.
    pub template: Result<Expr, Diagnostic>,
}

/// Strip markers (`~`) and heredoc indentation are already applied to the text.
#[derive(Debug)]
pub enum TemplatePart {
    Text(Arc<str>),
    Interpolation(Expr),
    If {
        condition: Expr,
        then: Vec<TemplatePart>,
        otherwise: Vec<TemplatePart>,
    },
    For {
        key_name: Option<Arc<str>>,
        value_name: Arc<str>,
        collection: Expr,
        body: Vec<TemplatePart>,
    },
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    Attribute(Arc<str>),
    /// `[key]`, or the legacy `.0`.
    Index(Expr),
    /// `[*]` or `.*`, holding the steps to apply to each element. Steps that follow it in the
    /// enclosing list apply to the whole result, as `[0]` does in `s.*.a[0]`.
    Splat(Vec<Step>),
}

#[derive(Debug)]
pub struct ObjectItem {
    /// A bare name (`{a = 1}`) is already a string literal here.
    pub key: Expr,
    pub value: Expr,
    /// Whether the key was written as a bare name or a bare traversal. The latter (`{a.b = 1}`) is
    /// ambiguous: an error to evaluate, but meaningful in a module's `providers`.
    pub bare_key: bool,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// The whole name, such as `upper`, `core::upper` or `provider::aws::arn_parse`.
    pub name: Arc<str>,
    pub name_span: Span,
    pub arguments: Vec<Expr>,
    /// Whether the last argument is followed by `...`.
    pub expand_final: bool,
}

impl Call {
    /// The name without the optional `core::`.
    pub fn core_name(&self) -> &str {
        self.name.strip_prefix("core::").unwrap_or(&self.name)
    }
}

#[derive(Debug)]
pub struct ForExpr {
    pub key_name: Option<Arc<str>>,
    pub value_name: Arc<str>,
    pub collection: Expr,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    /// Whether the value is followed by `...`.
    pub grouped: bool,
    pub condition: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Or => "||",
            BinaryOp::And => "&&",
            BinaryOp::Equal => "==",
            BinaryOp::NotEqual => "!=",
            BinaryOp::Less => "<",
            BinaryOp::LessOrEqual => "<=",
            BinaryOp::Greater => ">",
            BinaryOp::GreaterOrEqual => ">=",
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::Modulo => "%",
        }
    }
}
