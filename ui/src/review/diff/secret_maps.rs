//! Showing the keys of a secret map, where the engine has found that only its values are secret.

use crate::review::copies;
use crate::review::data::{Data, Kind};

/// Moves the secrecy of the map at `path` to each of its values, in every version of the object or
/// in none.
pub(super) fn show_keys(versions: &mut [Data], path: &[String]) {
    let mut keys = Vec::new();
    let mut is_secret = false;
    for version in versions.iter_mut() {
        if version.secret {
            return;
        }
        let Some(map) = find(version, path) else {
            continue;
        };
        if !matches!(map.kind, Kind::Object(_) | Kind::Null) {
            return;
        }
        is_secret |= map.secret;
        keys.extend((map.fields().iter()).map(|(key, _)| Data::new(Kind::Text(key.clone()))));
    }
    if !is_secret || keys.is_empty() || repeat_a_secret(keys, versions) {
        return;
    }
    for map in versions.iter_mut().filter_map(|it| find(it, path)) {
        (map.secret, map.marked) = (false, false);
        if let Kind::Object(fields) = &mut map.kind {
            for (_, value) in fields {
                (value.secret, value.marked) = (true, true);
            }
        }
    }
}

fn repeat_a_secret(keys: Vec<Data>, versions: &[Data]) -> bool {
    let count = keys.len();
    let mut all = [keys, versions.to_vec()].concat();
    copies::hide(&mut all);
    all[..count].iter().any(|key| key.secret)
}

fn find<'a>(value: &'a mut Data, path: &[String]) -> Option<&'a mut Data> {
    let Some((step, rest)) = path.split_first() else {
        return Some(value);
    };
    let inner = match &mut value.kind {
        Kind::Object(fields) => &mut fields.iter_mut().find(|(key, _)| key == step)?.1,
        Kind::List(items) => items.get_mut(step.parse::<usize>().ok()?)?,
        _ => return None,
    };
    find(inner, rest)
}
