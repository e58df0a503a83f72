//! Finding the values that open a policy or a firewall to everything.

use rustc_hash::FxHashMap;

use super::data::{Data, NULL, hash_of};
use super::diff::decode;
use super::ports;

const STAR: &str = "*";
const ANY_ADDRESS: [&str; 2] = ["0.0.0.0/0", "::/0"];

/// Each wildcard is one of these, or is filed under one by [`Wildcard::family`].
pub(super) const FAMILIES: [&str; 3] = [STAR, ANY_ADDRESS[0], ANY_ADDRESS[1]];

/// The keys by which a rule or a statement says whether it allows or denies.
const VERDICT_KEYS: [&str; 5] = ["Effect", "effect", "access", "action", "rule_action"];

/// The keys that say what a firewall's rule opens.
const RULE_KEYS: [&str; 9] = [
    "destination_port_range",
    "direction",
    "egress",
    "from_port",
    "ip_protocol",
    "port",
    "protocol",
    "to_port",
    "type",
];

/// A wildcard in an object.
#[derive(Clone)]
pub(super) struct Wildcard {
    pub attribute: String,
    pub text: String,
    /// The ports that it opens, if it is an address in a rule.
    pub ports: Vec<String>,
    /// The values of the [`RULE_KEYS`] beside it, but for those that may be defaults.
    pub rule: Vec<String>,
    /// A hash of its nearest key, and of the rules that it is in.
    place: u64,
}

impl Wildcard {
    fn identity(&self) -> (&str, &str, u64) {
        (&self.attribute, &self.text, self.place)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    pub(super) fn family(&self) -> &str {
        if self.text.ends_with(STAR) {
            STAR
        } else {
            &self.text
        }
    }
}

/// A quick test of a value's JSON, which spares most objects the search.
pub fn may_be_in(json: &str) -> bool {
    // Some encoders put a backslash before a slash.
    json.contains(STAR) || json.contains("/0")
}

/// The wildcards that an object has more of in some place. So it notices a star that leaves
/// `Resource` for `Action`, or an address that opens another port, and lets rules change places.
pub(super) fn gained(sides: &[Data; 2]) -> Vec<Wildcard> {
    kept_and_gained(sides).1
}

/// The wildcards of the second object, by whether the first had them.
pub(super) fn kept_and_gained([old, new]: &[Data; 2]) -> (Vec<Wildcard>, Vec<Wildcard>) {
    let old = all(old);
    let mut unmatched: FxHashMap<_, usize> = FxHashMap::default();
    for wildcard in &old {
        *unmatched.entry(wildcard.identity()).or_default() += 1;
    }
    let new = all(new);
    let (mut kept, mut gained) = (Vec::new(), Vec::new());
    for wildcard in &new {
        let count = unmatched.entry(wildcard.identity()).or_default();
        if *count > 0 {
            *count -= 1;
            kept.push(wildcard.clone());
        } else {
            gained.push(wildcard.clone());
        }
    }
    (kept, gained)
}

/// By attribute and text, and otherwise in the object's order.
pub(super) fn all(object: &Data) -> Vec<Wildcard> {
    let mut found = Vec::new();
    collect(object, Place::default(), &mut found);
    found.sort_by(|a, b| (&a.attribute, &a.text).cmp(&(&b.attribute, &b.text)));
    found
}

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    /// The object's attribute that it is in.
    attribute: &'a str,
    /// The nearest key above it.
    key: &'a str,
    /// A hash of the [`RULE_KEYS`] beside it and above it.
    rule: u64,
    /// The object that has it under `key`.
    holder: Option<&'a Data>,
    is_in_document: bool,
}

/// Secrets are not looked into, because a notice would tell something of them.
fn collect(value: &Data, place: Place, found: &mut Vec<Wildcard>) {
    if value.secret || place.key.eq_ignore_ascii_case("description") || denies(value) {
        return;
    }
    let mut rule = place.rule;
    for key in RULE_KEYS {
        // Older providers give null or "" for the same thing.
        if let Some(text) = value.field(key).public_scalar()
            && !text.is_empty()
        {
            rule = hash_of((rule, key, text));
        }
    }
    for (key, field) in value.fields() {
        let mut inner = Place {
            key,
            rule,
            holder: Some(value),
            ..place
        };
        if inner.attribute.is_empty() {
            inner.attribute = key;
        }
        collect(field, inner, found);
    }
    for item in value.items() {
        collect(item, place, found);
    }
    let Some(text) = value.public_scalar().filter(|text| may_be_in(text)) else {
        return;
    };
    if !place.is_in_document
        && let Some(document) = decode::json(text)
    {
        let inner = Place {
            is_in_document: true,
            ..place
        };
        return collect(&document, inner, found);
    }
    for text in in_text(text) {
        let holder = place.holder.unwrap_or(&NULL);
        let is_address = ANY_ADDRESS.contains(&text) || place.key.contains("address");
        let rule = RULE_KEYS
            .iter()
            .filter_map(|key| holder.field(key).public_scalar());
        let rule = rule.filter(|value| !matches!(*value, "" | "0" | "false"));
        found.push(Wildcard {
            attribute: place.attribute.to_owned(),
            text: text.to_owned(),
            ports: if is_address {
                ports::of(holder)
            } else {
                Vec::new()
            },
            rule: rule.map(str::to_owned).collect(),
            place: hash_of((place.key, place.rule)),
        });
    }
}

