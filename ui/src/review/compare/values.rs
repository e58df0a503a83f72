//! Where two values differ.

use crate::address::is_identifier;
use crate::document::Json;
use crate::review::data::{Data, Kind, quote};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aspect {
    Value,
    Sensitivity,
}

pub(super) struct Mismatch<'a> {
    /// Such as `.tags.Name`. It never leads into a secret, whose keys are secret too.
    pub path: String,
    pub aspect: Aspect,
    /// `None` where a side lacks the attribute or element.
    pub sides: [Option<&'a Data>; 2],
}

pub(super) fn mismatches<'a>(file: &'a Data, own: &'a Data) -> Vec<Mismatch<'a>> {
    let mut found = Vec::new();
    walk(String::new(), [Some(file), Some(own)], &mut found);
    found
}

pub(super) fn are_equal(file: &Json, own: &Json) -> bool {
    file == own
        || mismatches(&Data::from_json(file.text()), &Data::from_json(own.text())).is_empty()
}

fn walk<'a>(path: String, sides: [Option<&'a Data>; 2], found: &mut Vec<Mismatch<'a>>) {
    let here = |aspect| Mismatch {
        path: path.clone(),
        aspect,
        sides,
    };
    let [Some(file), Some(own)] = sides else {
        return found.push(here(Aspect::Value));
    };
    if file.same(own) {
        return;
    }
    let mut inner = Vec::new();
    match (&file.kind, &own.kind) {
        (Kind::Object(file_fields), Kind::Object(own_fields)) => {
            let mut keys = Vec::from_iter(file_fields.iter().chain(own_fields).map(|(key, _)| key));
            keys.sort();
            keys.dedup();
            for key in keys {
                let path = if is_identifier(key) {
                    format!("{path}.{key}")
                } else {
                    format!("{path}[{}]", quote(key))
                };
                walk(path, [file.get(key), own.get(key)], &mut inner);
            }
        }
        (Kind::List(file_items), Kind::List(own_items)) => {
            for at in 0..file_items.len().max(own_items.len()) {
                let items = [file_items.get(at), own_items.get(at)];
                walk(format!("{path}[{at}]"), items, &mut inner);
            }
        }
        (Kind::Literal(file), Kind::Literal(own)) if are_equal_literals(file, own) => {}
        _ if file.hash == own.hash => {}
        _ => inner.push(here(Aspect::Value)),
    }
    if !file.secret && !own.secret {
        return found.extend(inner);
    }
    let has = |aspect| inner.iter().any(|mismatch| mismatch.aspect == aspect);
    if has(Aspect::Value) {
        found.push(here(Aspect::Value));
    }
    if has(Aspect::Sensitivity) || file.marked != own.marked {
        found.push(here(Aspect::Sensitivity));
    }
}

/// A program that the file has passed through may spell a number or an escape in another way.
fn are_equal_literals(file: &str, own: &str) -> bool {
    if let (Some(file), Some(own)) = (decimal(file), decimal(own)) {
        return file == own;
    }
    // What is nested too deeply to be taken apart is a literal too.
    let parse = serde_json::from_str::<serde_json::Value>;
    file == own || matches!((parse(file), parse(own)), (Ok(file), Ok(own)) if file == own)
}

/// A number's sign, significant digits and exponent.
fn decimal(text: &str) -> Option<(bool, String, i64)> {
    let unsigned = text.trim_start_matches('-');
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let significant = digits.trim_matches('0');
    if significant.is_empty() {
        return Some((false, String::new(), 0));
    }
    let shift = whole.len() as i64 - (digits.len() - digits.trim_start_matches('0').len()) as i64;
    let exponent = exponent.parse::<i64>().ok()?.checked_add(shift)?;
    Some((text.starts_with('-'), significant.to_owned(), exponent))
}
