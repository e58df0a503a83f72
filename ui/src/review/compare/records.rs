//! A plan document as a flat list of all that is compared.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::document::{
    Change, Check, Json, Mode, Plan, Resource, ResourceChange, Values, mask_names_any,
};
use crate::review::data::Data;

/// Where in the document a record comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Summary,
    Variables,
    ResourceChanges,
    OutputChanges,
    Drift,
    PlannedValues,
    PriorState,
    Checks,
}

impl Part {
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Summary => "plan",
            Self::Variables => "variables",
            Self::ResourceChanges => "resource_changes",
            Self::OutputChanges => "output_changes",
            Self::Drift => "resource_drift",
            Self::PlannedValues => "planned_values",
            Self::PriorState => "prior_state",
            Self::Checks => "checks",
        }
    }

    /// Whether its fields are named without its key.
    pub(super) fn is_main(self) -> bool {
        self <= Self::OutputChanges
    }

    /// Whether it says again what the changes say.
    pub(super) fn repeats_changes(self) -> bool {
        matches!(self, Self::PlannedValues | Self::PriorState)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    /// An object's or output's value, which has masks.
    Contents,
    /// The same where the marks that come from a schema may be left out, so that only those which
    /// the file has are compared. The change itself has them all.
    PartlyMarked,
    Fact,
    /// A fact that some tools or releases leave out, and that is compared only if the file has it.
    Optional,
    /// It may be a secret, and no mask says whether it is.
    Unshown,
}

pub(super) struct Field {
    pub name: &'static str,
    pub rule: Rule,
    pub value: Json,
    unknown: Json,
    sensitive: Json,
}

impl Field {
    fn new(name: &'static str, rule: Rule, value: &(impl Serialize + ?Sized)) -> Self {
        Self {
            name,
            rule,
            value: Json::of(value),
            unknown: Json::default(),
            sensitive: Json::default(),
        }
    }

    fn contents(name: &'static str, value: &Json, unknown: &Json, sensitive: &Json) -> Self {
        Self {
            name,
            rule: Rule::Contents,
            value: value.clone(),
            unknown: unknown.clone(),
            sensitive: sensitive.clone(),
        }
    }

    pub(super) fn has_same_text(&self, other: &Self) -> bool {
        self.value == other.value
            && self.unknown == other.unknown
            && self.sensitive == other.sensitive
    }

    pub(super) fn has_secret(&self) -> bool {
        mask_names_any(self.sensitive.text())
    }

    pub(super) fn data(&self) -> Data {
        Data::masked(&self.value, &self.unknown, &self.sensitive)
    }

    /// With what is written in the place of each unknown, which should be null or nothing.
    pub(super) fn data_as_written(&self) -> Data {
        Data::masked(&self.value, &Json::default(), &self.sensitive)
    }
}

/// Records of one part with the same kind of address have the same fields, in the same order.
pub(super) type Record = Vec<Field>;

/// By address, then by part. A sound document has one record in each list.
#[derive(Default)]
pub(super) struct Records(pub BTreeMap<String, BTreeMap<Part, Vec<Record>>>);

impl Records {
    pub(super) fn of(plan: &Plan) -> Self {
        let mut records = Self::default();
        let summary = vec![
            Field::new("errored", Rule::Fact, &plan.errored),
            Field::new("complete", Rule::Optional, &plan.complete),
            Field::new("applyable", Rule::Optional, &plan.applyable),
        ];
        records.add("plan".to_owned(), Part::Summary, summary);
        for (name, variable) in &plan.variables {
            let value = Field::new("value", Rule::Unshown, &variable.value);
            records.add(format!("var.{name}"), Part::Variables, vec![value]);
        }
        records.add_changes(Part::ResourceChanges, &plan.resource_changes);
        records.add_changes(Part::Drift, &plan.resource_drift);
        for (name, change) in &plan.output_changes {
            let record = change_fields(change);
            records.add(format!("output.{name}"), Part::OutputChanges, record);
        }
        let replaced: FxHashSet<_> = (plan.resource_changes.iter())
            .filter(|resource| resource.change.action.is_replace())
            .map(|resource| resource.address.as_str())
            .collect();
        let is_old = is_older_than_tested(&plan.terraform_version);
        let lacks_marks = |address: &str| is_old || replaced.contains(address);
        records.add_values(Part::PlannedValues, &plan.planned_values, &lacks_marks);
        if let Some(values) = prior_values(plan) {
            records.add_values(Part::PriorState, values, &|_| is_old);
        }
        records.add_checks(&plan.checks);
        records
    }

    pub(super) fn get(&self, address: &str, part: Part) -> &[Record] {
        let records = self.0.get(address).and_then(|parts| parts.get(&part));
        records.map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, address: String, part: Part, record: Record) {
        let parts = self.0.entry(address).or_default();
        parts.entry(part).or_default().push(record);
    }

