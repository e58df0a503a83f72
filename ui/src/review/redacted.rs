//! A plan document that is safe to keep. Each value that the review hides is replaced by a numbered
//! stand-in, equal for equal values, so a review of the result still shows what changed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{self, Data, Kind};
use super::{Review, copies};
use crate::document::{self, Change, Importing, Json};

impl Review {
    /// The plan without its secrets. It also lacks the parts that no review shows.
    pub fn into_redacted_document(self) -> document::Plan {
        let is_public =
            |id| self.public_import_id(id).is_some() || !self.resource(id).change.has_sensitive();
        let has_public_import: Vec<_> = self.ids().map(is_public).collect();
        // Making the review has already hidden whatever in the causes feeds a secret.
        let (mut plan, mut extension) = (self.plan, self.extension);
        let mut stand_ins = StandIns::default();
        for (id, resource) in plan.resource_changes.iter_mut().enumerate() {
            let mut changes = vec![&mut resource.change];
            let drift = self.entries[id].drift;
            changes.extend(drift.map(|at| &mut plan.resource_drift[at].change));
            changes.extend(extension.last_reads.get_mut(&resource.address));
            stand_ins.redact(&mut changes);
            if let Some(import) = &mut resource.change.importing
                && !has_public_import[id]
            {
                **import = Importing {
                    id: Some(data::SENSITIVE.to_owned()),
                    ..Importing::default()
                };
                resource.change.importing_sensitive = true;
            }
        }
        for deferred in &mut plan.deferred_changes {
            let change = &mut deferred.resource_change.change;
            // Its id may be a secret, and no review shows it.
            change.importing = None;
            stand_ins.redact(&mut [change]);
        }
        for change in
            (plan.output_changes.values_mut()).chain(extension.deferred_outputs.values_mut())
        {
            stand_ins.redact(&mut [change]);
        }
        // No review shows them, and an input can be a secret without being marked as one.
        for hop in &mut extension.hops {
            hop.value = None;
        }
        // With the lineage, a printed digest would let guesses at a secret be checked.
        extension.lineage.clear();
        document::Plan {
            variables: Default::default(),
            planned_values: Default::default(),
            prior_state: None,
            configuration: Json::default(),
            extension: Some(extension),
            ..plan
        }
    }

    /// The review of what [`Self::into_redacted_document`] gave.
    pub fn of_redacted(plan: document::Plan) -> Self {
        let changes = plan.resource_changes.iter().map(|it| &it.change);
        let had_secrets = (changes.chain(plan.output_changes.values())).any(Change::has_sensitive);
        Self {
            // One made from the stand-ins would not be the digest that was approved.
            digest_when_marked: had_secrets.then(|| "not kept".to_owned()),
            ..Self::new(plan)
        }
    }
}

/// The number of each secret, by the hash of its content.
#[derive(Default)]
struct StandIns(FxHashMap<u64, usize>);

/// A value and its two masks, as JSON text.
struct Written {
    value: String,
    unknown: String,
    sensitive: String,
}

impl StandIns {
    /// `changes` are all of one object, so what is secret in one is hidden in the others.
    fn redact(&mut self, changes: &mut [&mut Change]) {
        for change in changes.iter_mut() {
            change.generated_config = None;
            change.before_identity = Json::default();
            change.after_identity = Json::default();
        }
        if !changes.iter().any(|change| change.has_sensitive()) {
            return;
        }
        let mut sides: Vec<_> = changes.iter().flat_map(|it| Data::sides(it)).collect();
        copies::hide(&mut sides);
        // The second round brings back what the first added to a later side.
        for _ in 0..2 {
            for at in 0..sides.len() {
                let mut side = std::mem::replace(&mut sides[at], Data::new(Kind::Null));
                for other in &sides {
                    hide_counterparts(&mut side, other);
                }
                sides[at] = side;
            }
        }
        copies::hide(&mut sides);
        for (change, sides) in changes.iter_mut().zip(sides.chunks(2)) {
            let mut marked = FxHashSet::default();
            for side in sides {
                collect_marked(side, &mut marked);
            }
            let before = self.write(&sides[0], &marked);
            let after = self.write(&sides[1], &marked);
            let json = |text: &str| serde_json::from_str::<Json>(text).unwrap_or_default();
            **change = Change {
                action: change.action,
                before: json(&before.value),
                after: json(&after.value),
                after_unknown: json(&after.unknown),
                before_sensitive: json(&before.sensitive),
                after_sensitive: json(&after.sensitive),
                replace_paths: public_paths(&change.replace_paths, sides),
                importing: change.importing.take(),
                ..Change::default()
            };
        }
    }

