//! Compares recorded facts with observed ones.

use std::collections::BTreeSet;

use serde_json::{Number, Value};

use crate::facts;

/// Recorded for a value that differs from run to run.
const ANY: &str = "<any>";

/// Every recorded error and warning is needed in its place. More may be given, because the reference
/// often stops at the first stage that fails. The places in `not_reported` must be recorded and must
/// not be given, so that an exception cannot outlive its reason.
pub(crate) fn step(want: &Value, got: &Value, not_reported: &[String]) -> Vec<String> {
    let (mut want, mut got) = (want.clone(), got.clone());
    let note = take(&mut got, "note");
    if want["exit"] != got["exit"] {
        return vec![format!(
            "exit: want {}, got {} ({note})",
            want["exit"], got["exit"]
        )];
    }
    let mut mismatches = Vec::new();
    let [mut errors, got_errors] =
        [&mut want, &mut got].map(|facts| places(take(facts, "errors_at")));
    for place in not_reported {
        if !errors.remove(place) || got_errors.contains(place) {
            mismatches.push(format!("`# not reported: {place}` is out of date"));
        }
    }
    if !errors.is_subset(&got_errors) {
        mismatches.push(format!(
            "errors_at: want {errors:?}, got {got_errors:?} ({note})"
        ));
    }
    let [warnings, got_warnings] =
        [&mut want, &mut got].map(|facts| places(take(facts, "warnings_at")));
    if !warnings.is_subset(&got_warnings) {
        mismatches.push(format!(
            "warnings_at: want {warnings:?}, got {got_warnings:?}"
        ));
    }
    differences(&want, &got, "", &mut mismatches);
    mismatches
}

/// What two runs of the reference agree on.
pub(crate) fn stable(first: &Value, second: &Value) -> Value {
    match (first, second) {
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.iter().map(|(key, a)| (key, stable(a, &b[key]))).collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).map(|(a, b)| stable(a, b)).collect()
        }
        _ if first == second => first.clone(),
        _ => ANY.into(),
    }
}

pub(crate) fn take(facts: &mut Value, name: &str) -> Value {
    facts
        .as_object_mut()
        .and_then(|facts| facts.remove(name))
        .unwrap_or_default()
}

fn places(list: Value) -> BTreeSet<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|place| facts::text(place).to_owned())
        .collect()
}

fn differences(want: &Value, got: &Value, path: &str, mismatches: &mut Vec<String>) {
    match (want, got) {
        _ if want == ANY && !got.is_null() => {}
        (Value::Object(want), Value::Object(got)) => {
            for key in want.keys().chain(got.keys()).collect::<BTreeSet<_>>() {
                match (want.get(key), got.get(key)) {
                    (Some(want), Some(got)) => {
                        differences(want, got, &format!("{path}/{key}"), mismatches)
                    }
                    (Some(want), None) => {
                        mismatches.push(format!("{path}/{key}: missing, want {want}"))
                    }
                    (None, _) => mismatches.push(format!("{path}/{key}: unexpected {}", got[key])),
                }
            }
        }
        (Value::Array(want), Value::Array(got)) if want.len() == got.len() => {
            for (index, (want, got)) in want.iter().zip(got).enumerate() {
                differences(want, got, &format!("{path}/{index}"), mismatches);
            }
        }
        (Value::Number(want), Value::Number(got)) if same_number(want, got) => {}
        _ if want == got => {}
        _ => mismatches.push(format!("{path}: want {want}, got {got}")),
    }
}

/// The recordings hold whole numbers exactly, and fractions as 64-bit floats.
fn same_number(want: &Number, got: &Number) -> bool {
    let (want, got) = (want.to_string(), got.to_string());
    let is_whole = |text: &str| !text.contains(['.', 'e', 'E']) && text != "-0";
    if is_whole(&want) && is_whole(&got) {
        want == got
    } else {
        want.parse::<f64>() == got.parse::<f64>()
    }
}