/// A rule that denies everything opens nothing.
fn denies(rule: &Data) -> bool {
    let mut verdicts = VERDICT_KEYS
        .iter()
        .map(|key| rule.field(key).public_scalar());
    verdicts.any(|verdict| verdict.is_some_and(|it| it.eq_ignore_ascii_case("deny")))
}

/// A star counts only as a whole value, so that a schedule, `count(*)` or a shell's pattern does not.
fn in_text(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".:/".contains(c));
    let mut found: Vec<_> = words.filter(|word| ANY_ADDRESS.contains(word)).collect();
    for piece in text.split(|c| "\n\"'[]{},=\\".contains(c)) {
        let words: Vec<_> = piece.split_whitespace().collect();
        // In YAML, a dash or a key comes before the value.
        let value = match words[..] {
            [value] | ["-", value] => value,
            [key, value] | ["-", key, value] if key.ends_with(':') => value,
            _ => continue,
        };
        if value == STAR || is_whole_service(value) {
            found.push(value);
        }
    }
    found
}

/// Whether it is like `s3:*` or `*:*`. An ARN that ends the same way has more colons.
fn is_whole_service(value: &str) -> bool {
    let service = value.strip_suffix(":*").unwrap_or_default();
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
    service == STAR || (!service.is_empty() && service.chars().all(is_name))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Json;

    #[track_caller]
    fn check(old: Value, new: Value, expected: &[&str]) {
        let object = |value: Value| Data::from_json(&json!({"value": value}).to_string());
        let found = gained(&[old, new].map(object));
        let texts: Vec<_> = found.iter().map(|wildcard| &wildcard.text).collect();
        assert_eq!(texts, expected);
    }

    fn policy(action: &str, resource: &str) -> Value {
        let statement = json!({"Action": [action], "Resource": resource});
        json!({"Statement": [statement]}).to_string().into()
    }

    #[test]
    fn a_policy_is_widened_by_a_star_a_whole_service_or_a_star_in_another_place() {
        let narrow = policy("s3:GetObject", "*");
        check(narrow.clone(), policy("s3:*", "*"), &["s3:*"]);
        check(narrow.clone(), policy("*", "*"), &["*"]);
        check(narrow.clone(), policy("*", "arn:aws:s3:::a"), &["*"]);
        check(narrow.clone(), policy("s3:PutObject", "*"), &[]);
        check(policy("*", "*"), narrow, &[]);
    }

    #[test]
    fn one_more_open_rule_counts_and_another_order_does_not() {
        let rule = |port, cidr| json!({"port": port, "cidrs": [cidr]});
        let (web, ssh) = (rule(443, "0.0.0.0/0"), rule(22, "10.0.0.0/0"));
        let open = rule(22, "0.0.0.0/0");
        check(json!([web, ssh]), json!([ssh, web]), &[]);
        check(json!([web, ssh]), json!([web, open]), &["0.0.0.0/0"]);
        let closed = rule(443, "10.0.0.0/8");
        check(json!([web, ssh]), json!([closed, open]), &["0.0.0.0/0"]);
    }

    #[test]
    fn a_denial_opens_nothing_until_it_allows() {
        let statement = |effect| json!({"Effect": effect, "Action": "*:*"});
        check(json!(null), statement("Deny"), &[]);
        check(statement("Deny"), statement("Allow"), &["*:*"]);
    }

    #[test]
    fn text_in_other_languages_is_searched() {
        check(json!(null), json!("path \"*\" {\n}"), &["*"]);
        check(json!(null), json!("verbs:\n  - '*'\n"), &["*"]);
        check(json!(null), json!("- Action: iam:*\n"), &["iam:*"]);
        check(json!(null), json!("allow from ::/0 always"), &["::/0"]);
    }

    #[test]
    fn schedules_patterns_and_arns_are_no_wildcards() {
        for text in [
            "cron(0 * * * ? *)",
            "* * * * *",
            "0 1,2 * * *",
            "rm -f *",
            "case $1 in\n  *) exit ;;\nesac",
            "SELECT count(*) FROM t",
            "*.example.com",
            "arn:aws:logs:eu-west-1:1:log-group:a:*",
        ] {
            check(json!(null), json!(text), &[]);
        }
        check(json!(null), json!({"description": "not 0.0.0.0/0"}), &[]);
    }

    #[test]
    fn a_secret_is_not_looked_into() {
        let [value, mask] = [json!({"a": "*"}), json!({"a": true})].map(|it| Json::of(&it));
        let secret = Data::masked(&value, &Json::default(), &mask);
        assert!(gained(&[Data::from_json("null"), secret]).is_empty());
    }
}