    /// `marked` has the secrets that the change marks somewhere. An unmarked copy of one is hidden
    /// for being a copy and stays unmarked, which keeps it known that only the mark has changed.
    fn write(&mut self, data: &Data, marked: &FxHashSet<u64>) -> Written {
        let value = match &data.kind {
            Kind::Null | Kind::Unknown => "null".to_owned(),
            _ if data.secret && !data.is_empty() => {
                let next = self.0.len() + 1;
                format!("\"(secret {})\"", self.0.entry(data.hash).or_insert(next))
            }
            Kind::Literal(text) => text.clone(),
            Kind::Text(text) => data::quote(text),
            Kind::List(items) if !data.secret => return self.write_list(items, marked),
            Kind::Object(fields) if !data.secret => return self.write_object(fields, marked),
            Kind::List(_) => "[]".to_owned(),
            Kind::Object(_) => "{}".to_owned(),
        };
        let is_lone_copy = !data.is_empty() && !marked.contains(&data.hash);
        let is_marked = data.secret && (data.any(&|part| part.marked) || is_lone_copy);
        Written {
            value,
            unknown: data.is_unknown().to_string(),
            sensitive: is_marked.to_string(),
        }
    }

    fn write_list(&mut self, items: &[Data], marked: &FxHashSet<u64>) -> Written {
        let (mut value, mut unknown, mut sensitive) = (Vec::new(), Vec::new(), Vec::new());
        for item in items {
            let item = self.write(item, marked);
            value.push(item.value);
            unknown.push(item.unknown);
            sensitive.push(item.sensitive);
        }
        let [value, unknown, sensitive] =
            [value, unknown, sensitive].map(|parts| format!("[{}]", parts.join(",")));
        Written {
            value,
            unknown,
            sensitive,
        }
    }

    fn write_object(&mut self, fields: &[(String, Data)], marked: &FxHashSet<u64>) -> Written {
        let (mut value, mut unknown, mut sensitive) = (Vec::new(), Vec::new(), Vec::new());
        for (key, field) in fields {
            let key = data::quote(key);
            let written = self.write(field, marked);
            if !field.is_unknown() {
                value.push(format!("{key}:{}", written.value));
            }
            if written.unknown != "false" {
                unknown.push(format!("{key}:{}", written.unknown));
            }
            if written.sensitive != "false" {
                sensitive.push(format!("{key}:{}", written.sensitive));
            }
        }
        let [value, unknown, sensitive] =
            [value, unknown, sensitive].map(|parts| format!("{{{}}}", parts.join(",")));
        Written {
            value,
            unknown,
            sensitive,
        }
    }
}

fn collect_marked(data: &Data, marked: &mut FxHashSet<u64>) {
    if !data.secret {
        for child in data.children() {
            collect_marked(child, marked);
        }
    } else if data.any(&|part| part.marked) {
        marked.insert(data.hash);
    }
}

/// Hides each part of `value` that a diff could show opposite a secret of `other`. A diff pairs a
/// list's elements by similarity, so one that has no equal could stand opposite any other such.
fn hide_counterparts(value: &mut Data, other: &Data) {
    if value.secret || value.is_empty() || value.is_unknown() || !other.has_secret() {
        return;
    }
    match (&mut value.kind, &other.kind) {
        _ if other.secret => value.secret = true,
        (Kind::Object(fields), Kind::Object(_)) => {
            for (key, field) in fields {
                hide_counterparts(field, other.field(key));
            }
        }
        (Kind::List(items), Kind::List(others)) => {
            let own: FxHashSet<_> = items.iter().map(|item| item.hash).collect();
            let equals: FxHashMap<_, _> = others.iter().map(|item| (item.hash, item)).collect();
            let unequal = others.iter().filter(|item| !own.contains(&item.hash));
            let unequal: Vec<_> = unequal.filter(|item| item.has_secret()).collect();
            for item in items {
                let equal = equals.get(&item.hash).map(std::slice::from_ref);
                for other in equal.unwrap_or(&unequal) {
                    hide_counterparts(item, other);
                }
            }
        }
        _ => value.secret = true,
    }
}

