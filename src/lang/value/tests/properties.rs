//! What must hold for any expression.

use crate::value::{Marks, Value};
use rand::RngExt;
use rand::rngs::StdRng;

use crate::test_support::TestScope;
use crate::test_support::random::{any_expression, any_type, any_value, seeded, sorts};

const ROUNDS: u64 = 1500;

fn scope_of(mut value_for: impl FnMut(&crate::value::Type) -> Value) -> TestScope {
    let mut scope = TestScope::new();
    for (sort, ty) in sorts() {
        for position in 0..2 {
            scope.set(
                &format!("var.{}{position}", sort.to_ascii_lowercase()),
                value_for(&ty),
            );
        }
    }
    scope
}

fn expression(random: &mut StdRng, mistakes: f64) -> String {
    let sort = sorts()[random.random_range(0..sorts().len())].0;
    any_expression(random, sort, 3, mistakes)
}

/// Whether `known` is one of the values that `partial` could turn out to be.
fn could_become(partial: &Value, known: &Value) -> bool {
    match partial.refinements() {
        Some(refinements) => known.ty().conforms_to(partial.ty()) && !refinements.excludes(known),
        None if partial.is_wholly_known() => partial.known_equality(known) == Some(true),
        None if matches!(partial.kind(), crate::value::Kind::Set(_)) => {
            known.children().all(|item| {
                partial
                    .children()
                    .any(|candidate| could_become(candidate, item))
            })
        }
        None => {
            partial.count() == known.count()
                && partial
                    .children()
                    .zip(known.children())
                    .all(|(a, b)| could_become(a, b))
        }
    }
}

#[test]
fn making_an_input_unknown_never_contradicts_the_known_result() {
    let mut compared = 0;
    for seed in 0..ROUNDS {
        let random = &mut seeded(seed);
        let source = expression(random, 0.0);
        let mut scope = scope_of(|ty| any_value(random, ty, (0.0, 0.0)));
        let Ok(known) = scope.evaluate(&source) else {
            continue;
        };
        for value in scope.values.values_mut() {
            *value = value.transform(&mut |_, part| {
                if random.random_bool(0.25) {
                    Value::unknown(part.ty().clone())
                } else {
                    part
                }
            });
        }
        let partial = scope.value(&source);
        assert!(
            could_become(&partial, &known),
            "seed {seed}: {source} gave {partial:?}, then {known:?}"
        );
        compared += 1;
    }
    assert!(
        compared > ROUNDS / 2,
        "only {compared} expressions were valid"
    );
}

#[test]
fn any_inputs_give_a_value_or_a_located_error_that_holds_no_secret() {
    for seed in 0..ROUNDS {
        let random = &mut seeded(seed);
        let source = expression(random, 0.15);
        let scope = scope_of(|ty| {
            let ty = if random.random_bool(0.3) {
                any_type(random, 2, true)
            } else {
                ty.clone()
            };
            any_value(random, &ty, (0.1, 0.1)).transform(&mut |_, part| match part.as_str() {
                Some("b") => Value::string("hunter2").with_marks(Marks::SENSITIVE),
                _ => part,
            })
        });
        for error in scope.evaluate(&source).err().iter().flatten() {
            assert!(error.span.is_some(), "seed {seed}: {source}: {error}");
            assert!(
                !format!("{error:?}").to_lowercase().contains("hunter2"),
                "seed {seed}: {source}: {error}"
            );
        }
    }
}
