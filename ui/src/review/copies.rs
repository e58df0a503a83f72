//! Providers copy arguments into computed attributes, which lose the mark. So within one object,
//! whatever repeats a secret is hidden too.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashSet;

use super::data::{Data, Kind};
use super::phrases::{MIN_PHRASE, Phrases};

/// A shorter secret is too likely to be equal to another value by chance.
const MIN_COPY: usize = 4;

pub(super) fn hide(values: &mut [Data]) {
    let mut secrets = Secrets::default();
    for value in values.iter() {
        secrets.collect(value, false);
    }
    if secrets.hashes.is_empty() {
        return;
    }
    secrets.hashes.extend(secrets.encoded);
    let phrases = Phrases::of_secrets(secrets.phrases);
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
    /// The hashes of the short secrets in Base64.
    encoded: Vec<u64>,
}

impl Secrets {
    fn collect(&mut self, data: &Data, inside: bool) {
        let inside = inside || data.secret;
        match &data.kind {
            _ if !inside || data.is_empty() || data.is_unknown() => {}
            Kind::Literal(text) if text.len() < MIN_COPY || text == "true" || text == "false" => {}
            kind => {
                if self.hashes.insert(data.hash)
                    && let Kind::Text(text) = kind
                {
                    self.add_text(text);
                }
            }
        }
        for child in data.children() {
            self.collect(child, inside);
        }
    }

    /// A short secret is not looked for inside other text, so its Base64 must be known as a whole.
    fn add_text(&mut self, text: &str) {
        if text.len() >= MIN_PHRASE {
            self.phrases.push(text.to_owned());
        } else if text.len() >= MIN_COPY {
            let encoded = Data::new(Kind::Text(BASE64_STANDARD.encode(text)));
            self.encoded.push(encoded.hash);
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
    fn a_copy_is_hidden_in_json_in_base64_and_in_a_url() {
        let encoded = |text: &str| BASE64_STANDARD.encode(text);
        let value = json!({
            "a": ["hush\"hush", "hush"],
            "copies": [r#"{"key": "hush\"hush"}"#, encoded("KEY=hush\"hush\n"), encoded("hush"), "db://me:hush%22hush@host"],
            "plain": encoded("nothing to hide"),
        });
        let mask = Json::of(&json!({"a": true}));
        let mut values = [Data::masked(&Json::of(&value), &Json::default(), &mask)];
        hide(&mut values);
        assert!(values[0].field("copies").children().all(|it| it.secret));
        assert!(!values[0].field("plain").secret);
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