/// The paths that force replacement, each cut where it would name something inside a secret.
fn public_paths(paths: &Json, sides: &[Data]) -> Json {
    let Some(mut paths) = paths.parse::<Vec<Vec<Json>>>() else {
        return Json::default();
    };
    for path in &mut paths {
        let mut reached: Vec<_> = sides.iter().collect();
        let mut public = 0;
        while let Some(step) = path.get(public)
            && !reached.iter().any(|part| part.secret)
        {
            let had_secret = reached.iter().any(|part| part.has_secret());
            reached = reached.iter().filter_map(|it| child(it, step)).collect();
            if reached.is_empty() && had_secret {
                break;
            }
            public += 1;
        }
        path.truncate(public);
    }
    Json::of(&paths)
}

fn child<'a>(parent: &'a Data, step: &Json) -> Option<&'a Data> {
    match step.parse::<String>() {
        Some(key) => parent.get(&key),
        None => parent.items().get(step.text().parse::<usize>().ok()?),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::render::{self, Layout, TextOptions};

    fn text(review: &Review) -> String {
        let options = TextOptions {
            layout: Layout::Review,
            verbose: true,
            colour: false,
        };
        let text = render::plan::text(review, options);
        let lines = text.lines().filter(|line| !line.starts_with("Digest"));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Every secret in these plans has `hush` in it. Returns the review's text before and after.
    fn redact(change: Value, drift: Option<Value>) -> [String; 2] {
        let of = |change| json!({"address": "a_b.c", "type": "a_b", "name": "c", "change": change});
        let plan = json!({
            "resource_changes": [of(change)],
            "resource_drift": Vec::from_iter(drift.map(of)),
            "variables": {"password": {"value": "hush"}},
            "output_changes": {"o": {
                "actions": ["update"], "before": "hush-a", "after": "hush-b",
                "before_sensitive": true, "after_sensitive": true,
            }},
            "planwalk": {"version": 1, "lineage": "hush"},
        });
        let review = Review::new(serde_json::from_str(&plan.to_string()).unwrap());
        let before = text(&review);
        let stored = serde_json::to_string(&review.into_redacted_document()).unwrap();
        assert!(!stored.contains("hush"), "{stored}");
        let after = text(&Review::of_redacted(serde_json::from_str(&stored).unwrap()));
        assert!(!after.contains("(secret "), "{after}");
        [before, after]
    }

    #[test]
    fn the_review_reads_the_same_without_its_secrets() {
        let change = json!({
            "actions": ["update"],
            "before": {
                "changed": "hush-one-long", "same": "hush-two", "newly": "hush-3", "was_plain": "hush-4",
                "copy": "hush-one-long", "url": "db://hush-one-long@a", "port": 1, "id": "x",
                "list": [{"name": "a", "key": "hush-5"}], "empty": null,
            },
            "after": {
                "changed": "hush-six-long", "same": "hush-two", "newly": "hush-3", "was_plain": "hush-7",
                "url": "db://hush-six-long@a", "port": 2, "id": "x",
                "list": [{"name": "b", "key": null}, {"name": "a", "key": "hush-5"}], "empty": null,
            },
            "after_unknown": {"copy": true, "list": [{"key": true}, {}]},
            "before_sensitive": {"changed": true, "same": true, "list": [{"key": true}], "empty": true},
            "after_sensitive": {
                "changed": true, "same": true, "newly": true, "was_plain": true, "empty": true,
                "list": [{"key": true}, {"key": true}],
            },
            "after_identity": {"id": "hush-two"},
        });
        let drift = json!({
            "actions": ["update"], "before": {"changed": "hush-0"}, "after": {"changed": "hush-one-long"},
        });
        let [before, after] = redact(change, Some(drift));
        assert_eq!(before, after);
        assert!(after.contains("same value, now sensitive"), "{after}");
    }

    #[test]
    fn keys_paths_import_ids_and_elements_that_moved_give_no_secret_away() {
        let change = json!({
            "actions": ["delete", "create"],
            "before": {"map": {"hush-key": "1"}, "list": [{"a": 1}, {"name": "n", "key": "hush-plain"}]},
            "after": {"map": {"hush-key": "2"}, "list": [{"name": "n", "key": "hush-new"}, {"a": 1}]},
            "after_unknown": {"map": {"hush-other": true}},
            "after_sensitive": {"map": true, "list": [{"key": true}, {}]},
            "replace_paths": [["map", "hush-key"]],
            "importing": {"id": "hush-id"},
            "importing_sensitive": true,
        });
        let [_, after] = redact(change, None);
        assert!(after.contains("forces replacement"), "{after}");
    }
}
