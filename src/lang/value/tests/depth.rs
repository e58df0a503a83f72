//! The deepest values, on a small stack.

use std::hash::BuildHasher;

use crate::syntax;
use crate::test_support::{TestScope, on_small_stack};
use crate::value::limits::MAX_NESTING;
use crate::value::{Marks, Type, Value, convert, json, msgpack, unify};

const WRAPPERS: [fn(Value) -> Value; 5] = [
    |inner| Value::tuple([inner]),
    |inner| Value::object([("a", inner)]),
    |inner| Value::list(Type::Dynamic, [inner]),
    |inner| Value::set(Type::Dynamic, [inner]),
    |inner| Value::map(Type::Dynamic, [("a", inner)]),
];

fn nested(wrap: fn(Value) -> Value, leaf: Value) -> Value {
    (1..MAX_NESTING).fold(leaf, |inner, _| wrap(inner))
}

#[test]
fn every_operation_reaches_the_bottom() {
    on_small_stack(|| {
        for wrap in WRAPPERS {
            let number = nested(wrap, 1.into());
            let text = nested(wrap, "1".into());
            assert_eq!(convert(&number, text.ty()).unwrap(), text);
            assert!(convert(&number, nested(wrap, true.into()).ty()).is_err());
            assert_eq!(unify([number.ty(), text.ty()]).as_ref(), Some(text.ty()));
            assert_eq!(number.known_equality(&nested(wrap, 2.into())), Some(false));
            assert!(number.ty().conforms_to(nested(wrap, Value::dynamic()).ty()));

            let hasher = rustc_hash::FxBuildHasher;
            let copy = number.transform(&mut |_, value| value);
            assert_eq!(
                hasher.hash_one((&number, number.ty())),
                hasher.hash_one((&copy, copy.ty()))
            );
            assert_eq!(
                Value::set(Type::Dynamic, [number.clone(), copy]).count(),
                Some(1)
            );

            let secret = nested(wrap, Value::from(1).with_marks(Marks::SENSITIVE));
            let (plain, paths) = secret.unmark_deep_with_paths();
            assert_eq!(plain.mark_paths(&paths), secret);
            let unknown = nested(wrap, Value::unknown(Type::Number));
            assert!(
                convert(&unknown, text.ty())
                    .unwrap()
                    .unknown_as_null()
                    .is_wholly_known()
            );

            for ty in [&Type::Dynamic, number.ty()] {
                assert_eq!(
                    json::decode(&json::encode(&number, ty).unwrap(), ty).unwrap(),
                    number
                );
                assert_eq!(
                    msgpack::decode(&msgpack::encode(&number, ty).unwrap(), ty).unwrap(),
                    number
                );
            }
            assert!(
                !json::to_json(&number).is_null() && json::type_to_json(number.ty()).is_array()
            );
            assert!(format!("{number:?}").contains("number"));
            assert!(syntax::write::expression(&number).contains('1'));
        }
    });
}

#[test]
fn functions_reach_the_bottom() {
    on_small_stack(|| {
        let mut scope = TestScope::new();
        for wrap in &WRAPPERS[..2] {
            scope.set("local.deep", nested(*wrap, 1.into()));
            for source in [
                "jsondecode(jsonencode(local.deep)) == local.deep",
                "yamldecode(yamlencode(local.deep)) == local.deep",
                "ephemeralasnull(local.deep) == local.deep",
                "length(flatten([local.deep])) == 1",
                "length(format(\"%v\", local.deep)) > 500",
            ] {
                assert_eq!(scope.value(source), true.into(), "{source}");
            }
        }
        let pattern = |depth| format!("{}a{}", "(?:".repeat(depth), ")+".repeat(depth));
        assert_eq!(
            scope.value(&format!("regex(\"{}\", \"a\")", pattern(100))),
            "a".into()
        );
        scope.errors(&format!("regex(\"{}\", \"a\")", pattern(5000)));
    });
}
