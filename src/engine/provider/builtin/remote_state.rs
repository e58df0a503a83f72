//! `terraform_remote_state`: the outputs of another configuration's state.

use std::collections::BTreeMap;

use planwalk_lang::addr::Name;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, PathStep};
use planwalk_lang::schema::{Attribute, Block, Description, ResourceSchema};
use planwalk_lang::state::State;
use planwalk_lang::value::{Type, Value};

/// Reads other configurations' states. The engine itself knows no backend.
pub trait RemoteStateReader: Send + Sync {
    /// Neither locks nor writes. `None` if the workspace has no state.
    fn read(
        &self,
        backend: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<RemoteOutputs>, Diagnostic>;
}

/// The outputs of another root module, as they are stored or as its plan has them.
#[derive(Clone, Debug, Default)]
pub struct RemoteOutputs {
    /// They have no marks, as in Terraform. Planned ones may have unknown parts.
    pub values: BTreeMap<Name, Value>,
    /// Some will still be unknown after this round, so whatever reads the state is deferred.
    pub is_deferred: bool,
}

impl From<&State> for RemoteOutputs {
    fn from(state: &State) -> Self {
        let outputs = state.outputs.iter();
        Self {
            values: outputs
                .map(|(name, output)| (name.as_str().into(), output.value.clone()))
                .collect(),
            is_deferred: false,
        }
    }
}

pub(super) fn schema() -> ResourceSchema {
    let described = |attribute, text: &str| Attribute {
        description: Description {
            text: text.into(),
            markdown: true,
        },
        ..attribute
    };
    let block = Block::of_attributes([
        (
            "backend",
            described(
                Attribute::required(Type::String),
                "The kind of backend, such as `s3`.",
            ),
        ),
        (
            "config",
            described(
                Attribute::optional(Type::Dynamic),
                "The backend's arguments, as an object.",
            ),
        ),
        (
            "defaults",
            described(
                Attribute::optional(Type::Dynamic),
                "Values for outputs that the state lacks.",
            ),
        ),
        (
            "outputs",
            described(
                Attribute::computed(Type::Dynamic),
                "The outputs of the state's root module.",
            ),
        ),
        (
            "workspace",
            described(
                Attribute::optional(Type::String),
                "The workspace, if not the default one.",
            ),
        ),
    ]);
    ResourceSchema {
        block,
        ..ResourceSchema::default()
    }
}

/// The type of the data source's stored objects.
pub(crate) fn remote_state_type() -> Type {
    schema().block.implied_type().clone()
}

fn at(name: &str, error: Diagnostic) -> Diagnostic {
    error.on_path(vec![PathStep::Attribute(name.into())])
}

pub(super) fn validate(config: &Value) -> Result<(), Diagnostic> {
    for name in ["config", "defaults"] {
        if config
            .get(name)
            .is_some_and(|value| !value.ty().is_mapping() && !value.ty().is_dynamic())
        {
            return Err(at(
                name,
                Diagnostic::error("Invalid argument")
                    .detail(format!("{name:?} must be an object or a map.")),
            ));
        }
    }
    Ok(())
}

pub(super) fn read(
    config: &Value,
    reader: Option<&dyn RemoteStateReader>,
    warnings: &mut Diagnostics,
) -> Result<Value, Diagnostic> {
    validate(config)?;
    let text = |name| config.get(name).and_then(Value::as_str);
    let entries = |name| {
        config
            .get(name)
            .and_then(Value::entries)
            .cloned()
            .unwrap_or_default()
    };
    let kind = text("backend").ok_or_else(|| {
        at(
            "backend",
            Diagnostic::error("Invalid argument").detail("\"backend\" must not be null."),
        )
    })?;
    let workspace = text("workspace").unwrap_or("default");
    let reader = reader.ok_or_else(|| Diagnostic::internal("This run was given no backends."))?;
    let state = reader.read(kind, &Value::from_entries(entries("config")), workspace)?;
    let state = state.ok_or_else(|| {
        let detail = format!("The {kind} backend holds no state for workspace {workspace:?}.");
        at(
            "workspace",
            Diagnostic::error("Remote state not found").detail(detail),
        )
    })?;
    if state.is_deferred {
        warnings.push(
            Diagnostic::warning("Remote state is not final")
                .detail("Its root has a further round, which may change these outputs.")
                .code(Code::DeferredForOtherRoot),
        );
    }
    let mut outputs = entries("defaults");
    outputs.extend(state.values);
    Ok(config.with_entry("outputs", Value::object(outputs)))
}
