//! The apply record as a key of the state. Terraform and OpenTofu ignore it, and drop it when they
//! write.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};

use crate::state::record::{
    ApplyCounts, ApplyEnd, ApplyRecord, Baseline, Digests, PastApply, RecordedVariable, Salt,
};
use crate::state::{Json, State};

pub(super) const KEY: &str = "planwalk_record";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct RecordDocument {
    version: u64,
    salt: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    baselines: Vec<BaselineDocument>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    variable_files: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    variable_files_unknown: bool,
    /// A line each, which takes half the room of an indented object.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    applies: Vec<String>,
    /// `IMPORTED MOVED FORGOTTEN` by plan, for the applies that did any of that. Older releases
    /// could not read a line of `applies` that had more in it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    imported_moved_forgotten: BTreeMap<String, String>,
}

/// The inputs and the variables are given by how they differ from those of the baseline before.
#[derive(Serialize, Deserialize)]
struct BaselineDocument {
    inputs: String,
    members: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    sources: BTreeMap<String, Option<String>>,
    /// JSON in a string, which indenting leaves on one line.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<String, Option<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    providers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    modules: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
}

const OUTCOMES: [(ApplyEnd, &str); 4] = [
    (ApplyEnd::Complete, "complete"),
    (ApplyEnd::Partial, "partial"),
    (ApplyEnd::Failed, "failed"),
    (ApplyEnd::Unfinished, "unfinished"),
];

impl ApplyRecord {
    pub fn to_json(&self) -> String {
        serde_json::to_string(&document(self)).expect("a record is plain data")
    }

    /// `None` if it is damaged or of a later version.
    pub fn from_json(text: &str) -> Option<Self> {
        let document: RecordDocument = serde_json::from_str(text).ok()?;
        if document.version != VERSION {
            return None;
        }
        let mut baselines: Vec<Baseline> = Vec::new();
        for stored in document.baselines {
            let before = baselines.last().cloned().unwrap_or_default();
            baselines.push(read_baseline(stored, before)?);
        }
        let more = &document.imported_moved_forgotten;
        let applies = document.applies.iter();
        Some(Self {
            salt: Salt(BASE64.decode(document.salt).ok()?.try_into().ok()?),
            baselines,
            variable_files: (!document.variable_files_unknown).then_some(document.variable_files),
            applies: applies.filter_map(|line| read_apply(line, more)).collect(),
        })
    }
}

pub(super) fn document(record: &ApplyRecord) -> RecordDocument {
    let mut baselines = Vec::new();
    let mut before = &Baseline::default();
    for baseline in &record.baselines {
        baselines.push(baseline_document(baseline, before));
        before = baseline;
    }
    RecordDocument {
        version: VERSION,
        salt: BASE64.encode(record.salt.0),
        baselines,
        variable_files: record.variable_files.clone().unwrap_or_default(),
        variable_files_unknown: record.variable_files.is_none(),
        applies: record.applies.iter().map(apply_line).collect(),
        imported_moved_forgotten: record.applies.iter().filter_map(more_counts).collect(),
    }
}

/// Moves the key from the unknown fields of a state that was just read to its record.
pub(super) fn read(state: &mut State) {
    while let Some(index) = state.unknown.iter().position(|(name, _)| name == KEY) {
        let (_, json) = state.unknown.remove(index);
        state.record = ApplyRecord::from_json(json.as_str()).map(Arc::new);
    }
}

fn baseline_document(baseline: &Baseline, before: &Baseline) -> BaselineDocument {
    let mut sources = BTreeMap::new();
    let mut values = BTreeMap::new();
    let none = RecordedVariable::default();
    for name in baseline.variables.keys().chain(before.variables.keys()) {
        let now = baseline.variables.get(name).unwrap_or(&none);
        let then = before.variables.get(name).unwrap_or(&none);
        if now.source != then.source {
            let source = Some(now.source.clone()).filter(|source| !source.is_empty());
            sources.insert(name.clone(), source);
        }
        if now.value != then.value {
            let value = now.value.as_ref().map(|json| json.as_str().to_owned());
            values.insert(name.clone(), value);
        }
    }
    BaselineDocument {
        inputs: BASE64.encode(baseline.inputs.toggled(&before.inputs).to_bytes()),
        members: BASE64.encode(baseline.members.to_bytes()),
        partial: !baseline.is_complete,
        sources,
        values,
        providers: baseline.providers.clone(),
        modules: baseline.modules.clone(),
        commit: baseline.commit.clone(),
    }
}

fn read_baseline(document: BaselineDocument, before: Baseline) -> Option<Baseline> {
    let digests = |text: &str| Digests::from_bytes(&BASE64.decode(text).ok()?);
    let mut variables = before.variables;
    for (name, source) in document.sources {
        variables.entry(name).or_default().source = source.unwrap_or_default();
    }
    for (name, value) in document.values {
        variables.entry(name).or_default().value = value.map(Json::new);
    }
    variables.retain(|_, variable| *variable != RecordedVariable::default());
    Some(Baseline {
        inputs: digests(&document.inputs)?.toggled(&before.inputs),
        members: digests(&document.members)?,
        is_complete: !document.partial,
        variables,
        providers: document.providers,
        modules: document.modules,
        commit: document.commit,
    })
}

/// `TIME PLAN COMMIT +1 ~2 -3 OUTCOME WHO`, with `-` for no commit.
fn apply_line(apply: &PastApply) -> String {
    let ApplyCounts {
        added,
        changed,
        destroyed,
        ..
    } = apply.counts;
    let outcome = OUTCOMES.iter().find(|(end, _)| *end == apply.outcome);
    format!(
        "{} {} {} +{added} ~{changed} -{destroyed} {} {}",
        apply.time,
        apply.plan,
        apply.commit.as_deref().unwrap_or("-"),
        outcome.map_or("", |(_, word)| word),
        apply.who
    )
}

fn more_counts(apply: &PastApply) -> Option<(String, String)> {
    let ApplyCounts {
        imported,
        moved,
        forgotten,
        ..
    } = apply.counts;
    let counts = format!("{imported} {moved} {forgotten}");
    ([imported, moved, forgotten] != [0; 3]).then(|| (apply.plan.clone(), counts))
}

fn read_apply(line: &str, more_counts: &BTreeMap<String, String>) -> Option<PastApply> {
    let words: Vec<_> = line.splitn(8, ' ').collect();
    let [time, plan, commit, added, changed, destroyed, outcome, who] = words[..] else {
        return None;
    };
    let count = |text: &str, sign: char| text.strip_prefix(sign)?.parse().ok();
    let mut more = more_counts.get(plan).map_or("", String::as_str).split(' ');
    let mut next_count = || more.next().and_then(|it| it.parse().ok()).unwrap_or(0);
    Some(PastApply {
        plan: plan.to_owned(),
        time: time.to_owned(),
        who: who.to_owned(),
        commit: (commit != "-").then(|| commit.to_owned()),
        counts: ApplyCounts {
            added: count(added, '+')?,
            changed: count(changed, '~')?,
            destroyed: count(destroyed, '-')?,
            imported: next_count(),
            moved: next_count(),
            forgotten: next_count(),
        },
        outcome: OUTCOMES.iter().find(|(_, word)| *word == outcome)?.0,
    })
}