    fn add_changes(&mut self, part: Part, changes: &[ResourceChange]) {
        for change in changes {
            // OpenTofu lists the ephemeral resources that it will open, which change nothing.
            if change.mode == Mode::Ephemeral {
                continue;
            }
            let mut record = change_fields(&change.change);
            record.extend([
                Field::new("action_reason", Rule::Fact, &change.action_reason),
                Field::new("previous_address", Rule::Fact, &change.previous_address),
                Field::new("module_address", Rule::Fact, &change.module_address),
                Field::new("mode", Rule::Fact, &change.mode),
                Field::new("type", Rule::Fact, &change.type_name),
                Field::new("name", Rule::Fact, &change.name),
                Field::new("index", Rule::Fact, &change.index),
                provider(&change.provider_name),
            ]);
            self.add(object(&change.address, &change.deposed), part, record);
        }
    }

    fn add_values(&mut self, part: Part, values: &Values, lacks_marks: &dyn Fn(&str) -> bool) {
        let mut pending = vec![&values.root_module];
        while let Some(module) = pending.pop() {
            pending.extend(&module.child_modules);
            for resource in &module.resources {
                if resource.mode != Mode::Ephemeral {
                    let rule = if lacks_marks(&resource.address) {
                        Rule::PartlyMarked
                    } else {
                        Rule::Contents
                    };
                    let mut record = resource_fields(resource, rule);
                    record.push(Field::new("module", Rule::Fact, &module.address));
                    self.add(
                        object(&resource.address, &resource.deposed_key),
                        part,
                        record,
                    );
                }
            }
        }
        for (name, output) in &values.outputs {
            let value = output.value.clone().unwrap_or_default();
            let sensitive = Json::of(&output.sensitive);
            let record = vec![
                Field::contents("value", &value, &Json::default(), &sensitive),
                Field::new("type", Rule::Optional, &output.value_type),
            ];
            self.add(format!("output.{name}"), part, record);
        }
    }

    fn add_checks(&mut self, checks: &Json) {
        let mut pending: Vec<Check> = checks.parse().unwrap_or_default();
        while let Some(check) = pending.pop() {
            // A declaration's status only sums up those of its instances.
            if check.instances.is_empty() {
                let status = Field::new("status", Rule::Fact, &check.status);
                self.add(check.address.to_display, Part::Checks, vec![status]);
            }
            pending.extend(check.instances);
        }
    }
}

/// Where a document repeats its marks is known only from Terraform 1.15 and OpenTofu 1.11. A
/// document does not say which tool made it, so the lower version decides.
fn is_older_than_tested(version: &str) -> bool {
    let parts = version.split('.').map_while(|part| part.parse().ok());
    parts.collect::<Vec<u64>>() < vec![1, 11]
}

pub(super) fn prior_values(plan: &Plan) -> Option<&Values> {
    plan.prior_state.as_ref()?.values.as_ref()
}

pub(super) fn object(address: &str, deposed: &Option<String>) -> String {
    match deposed {
        Some(key) => format!("{address} (deposed object {key})"),
        None => address.to_owned(),
    }
}

fn change_fields(change: &Change) -> Record {
    let known = Json::default();
    // The order of these paths means nothing, and differs from run to run.
    let mut replace_paths: Vec<serde_json::Value> = match change.replace_paths.parse() {
        Some(paths) => paths,
        None if change.replace_paths.is_null() => Vec::new(),
        None => Vec::from_iter(change.replace_paths.parse()),
    };
    replace_paths.sort_by_cached_key(ToString::to_string);
    vec![
        Field::new("actions", Rule::Fact, &change.action),
        Field::contents("before", &change.before, &known, &change.before_sensitive),
        Field::contents(
            "after",
            &change.after,
            &change.after_unknown,
            &change.after_sensitive,
        ),
        Field::new("replace_paths", Rule::Fact, &replace_paths),
        Field::new("importing", Rule::Unshown, &change.importing),
        Field::new("before_identity", Rule::Optional, &change.before_identity),
        Field::new("after_identity", Rule::Optional, &change.after_identity),
    ]
}

fn resource_fields(resource: &Resource, rule: Rule) -> Record {
    let (values, sensitive) = (&resource.values, &resource.sensitive_values);
    vec![
        Field {
            rule,
            ..Field::contents("values", values, &Json::default(), sensitive)
        },
        Field::new("tainted", Rule::Fact, &resource.tainted),
        Field::new("schema_version", Rule::Fact, &resource.schema_version),
        Field::new("identity", Rule::Optional, &resource.identity),
        Field::new("mode", Rule::Fact, &resource.mode),
        Field::new("type", Rule::Fact, &resource.type_name),
        Field::new("name", Rule::Fact, &resource.name),
        Field::new("index", Rule::Fact, &resource.index),
        provider(&resource.provider_name),
    ]
}

/// The two public registries serve the same providers.
fn provider(name: &str) -> Field {
    let short = name
        .strip_prefix("registry.terraform.io/")
        .or(name.strip_prefix("registry.opentofu.org/"));
    Field::new("provider_name", Rule::Fact, short.unwrap_or(name))
}
