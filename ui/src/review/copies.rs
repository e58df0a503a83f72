//! Providers copy arguments into computed attributes, which lose the mark. So within one object,
//! whatever repeats a secret is hidden too.

use rustc_hash::FxHashSet;

use super::data::{Data, Kind};
use super::phrases::{MIN_PHRASE, Phrases};

pub(super) fn hide(values: &mut [Data]) {
    let mut secrets = Secrets::default();
    for value in values.iter() {
        secrets.collect(value, false);
    }
    if secrets.hashes.is_empty() {
        return;
    }
    let phrases = Phrases::new(secrets.phrases);
    for value in values {
        hide_in(value, &secrets.hashes, &phrases);
    }
}

/// Hides the parts of `value` that stand where `other` has a secret.
pub(super) fn hide_like(value: &mut Data, other: &Data) {
    match (&mut value.kind, &other.kind) {
        _ if other.secret => value.secret = true,
        (Kind::Object(fields), Kind::Object(_)) => {
            for (key, field) in fields {
                hide_like(field, other.field(key));
            }
        }
        (Kind::List(items), Kind::List(others)) => {
            for (item, other) in items.iter_mut().zip(others) {
                hide_like(item, other);
            }
        }
        _ => value.secret |= other.has_secret(),
    }
}

#[derive(Default)]
struct Secrets {
    hashes: FxHashSet<u64>,
    phrases: Vec<String>,
}

impl Secrets {
    fn collect(&mut self, data: &Data, inside: bool) {
        let inside = inside || data.secret;
        match &data.kind {
            _ if !inside || data.is_empty() || data.is_unknown() => {}
            Kind::Literal(text) if text.len() < 4 || text == "true" || text == "false" => {}
            kind => {
                if self.hashes.insert(data.hash)
                    && let Kind::Text(text) = kind
                    && text.len() >= MIN_PHRASE
                {
                    self.phrases.push(text.clone());
                }
            }
        }
        for child in data.children() {
            self.collect(child, inside);
        }
    }
}

fn hide_in(data: &mut Data, hashes: &FxHashSet<u64>, phrases: &Phrases) {
    data.secret |= hashes.contains(&data.hash);
    match &mut data.kind {
        _ if data.secret => {}
        Kind::Text(text) => data.secret = phrases.occur_in(text),
        Kind::List(items) => {
            for item in items {
                hide_in(item, hashes, phrases);
            }
        }
        Kind::Object(fields) => {
            for (_, value) in fields {
                hide_in(value, hashes, phrases);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Json;
    use crate::review::phrases::FEW_PHRASES;

    #[test]
    fn a_number_from_a_sensitive_import_id_is_hidden() {
        let change = json!({
            "actions": ["no-op"],
            "after": {"min": 1, "result": 90210},
            "importing": {"id": "90210,1"},
            "importing_sensitive": true,
        });
        let [_, after] = Data::sides(&serde_json::from_str(&change.to_string()).unwrap());
        assert_eq!(after.inline(), "{ min = 1, result = (sensitive) }");
    }

    #[test]
    fn a_copy_is_hidden_among_few_secrets_and_among_many() {
        for count in [2, FEW_PHRASES * 3] {
            let secrets: Vec<_> = (0..count).map(|at| format!("secret-{at}-end")).collect();
            let value = json!({"keys": secrets, "plain": "secret-", "url": "db://secret-1-end@a"});
            let mask = Json::of(&json!({"keys": true}));
            let mut values = [Data::masked(&Json::of(&value), &Json::default(), &mask)];
            hide(&mut values);
            assert_eq!(
                values[0].inline(),
                r#"{ keys = (sensitive), plain = "secret-", url = (sensitive) }"#
            );
        }
    }
}
