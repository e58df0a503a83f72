//! Values for the root module's variables, from all the places that can give them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Module, Variable, files};
use crate::addr::Name;
use crate::diag::{Code, Diagnostic, Diagnostics, MAX_SUGGESTIONS, Reported, Span, did_you_mean};
use crate::eval;
use crate::syntax::{self, Attribute};
use crate::system::Environment;
use crate::system::files::{failed, if_present};
use crate::value::Value;

/// Only declared variables that were given a value. Nothing is converted, defaulted or marked yet.
pub type InputValues = BTreeMap<Name, InputValue>;

#[derive(Clone, Debug)]
pub struct InputValue {
    pub value: Value,
    /// The value's place in a file. Without one, errors point to the variable's declaration.
    pub span: Option<Span>,
    pub origin: InputOrigin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputOrigin {
    Environment,
    /// `terraform.tfvars` or `*.auto.tfvars`
    AutomaticFile,
    /// `-var-file`
    NamedFile,
    /// `-var`
    Argument,
    Prompt,
    /// A test file, a saved plan, or another part of this program.
    Caller,
}

impl InputValue {
    pub fn from_caller(value: Value) -> Self {
        Self {
            value,
            span: None,
            origin: InputOrigin::Caller,
        }
    }
}

/// `-var` or `-var-file`. Their order on the command line is their precedence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputArgument {
    Assignment(String),
    File(PathBuf),
}

#[derive(Clone, Debug)]
enum Raw {
    /// How text is read depends on the variable's type.
    Text(String),
    Attribute(Attribute),
}

/// What was given for each name, before any declaration is known. Later sources replace earlier ones.
#[derive(Clone, Debug, Default)]
pub struct RawInputs(BTreeMap<Name, (Raw, InputOrigin)>);

impl RawInputs {
    /// Reads the `TF_VAR_` variables, then the automatic files, then `arguments`. A source that
    /// cannot be read is reported and left out.
    pub fn collect(
        environment: &Environment,
        arguments: &[InputArgument],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut inputs = Self::default();
        for (name, text) in environment.with_prefix("TF_VAR_") {
            inputs.set_text(name.into(), text.to_owned(), InputOrigin::Environment);
        }
        inputs.add_automatic_files(environment, Path::new("."), diagnostics);
        inputs.add_arguments(environment, arguments, diagnostics);
        inputs
    }

    pub fn add_arguments(
        &mut self,
        environment: &Environment,
        arguments: &[InputArgument],
        diagnostics: &mut Diagnostics,
    ) {
        for argument in arguments {
            _ = match argument {
                InputArgument::File(path) => {
                    self.add_file(environment, path, InputOrigin::NamedFile, diagnostics)
                }
                InputArgument::Assignment(text) => diagnostics.record(self.add_assignment(text)),
            };
        }
    }

