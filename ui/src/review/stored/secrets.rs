//! One object's secret turns up unmarked in others, and a search would find it there.

use rustc_hash::FxHashSet;

use super::item::{IDENTIFIERS, Item, public_at};
use crate::document::mask_names_any;
use crate::parallel::in_parallel;
use crate::review::data::{Data, Kind};
use crate::review::phrases::{MIN_PHRASE, Phrases};

/// Longer secrets are not looked for inside ARNs.
const LONGEST_ARN: usize = 256;

/// The secret strings of a whole state.
#[derive(Default)]
pub(super) struct Secrets {
    phrases: Phrases,
}

impl Secrets {
    pub(super) fn of(items: &[Item]) -> Self {
        let mut certain = FxHashSet::default();
        let mut possible = FxHashSet::default();
        for found in in_parallel(items.len(), |at| secrets_in(&items[at])) {
            for (phrase, is_certain) in found {
                if is_certain {
                    certain.insert(phrase);
                } else {
                    possible.insert(phrase);
                }
            }
        }
        drop_identifiers(&mut possible, items);
        certain.extend(possible);
        Self {
            phrases: Phrases::of_secrets(certain),
        }
    }

    pub(super) fn hide_in(&self, data: &mut Data) {
        if self.phrases.is_empty() || data.secret {
            return;
        }
        match &mut data.kind {
            Kind::Text(text) | Kind::Literal(text) => data.secret = self.phrases.occur_in(text),
            Kind::List(items) => {
                for item in items {
                    self.hide_in_part(item);
                }
            }
            Kind::Object(fields) => {
                for (_, value) in fields {
                    self.hide_in_part(value);
                }
            }
            Kind::Null | Kind::Unknown => {}
        }
    }

    /// A key cannot be hidden without its map. An object's own attributes are named by its schema.
    fn hide_in_part(&self, value: &mut Data) {
        let has_secret_key = |(key, _): &(String, Data)| self.phrases.occur_in(key);
        value.secret |= value.fields().iter().any(has_secret_key);
        self.hide_in(value);
    }
}

/// Each with whether it is a secret even as an id: an output says so, or the item's own id holds it.
fn secrets_in(item: &Item) -> Vec<(String, bool)> {
    if !mask_names_any(item.resource.sensitive_values.text()) {
        return Vec::new();
    }
    let data = item.data();
    // An output of a whole object is sensitive for the sake of a part, which that object marks.
    if item.is_output && data.field("value").children().next().is_some() {
        return Vec::new();
    }
    let mut phrases = Vec::new();
    collect_marked(&data, false, &mut phrases);
    let is_certain = |phrase: &str| {
        let holds = |key| matches!(&data.field(key).kind, Kind::Text(id) if id.contains(phrase));
        item.is_output || IDENTIFIERS.into_iter().any(holds)
    };
    let phrases = phrases.into_iter();
    phrases.map(|it| (it.to_owned(), is_certain(it))).collect()
}

fn collect_marked<'a>(data: &'a Data, is_inside: bool, phrases: &mut Vec<&'a str>) {
    let is_inside = is_inside || data.marked;
    if let Kind::Text(text) | Kind::Literal(text) = &data.kind
        && is_inside
        && text.len() >= MIN_PHRASE
    {
        phrases.push(text);
    }
    for child in data.children() {
        collect_marked(child, is_inside, phrases);
    }
}

/// A parameter store marks all that it holds, be it a subnet's id or the name of a region. What
/// another object has as its id, or in its ARN, stays hidden only where it is marked.
fn drop_identifiers(phrases: &mut FxHashSet<String>, items: &[Item]) {
    if phrases.is_empty() {
        return;
    }
    let short = phrases.iter().filter(|phrase| phrase.len() <= LONGEST_ARN);
    let short = Phrases::new(short.cloned().collect());
    let public = in_parallel(items.len(), |at| {
        let [id, arn] = identifiers(&items[at]);
        let mut public = short.found_in(&arn);
        public.push(id);
        public
    });
    for phrase in public.iter().flatten() {
        phrases.remove(phrase);
    }
}

fn identifiers(item: &Item) -> [String; 2] {
    #[derive(Default, serde::Deserialize)]
    struct Identified {
        id: Option<String>,
        arn: Option<String>,
    }
    if mask_names_any(item.resource.sensitive_values.text()) {
        let data = item.data();
        return IDENTIFIERS.map(|key| public_at(&data, &[key]).unwrap_or_default().to_owned());
    }
    let Identified { id, arn } = item.resource.values.parse().unwrap_or_default();
    [id, arn].map(Option::unwrap_or_default)
}
