//! Attributes that the provider fills in with a copy of an argument, as `object` copies `manifest`
//! in a `kubernetes_manifest`.

use super::values::Pair;
use crate::review::data::{Data, Kind, NULL};

/// Whether all that is known of how `copy` changes is in the change to `original` too.
pub(super) fn repeats(copy: &Pair, original: &Pair) -> bool {
    let is_collection = |pair: &Pair| pair.new.children().next().is_some();
    let mut repeated = 0;
    is_collection(copy)
        && copy.forcing.is_empty()
        && adds_nothing(
            [copy.old, copy.new],
            [original.old, original.new],
            &mut repeated,
        )
        && repeated > 0
}

/// Each array is an old value and a new one. `repeated` counts the values that change alike.
fn adds_nothing(copy: [&Data; 2], original: [&Data; 2], repeated: &mut usize) -> bool {
    let [old, new] = copy;
    if old.hash == new.hash || new.is_unknown() {
        return true;
    }
    let is_container = |it: &Data| matches!(it.kind, Kind::Object(_) | Kind::List(_) | Kind::Null);
    if !is_container(old) || !is_container(new) {
        *repeated += 1;
        // Old values that differ mean that the object has drifted, which only the copy shows.
        return is_alike(old, original[0]) && is_alike(new, original[1]);
    }
    let fields_repeat = Pair::new(old, new).keys().into_iter().all(|key| {
        let [copy, original] = [copy, original].map(|sides| sides.map(|it| it.field(key)));
        adds_nothing(copy, original, repeated)
    });
    let length = old.items().len().max(new.items().len());
    fields_repeat
        && (0..length).all(|at| {
            let [copy, original] =
                [copy, original].map(|sides| sides.map(|it| it.items().get(at).unwrap_or(&NULL)));
            adds_nothing(copy, original, repeated)
        })
}

/// The copy may have a string where the argument has a number.
fn is_alike(a: &Data, b: &Data) -> bool {
    match (&a.kind, &b.kind) {
        (Kind::Text(a) | Kind::Literal(a), Kind::Text(b) | Kind::Literal(b)) => a == b,
        _ => a.hash == b.hash,
    }
}