    pub fn set_text(&mut self, name: Name, text: String, origin: InputOrigin) {
        self.0.insert(name, (Raw::Text(text), origin));
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Each name that has a value, and where the value came from.
    pub fn origins(&self) -> impl Iterator<Item = (&Name, InputOrigin)> {
        self.0.iter().map(|(name, (_, origin))| (name, *origin))
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn add_automatic_files(
        &mut self,
        environment: &Environment,
        dir: &Path,
        diagnostics: &mut Diagnostics,
    ) {
        let is_wanted = |path: &Path| automatic_order(path).is_some();
        let found = (environment.reads()).list(&environment.path(dir), ".tfvars", is_wanted);
        let paths = match if_present(found) {
            Ok(paths) => paths.unwrap_or_default(),
            Err(error) => {
                let describe = failed("Cannot look for variables files", dir);
                return diagnostics.push(describe(error));
            }
        };
        for name in automatic_files(paths) {
            let path = dir.join(name);
            let path = path.strip_prefix(".").unwrap_or(&path);
            _ = self.add_file(environment, path, InputOrigin::AutomaticFile, diagnostics);
        }
    }

    fn add_assignment(&mut self, assignment: &str) -> Result<(), Diagnostic> {
        let invalid = Diagnostic::error("Invalid -var option").help("Write it as -var NAME=VALUE.");
        // The text is not echoed: with its name left out, it may be a bare secret.
        let Some((name, text)) = assignment.split_once('=') else {
            return Err(invalid.detail("A -var option has no equals sign."));
        };
        if name.is_empty() || name.trim() != name {
            return Err(invalid.detail(format!("{name:?} cannot be the name of a variable.")));
        }
        self.set_text(name.into(), text.to_owned(), InputOrigin::Argument);
        Ok(())
    }

    fn add_file(
        &mut self,
        environment: &Environment,
        path: &Path,
        origin: InputOrigin,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let name = path.to_string_lossy();
        let bytes = environment
            .reads()
            .read(&environment.path(path))
            .map_err(|error| {
                Diagnostic::error("Cannot read a variables file").detail(format!("{name}: {error}"))
            });
        let bytes = diagnostics.record(bytes)?;
        syntax::keep_confidential(&name, &bytes);
        let body = diagnostics.record(files::parse_file(&name, &bytes))?;
        body.check_unique_attributes(diagnostics);
        for block in body.blocks.iter() {
            let help = match &*block.name {
                "variable" => {
                    "Declare the variable in a .tf file, and write NAME = VALUE here.".to_owned()
                }
                _ => "To set a variable, write NAME = { ... }.".to_owned(),
            };
            let error = Diagnostic::error("Block in a variables file")
                .detail("A variables file holds only values for variables.");
            diagnostics.push(error.at(block.header_span).help(help));
        }
        for attribute in body.attributes.iter() {
            let raw = Raw::Attribute(attribute.clone());
            self.0.insert(attribute.name.clone(), (raw, origin));
        }
        Ok(())
    }

    /// The value given for one name, if any. Text for an undeclared name is taken literally.
    pub fn value(
        &self,
        name: &str,
        declared: Option<&Variable>,
    ) -> Option<Result<InputValue, Diagnostics>> {
        let (raw, origin) = self.0.get(name)?;
        let (value, span) = match raw {
            Raw::Attribute(attribute) => {
                (eval::constant(&attribute.value), Some(attribute.value.span))
            }
            Raw::Text(text) => (parse_text(text, declared), None),
        };
        // An error's detail can name a key or describe a part of the value.
        let secret = declared.filter(|variable| variable.sensitive || variable.ephemeral);
        let value = value.map_err(|errors| match secret {
            Some(variable) => invalid_secret(variable, &errors).into(),
            None => errors,
        });
        Some(value.map(|value| InputValue {
            value,
            span,
            origin: *origin,
        }))
    }

    /// The values of a module's variables. A missing one is left out, and is no error here.
    pub fn declared_values(&self, module: &Module, diagnostics: &mut Diagnostics) -> InputValues {
        let mut values = InputValues::new();
        for (name, variable) in &module.variables {
            match self.value(name, Some(variable)) {
                Some(Ok(value)) => _ = values.insert(name.clone(), value),
                Some(Err(errors)) => diagnostics.extend(errors),
                None => {}
            }
        }
        values
    }

    /// A value that nothing declares is ignored in the environment, tolerated in a file and refused in `-var`.
    pub fn report_undeclared(&self, module: &Module, diagnostics: &mut Diagnostics) {
        let mut reported = 0;
        for (name, (raw, origin)) in &self.0 {
            if module.variables.contains_key(name) {
                continue;
            }
            let summary = "Value for undeclared variable";
            let (diagnostic, source) = match raw {
                Raw::Attribute(attribute) => {
                    (Diagnostic::warning(summary), attribute.span.to_string())
                }
                Raw::Text(_) if *origin == InputOrigin::Argument => {
                    (Diagnostic::error(summary), "A -var option".to_owned())
                }
                Raw::Text(_) => continue,
            };
            reported += 1;
            let mut help = None;
            if reported <= MAX_SUGGESTIONS {
                help = did_you_mean(name, module.variables.keys());
            }
            diagnostics.push(
                diagnostic
                    .detail(format!(
                        "{source} sets {name:?}, but the root module declares no such variable."
                    ))
                    .maybe_help(help),
            );
        }
    }
}

/// The names of the variables files among `paths` that are read unasked, in the order of reading.
pub fn automatic_files(paths: impl IntoIterator<Item = PathBuf>) -> Vec<String> {
    let paths = paths.into_iter();
    let mut names: Vec<_> = paths.filter_map(|path| automatic_order(&path)).collect();
    names.sort();
    names.into_iter().map(|(_, name)| name).collect()
}

fn automatic_order(path: &Path) -> Option<(bool, String)> {
    let name = path.file_name()?.to_str()?;
    let stem = name.strip_suffix(".json").unwrap_or(name);
    let is_auto = stem.ends_with(".auto.tfvars");
    (is_auto || stem == "terraform.tfvars").then(|| (is_auto, name.to_owned()))
}

fn invalid_secret(variable: &Variable, errors: &Diagnostics) -> Diagnostic {
    let detail = format!(
        "The value given for {:?} is not a valid constant expression. It is secret, so it is not shown.",
        variable.name
    );
    Diagnostic::error("Invalid value for a secret variable")
        .detail(detail)
        .at(errors.first().and_then(|error| error.span))
}

/// Text is literal for a primitive or untyped variable, and an expression for any other.
fn parse_text(text: &str, declared: Option<&Variable>) -> Result<Value, Diagnostics> {
    match declared {
        Some(variable) if variable.takes_expression() => {
            let name = format!("<value for var.{}>", variable.name);
            syntax::keep_confidential(&name, text.as_bytes());
            eval::constant(&syntax::parse_expression(&name, text)?)
        }
        _ => Ok(Value::string(text)),
    }
}

/// Refuses each required variable that has no value.
pub fn report_missing(values: &InputValues, module: &Module, diagnostics: &mut Diagnostics) {
    for (name, variable) in &module.variables {
        if variable.default.is_none() && !values.contains_key(name) {
            diagnostics.push(
                Diagnostic::error("No value for required variable")
                    .code(Code::MissingVariable)
                    .detail(format!(
                        "The variable {name:?} has no default, and was given no usable value."
                    ))
                    .at(variable.span)
                    .help(format!(
                        "Set it with -var {name}=VALUE, in a .tfvars file, or as TF_VAR_{name}."
                    )),
            );
        }
    }
}
