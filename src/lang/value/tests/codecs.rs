//! Values as msgpack and JSON.

use crate::value::{Bound, Refinements, Type, Value, json, limits, msgpack};
use rand::RngExt;

use crate::test_support::TestScope;
use crate::test_support::random::{any_type, any_value, seeded};

const ROUNDS: u64 = 1000;

#[test]
fn any_value_survives_msgpack() {
    for seed in 0..ROUNDS {
        let random = &mut seeded(seed);
        let ty = any_type(random, 3, true);
        let value = any_value(random, &ty, (0.1, 0.15));
        assert_eq!(
            msgpack::decode(&msgpack::encode(&value, &ty).unwrap(), &ty).unwrap(),
            value,
            "seed {seed}"
        );
    }
}

#[test]
fn any_known_value_and_any_type_survive_json() {
    for seed in 0..ROUNDS {
        let random = &mut seeded(seed);
        let ty = any_type(random, 3, true);
        let value = any_value(random, &ty, (0.1, 0.0));
        assert_eq!(
            json::decode(&json::encode(&value, &ty).unwrap(), &ty).unwrap(),
            value,
            "seed {seed}"
        );
        assert_eq!(json::decode_type(&json::encode_type(&ty)).unwrap(), ty);
        assert_eq!(
            json::decode_type(&json::type_to_json(&ty).to_string()).unwrap(),
            ty
        );
    }
}

#[test]
fn damaged_msgpack_is_refused_or_read_as_a_value_of_its_type() {
    for seed in 0..ROUNDS {
        let random = &mut seeded(seed);
        let ty = any_type(random, 3, true);
        let mut bytes = msgpack::encode(&any_value(random, &ty, (0.1, 0.15)), &ty).unwrap();
        let position = random.random_range(0..bytes.len());
        assert!(
            msgpack::decode(&bytes[..position], &ty).is_err(),
            "seed {seed}"
        );
        bytes[position] = random.random();
        if let Ok(value) = msgpack::decode(&bytes, &ty) {
            assert!(value.ty().conforms_to(&ty), "seed {seed}");
        }
    }
}

#[test]
fn msgpack_has_the_bytes_that_the_protocol_gives() {
    let bounded = Refinements::not_null().with_bounds(Some(Bound::inclusive(1)), None);
    let cases: [(Value, Type, &[u8]); 5] = [
        (Value::unknown(Type::String), Type::String, b"\xd4\0\0"),
        (
            Value::refined(Type::Number, bounded),
            Type::Number,
            b"\xc7\x07\x0c\x82\x01\xc2\x03\x92\x01\xc3",
        ),
        (true.into(), Type::Dynamic, b"\x92\xc4\x06\"bool\"\xc3"),
        (
            TestScope::new().value("0.5"),
            Type::Number,
            b"\xcb\x3f\xe0\0\0\0\0\0\0",
        ),
        (TestScope::new().value("0.1"), Type::Number, b"\xa30.1"),
    ];
    for (value, ty, bytes) in cases {
        assert_eq!(msgpack::encode(&value, &ty).unwrap(), bytes, "{value:?}");
    }
    assert_eq!(
        msgpack::decode(b"\xd4\x07\x01", &Type::Bool).unwrap(),
        Value::unknown(Type::Bool)
    );
}

#[test]
fn json_wraps_values_whose_type_is_open() {
    let value = TestScope::new().value(r#"{ a = ["<"], b = null }"#);
    let ty = Type::object([("a", Type::Dynamic), ("b", Type::Dynamic)]);
    let expected = r#"{"a":{"value":["\u003c"],"type":["tuple",["string"]]},"b":null}"#;
    assert_eq!(json::encode(&value, &ty).unwrap(), expected);
}

#[test]
fn the_deepest_value_allowed_survives_both_codecs() {
    let deepest =
        (0..limits::MAX_NESTING).fold(Value::bool(true), |inner, _| Value::object([("a", inner)]));
    let ty = Type::Dynamic;
    assert!(json::decode(&json::encode(&deepest, &ty).unwrap(), &ty).unwrap() == deepest);
    assert!(msgpack::decode(&msgpack::encode(&deepest, &ty).unwrap(), &ty).unwrap() == deepest);
}

#[test]
fn endless_wrappers_and_claimed_lengths_are_refused_by_name() {
    let wrappers = b"\x92\xc4\x09\"dynamic\"".repeat(100_000);
    assert!(
        msgpack::decode(&wrappers, &Type::Dynamic)
            .unwrap_err()
            .message
            .contains("nesting limit")
    );
    let error = msgpack::decode(b"\xdd\xff\xff\xff\xff", &Type::list(Type::Bool)).unwrap_err();
    assert!(error.message.contains("collection size limit"));
}
