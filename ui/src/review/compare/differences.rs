//! Every difference between two plans, named and redacted.

use std::collections::BTreeSet;

use super::records::{Part, Record, Records, Rule};
use super::values::{Aspect, Mismatch, mismatches};
use super::{Difference, secrets};
use crate::address::split_modules;
use crate::document::Plan;
use crate::review::copies;
use crate::review::data::{Data, SENSITIVE, UNKNOWN};
use crate::text::{escape, shorten};

const ABSENT: &str = "(absent)";
const UNSHOWN: &str = "(not shown)";

/// A value is cut to this many cells.
const LONGEST_VALUE: usize = 120;
/// Of the start that two long values share, this many characters are kept.
const CONTEXT: usize = 30;

/// Something that differs, before its secrets are hidden.
struct Found<'a> {
    address: &'a str,
    path: String,
    sides: Sides,
    /// It is in a data source's answer, which no plan prints. A token or another state's secret
    /// has no mark there.
    is_read: bool,
}

enum Sides {
    /// One plan lacks the record, or the file has it twice.
    Records([String; 2]),
    Fields(Rule, [Data; 2]),
}

/// In order of address.
pub fn differences(file: &Plan, own: &Plan) -> Vec<Difference> {
    let records = [&Records::of(file), &Records::of(own)];
    let mut places = BTreeSet::new();
    for (address, parts) in records.iter().flat_map(|records| &records.0) {
        places.extend(parts.keys().map(|part| (address.as_str(), *part)));
    }
    let mut found: Vec<Found> = Vec::new();
    let mut last_changed = None;
    for (address, part) in places {
        if part.repeats_changes() && last_changed == Some(address) {
            continue;
        }
        let sides = records.map(|records| records.get(address, part));
        if is_bookkeeping(address, part, sides, own) {
            continue;
        }
        let count = found.len();
        compare_records(address, part, sides, &mut found);
        if part.is_main() && found.len() > count {
            last_changed = Some(address);
        }
    }
    if found.is_empty() {
        return Vec::new();
    }

    // What is sensitive before or after, in either plan, is hidden in both. So is any copy of it.
    let mut values = Vec::new();
    for found in &found {
        if let Sides::Fields(rule, sides) = &found.sides {
            let mut sides = sides.clone();
            if matches!(rule, Rule::Contents | Rule::PartlyMarked) {
                for secret in secrets::of_address(records, found.address) {
                    copies::hide_like(&mut sides[0], &secret);
                    copies::hide_like(&mut sides[1], &secret);
                }
            }
            values.extend(sides);
        }
    }
    values.extend(secrets::of_plans(records));
    values.extend(secrets::of_imports(file, own));
    copies::hide(&mut values);

    let mut pairs = values.chunks(2);
    let mut differences = Vec::new();
    for found in found {
        let mut add = |path: &str, [file, planwalk]: [String; 2]| {
            differences.push(Difference {
                address: escape(found.address).into_owned(),
                path: escape(&format!("{}{path}", found.path)).into_owned(),
                file,
                planwalk,
            });
        };
        let rule = match &found.sides {
            Sides::Records(sides) => {
                add("", sides.clone());
                continue;
            }
            Sides::Fields(rule, _) => *rule,
        };
        let Some([file, own]) = pairs.next() else {
            unreachable!("each field that differs has put two values there");
        };
        match rule {
            Rule::Contents | Rule::PartlyMarked => {
                for mismatch in counted_mismatches(rule, file, own) {
                    let (path, mut sides) = describe(&mismatch);
                    if found.is_read && mismatch.aspect == Aspect::Value {
                        sides = mismatch.sides.map(unshown);
                    }
                    add(&path, sides);
                }
            }
            Rule::Fact | Rule::Optional => add("", shown([Some(file), Some(own)])),
            Rule::Unshown => add("", [Some(file), Some(own)].map(unshown)),
        }
    }
    differences
}

