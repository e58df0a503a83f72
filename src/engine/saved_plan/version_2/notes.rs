//! The stored form of a plan's notes. The names of the fields here are the format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::plan;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    providers: Vec<ProviderScope>,
    automatic_files: Vec<String>,
    variable_files: Vec<String>,
    last_variable_files: Option<Vec<String>>,
    holding_data: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    offers: Vec<Offer>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    remote_states: BTreeMap<String, String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Offer {
    kind: String,
    summary: String,
    command: String,
    addresses: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct ProviderScope {
    name: String,
    arguments: Vec<(String, String)>,
}

impl Notes {
    pub(super) fn new(notes: plan::Notes) -> Self {
        let providers = notes.providers.into_iter().map(|scope| ProviderScope {
            name: scope.name,
            arguments: scope.arguments,
        });
        let offers = notes.offers.into_iter().map(|offer| Offer {
            kind: offer.kind,
            summary: offer.summary,
            command: offer.command,
            addresses: offer.addresses,
        });
        Self {
            providers: providers.collect(),
            automatic_files: notes.automatic_files,
            variable_files: notes.variable_files,
            last_variable_files: notes.last_variable_files,
            holding_data: notes.holding_data,
            remote_states: notes.remote_states,
            offers: offers.collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn read(self) -> plan::Notes {
        let providers = self.providers.into_iter().map(|scope| plan::ProviderScope {
            name: scope.name,
            arguments: scope.arguments,
        });
        let offers = self.offers.into_iter().map(|offer| plan::Offer {
            kind: offer.kind,
            summary: offer.summary,
            command: offer.command,
            addresses: offer.addresses,
        });
        plan::Notes {
            providers: providers.collect(),
            automatic_files: self.automatic_files,
            variable_files: self.variable_files,
            last_variable_files: self.last_variable_files,
            holding_data: self.holding_data,
            remote_states: self.remote_states,
            offers: offers.collect(),
        }
    }
}
