//! The result of a checked object's conditions, as the `checks` key has it.

use serde::Deserialize;

/// A declaration, or one of its instances.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Check {
    pub address: CheckAddress,
    pub status: String,
    pub instances: Vec<Check>,
    pub problems: Vec<Problem>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CheckAddress {
    pub kind: String,
    pub to_display: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Problem {
    pub message: String,
}
