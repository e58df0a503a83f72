//! An error or warning, as `validate -json` and the JSON log spell it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The resource instance whose expression failed, which Terraform's text and JSON leave out.
    #[serde(skip)]
    pub instance: Option<String>,
    /// In a run of many roots, the one that it comes from. Its addresses then start with that root.
    #[serde(skip)]
    pub root: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<Snippet>,
    /// Our extension: what to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Our extension: other places that take part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
}

impl Diagnostic {
    /// The address of the object that it is about, if that is known.
    pub(crate) fn subject(&self) -> Option<&str> {
        self.address.as_deref().or(self.instance.as_deref())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    #[default]
    #[serde(other)]
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Range {
    pub filename: String,
    pub start: Position,
    pub end: Position,
}

/// Lines and columns count from 1, bytes from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub byte: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snippet {
    /// The header of the enclosing block.
    pub context: Option<String>,
    /// The whole lines that the range touches. Very long ones, and those of a variables file, are left out.
    pub code: String,
    pub start_line: usize,
    /// Byte offsets into `code`.
    pub highlight_start_offset: usize,
    pub highlight_end_offset: usize,
    pub values: Vec<ExpressionValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_assertion_expr: Option<Operands>,
}

/// The two sides of the operator in a test's failed assertion, each as JSON text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Operands {
    pub lhs: String,
    pub rhs: String,
    pub warning: String,
    pub show_verbose: bool,
}

/// Reads as a sentence: `var.zones` `is a list of 2 elements`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExpressionValue {
    pub traversal: String,
    pub statement: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Related {
    pub label: String,
    pub range: Range,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<Snippet>,
}
