//! Errors and warnings. None of their text may hold a sensitive value.

use std::fmt;

use super::{Code, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

/// A second place that helps to explain a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// A value that took part: `var.size` and `is "large"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueNote {
    pub traversal: String,
    pub statement: String,
}

/// The two sides of the operator in a test's failed assertion, each as JSON with its secrets hidden.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operands {
    pub left: String,
    pub right: String,
    pub have_same_type: bool,
}

/// One step to the attribute that a provider complains about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathStep {
    Attribute(String),
    Key(String),
    Index(i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub summary: String,
    pub detail: String,
    /// What to do about it.
    pub help: Option<String>,
    pub span: Option<Span>,
    pub labels: Vec<Label>,
    pub values: Vec<ValueNote>,
    pub operands: Option<Box<Operands>>,
    /// The object that was being worked on, such as a resource instance.
    pub address: Option<String>,
    /// The resource instance whose expression failed. Terraform gives such an error no `address`.
    pub instance: Option<Box<str>>,
    /// The place in a block's value that is meant. Providers give this, as they see no source text.
    pub path: Vec<PathStep>,
    /// The object whose own condition failed, which a test may expect.
    pub failed_check: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, summary: impl Into<String>) -> Self {
        Self {
            severity,
            code: Code::General,
            summary: summary.into(),
            detail: String::new(),
            help: None,
            span: None,
            labels: Vec::new(),
            values: Vec::new(),
            operands: None,
            address: None,
            instance: None,
            path: Vec::new(),
            failed_check: None,
        }
    }

    pub fn error(summary: impl Into<String>) -> Self {
        Self::new(Severity::Error, summary)
    }

    pub fn warning(summary: impl Into<String>) -> Self {
        Self::new(Severity::Warning, summary)
    }

    /// A fault in planwalk itself.
    pub fn internal(detail: impl Into<String>) -> Self {
        Self::error("Internal error")
            .code(Code::Internal)
            .detail(detail)
            .help("This is a fault in planwalk. Please report it.")
    }

    pub fn code(mut self, code: Code) -> Self {
        self.code = code;
        self
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub fn maybe_help(mut self, help: Option<String>) -> Self {
        self.help = help.or(self.help);
        self
    }

    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.span = span.into();
        self
    }

    /// Gives a place to a diagnostic that has none.
    pub fn or_at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.span = self.span.or(span.into());
        self
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label {
            span,
            message: message.into(),
        });
        self
    }

    pub fn about(mut self, address: impl fmt::Display) -> Self {
        self.address = Some(address.to_string());
        self
    }

    pub fn on_path(mut self, path: Vec<PathStep>) -> Self {
        self.path = path;
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One line, for logs and tests. People see the rendered form.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = self.span {
            write!(f, "{span}: ")?;
        }
        f.write_str(&self.summary)?;
        if !self.detail.is_empty() {
            write!(f, ": {}", self.detail)?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}