/// What the tools record differently for one and the same plan.
fn is_bookkeeping(address: &str, part: Part, sides: [&[Record]; 2], own: &Plan) -> bool {
    let local = split_modules(address).1;
    match part {
        // Older releases have fewer kinds of check.
        Part::Checks => sides[0].is_empty(),
        // Terraform also keeps a read that failed, and those that a destroy has no use for.
        Part::PriorState if is_data_source(address) => sides.iter().any(|side| side.is_empty()),
        // Terraform's copy of an output that has become unknown is out of date.
        Part::PriorState if local.starts_with("output.") => {
            own.extension.as_ref().is_some_and(|own| own.refresh_only)
        }
        _ => false,
    }
}

fn is_data_source(address: &str) -> bool {
    split_modules(address).1.starts_with("data.")
}

fn counted_mismatches<'a>(rule: Rule, file: &'a Data, own: &'a Data) -> Vec<Mismatch<'a>> {
    let mut found = mismatches(file, own);
    if rule == Rule::PartlyMarked {
        let is_marked = |side: Option<&Data>| side.is_some_and(|side| side.any(&|it| it.marked));
        found.retain(|it| it.aspect == Aspect::Value || is_marked(it.sides[0]));
    }
    found
}

fn compare_records<'a>(
    address: &'a str,
    part: Part,
    sides: [&[Record]; 2],
    found: &mut Vec<Found<'a>>,
) {
    let is_read = part.repeats_changes() && is_data_source(address);
    let [[file], [own]] = sides else {
        return found.push(Found {
            address,
            path: part.key().to_owned(),
            sides: Sides::Records(sides.map(presence)),
            is_read,
        });
    };
    for (file, own) in file.iter().zip(own) {
        if file.has_same_text(own) || (file.rule == Rule::Optional && file.value.is_null()) {
            continue;
        }
        let differ =
            |sides: &[Data; 2]| !counted_mismatches(file.rule, &sides[0], &sides[1]).is_empty();
        let mut sides = [file.data(), own.data()];
        if !differ(&sides) {
            sides = [file.data_as_written(), own.data_as_written()];
            if !differ(&sides) {
                continue;
            }
        }
        let path = if part.is_main() {
            file.name.to_owned()
        } else {
            format!("{}.{}", part.key(), file.name)
        };
        found.push(Found {
            address,
            path,
            sides: Sides::Fields(file.rule, sides),
            is_read,
        });
    }
}

fn presence(records: &[Record]) -> String {
    match records {
        [] => ABSENT.to_owned(),
        [record] => match record.iter().find(|field| field.name == "actions") {
            Some(actions) => actions.data().inline(),
            None => "(present)".to_owned(),
        },
        _ => format!("(listed {} times)", records.len()),
    }
}

fn describe(mismatch: &Mismatch) -> (String, [String; 2]) {
    if mismatch.aspect == Aspect::Value {
        return (mismatch.path.clone(), shown(mismatch.sides));
    }
    let word = |side: Option<&Data>| match side {
        Some(side) if side.marked => "sensitive",
        Some(side) if side.any(&|part| part.marked) => "partly sensitive",
        _ => "not sensitive",
    };
    let path = format!("{} (sensitivity)", mismatch.path);
    (path, mismatch.sides.map(|side| word(side).to_owned()))
}

fn unshown(side: Option<&Data>) -> String {
    let word = match side {
        None => ABSENT,
        Some(side) if side.is_null() => "null",
        Some(_) => UNSHOWN,
    };
    word.to_owned()
}

/// Both values on one short line each, from near where they begin to differ.
fn shown(sides: [Option<&Data>; 2]) -> [String; 2] {
    let has_secret = sides.iter().flatten().any(|side| side.has_secret());
    let is_paired = sides.iter().flatten().all(|side| !side.is_null());
    let [file, own] = sides.map(|side| match side {
        None => ABSENT.to_owned(),
        Some(side) if side.is_unknown() => UNKNOWN.to_owned(),
        Some(side) if side.is_null() => "null".to_owned(),
        Some(_) if has_secret && is_paired => SENSITIVE.to_owned(),
        Some(side) => escape(&side.inline()).into_owned(),
    });
    let shared = file.chars().zip(own.chars()).take_while(|(a, b)| a == b);
    let shared = shared.count();
    [file, own].map(|mut text| {
        if shared + CONTEXT > LONGEST_VALUE {
            text = format!(
                "…{}",
                String::from_iter(text.chars().skip(shared - CONTEXT))
            );
        }
        shorten(&text, LONGEST_VALUE).into_owned()
    })
}
