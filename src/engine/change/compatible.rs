//! Whether a later value keeps the promises of a planned one.

use super::pairing::{Shape, buckets};
use super::problems::Problems;
use planwalk_lang::schema::{Block, Nesting};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Kind, Step, Value, ValueError};

/// Checks that `actual` differs from `planned` only where that was unknown. `actual` is the final
/// plan made at apply, or the result of the apply. Empty if all is well.
pub(crate) fn assert_compatible(
    schema: &Block,
    planned: &Value,
    actual: &Value,
) -> Vec<ValueError> {
    let mut problems = Problems::default();
    object(schema, planned, actual, &mut problems);
    problems.list
}

fn object(schema: &Block, planned: &Value, actual: &Value, problems: &mut Problems) {
    let (Some(planned_entries), Some(actual_entries)) = (planned.entries(), actual.entries())
    else {
        return value(planned, actual, problems);
    };
    for (name, planned) in planned_entries {
        let Some(actual) = actual_entries.get(name).filter(|actual| *actual != planned) else {
            continue;
        };
        problems.within(Step::Attr(name.clone()), |problems| {
            match schema.blocks.get(name) {
                None => value(planned, actual, problems),
                Some(nested) => {
                    let check = |planned: &Value, actual: &Value, problems: &mut Problems| {
                        object(&nested.block, planned, actual, problems);
                    };
                    match nested.nesting {
                        Nesting::Single | Nesting::Group => check(planned, actual, problems),
                        // Legacy providers give null for no blocks, and dynamic blocks may be
                        // unknown.
                        _ if planned.count().is_none() || actual.count().is_none() => {}
                        _ => container(planned, actual, &check, problems),
                    }
                }
            }
        });
    }
}

fn value(planned: &Value, actual: &Value, problems: &mut Problems) {
    if planned.ty().is_dynamic() {
        // Both an unknown and a null of no type leave the provider free.
        return;
    }
    match (planned.kind(), actual.kind()) {
        (Kind::Null, Kind::Null) => {}
        (Kind::Unknown(_), _) if actual.is_untyped() => {}
        (_, Kind::Null) if planned.is_known() => {
            problems.report("was planned to have a value, but is null")
        }
        _ if !actual.ty().conforms_to(planned.ty()) => problems.report(format!(
            "was planned to be {}, but is {} that does not fit",
            planned.ty().with_article(),
            actual.ty().with_article()
        )),
        (Kind::Unknown(refinements), _) if refinements.excludes(actual) => {
            problems.report("is outside the range that was planned for it");
        }
        (Kind::Unknown(_), _) => {}
        (Kind::Null, _) => problems.report("was planned to be null, but is not"),
        (_, Kind::Unknown(_)) => problems.report("was known in the plan, but is now unknown"),
        _ if planned.count().is_some() => {
            with_stack(|| container(planned, actual, &value, problems))
        }
        _ if planned != actual => problems.report("differs from the planned value"),
        _ => {}
    }
}

type Check<'a> = &'a dyn Fn(&Value, &Value, &mut Problems);

fn container(planned: &Value, actual: &Value, check: Check, problems: &mut Problems) {
    if let (Kind::Set(planned), Kind::Set(actual)) = (planned.kind(), actual.kind()) {
        return set(planned, actual, check, problems);
    }
    let expected = planned.count().unwrap_or(0);
    let found = actual.count().unwrap_or(0);
    if expected != found {
        return problems.report(format!(
            "was planned to have {expected} elements, but has {found}"
        ));
    }
    for (step, planned) in planned.steps() {
        let actual = actual.get_step(&step);
        problems.within(step, |problems| match actual {
            Some(actual) => check(planned, actual, problems),
            None => problems.report("was planned, but is absent"),
        });
    }
}

/// Elements with unknowns may turn out equal and merge, so a set may shrink but never grow.
fn set(planned: &[Value], actual: &[Value], check: Check, problems: &mut Problems) {
    if actual.len() > planned.len() {
        return problems.report(format!(
            "was planned to have at most {} elements, but has {}",
            planned.len(),
            actual.len()
        ));
    }
    let fits = |p: usize, a: usize| {
        let mut trial = Problems::default();
        check(&planned[p], &actual[a], &mut trial);
        trial.list.is_empty()
    };
    let mut kept = vec![false; planned.len()];
    let mut foreseen = vec![false; actual.len()];
    let shapes: Vec<_> = planned.iter().map(known_shape).collect();
    for bucket in buckets(planned, &shapes, actual) {
        for &p in &bucket.patterns {
            kept[p] = bucket.candidates.iter().any(|&a| fits(p, a));
        }
        for &a in &bucket.candidates {
            foreseen[a] = foreseen[a] || bucket.patterns.iter().any(|&p| fits(p, a));
        }
    }
    // The hashes miss a match that is only allowed, such as a null for an empty list of blocks.
    // This search ends at the first element that truly has no match.
    if !(0..planned.len()).all(|p| kept[p] || (0..actual.len()).any(|a| fits(p, a))) {
        problems.report("lacks an element that was planned");
    } else if !(0..actual.len()).all(|a| foreseen[a] || (0..planned.len()).any(|p| fits(p, a))) {
        problems.report("has an element that was not planned");
    }
}

fn known_shape(value: &Value) -> Shape {
    match value.kind() {
        _ if value.is_wholly_known() => Shape::Whole,
        Kind::Unknown(_) | Kind::Set(_) => Shape::Hole,
        _ => with_stack(|| Shape::of_parts(value.children().map(known_shape))),
    }
}
