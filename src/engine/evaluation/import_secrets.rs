//! Keeps a sensitive import id out of the events and diagnostics about its object.
//!
//! The object itself repeats that id without a mark, as it does in Terraform's plans and states.

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::locate_and_redact;
use crate::plan::Import;
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::value::{Marks, Type, Value, convert};

/// Providers split an id at these, and may quote a piece by itself.
pub(crate) const ID_SEPARATORS: [char; 4] = [',', ':', '/', '|'];

/// The marked texts of each id or identity, by the address that diagnostics give for its object.
#[derive(Default)]
pub(crate) struct ImportSecrets(RwLock<FxHashMap<String, Value>>);

impl ImportSecrets {
    pub(crate) fn add(&self, address: &ResourceInstance, import: &Import) {
        let value = match import {
            Import::Id(id) => Value::string(id.as_str()),
            Import::Identity(identity) => identity.clone(),
        };
        let mut texts = Vec::new();
        value.walk(&mut |_, part| {
            if *part.ty() != Type::Bool
                && let Ok(part) = convert(part, &Type::String)
                && let Some(text) = part.as_str()
            {
                texts.push(Value::string(text));
                texts.extend(text.split(ID_SEPARATORS).map(Value::string));
            }
            true
        });
        let secret = Value::tuple(texts).with_marks(Marks::SENSITIVE);
        self.0.write().insert(address.to_string(), secret);
    }

    pub(super) fn contains(&self, address: &ResourceInstance) -> bool {
        let secrets = self.0.read();
        !secrets.is_empty() && secrets.contains_key(&address.to_string())
    }

    pub(super) fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        let secrets = self.0.read();
        let address = diagnostic.address.as_ref();
        let Some((address, secret)) = address.and_then(|it| secrets.get_key_value(it)) else {
            return diagnostic;
        };
        let mut redacted = locate_and_redact(diagnostic.clone().into(), None, secret, address);
        redacted.next().unwrap_or(diagnostic)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_of_an_id_is_hidden_unless_it_is_short() {
        let address: ResourceInstance = "a_b.c".parse().unwrap();
        let secrets = ImportSecrets::default();
        secrets.add(&address, &Import::Id("hunter2,1/90210".into()));
        let error = Diagnostic::error("hunter2 is not from 1 to 90210").about(&address);
        assert_eq!(
            secrets.redact(error).summary,
            "(sensitive) is not from 1 to (sensitive)"
        );
    }
}
