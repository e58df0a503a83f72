//! Whatever the msgpack reader accepts can be written and read again.
#![no_main]

use planwalk_lang::value::{Type, json, msgpack};

// Under `Dynamic` the input names its own type, so one target reaches them all.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(value) = msgpack::decode(bytes, &Type::Dynamic) else {
        return;
    };
    let encoded = msgpack::encode(&value, &Type::Dynamic).unwrap();
    let again = msgpack::decode(&encoded, &Type::Dynamic).unwrap();
    assert_eq!(again.ty(), value.ty());
    if let Ok(text) = json::encode(&value, &Type::Dynamic) {
        assert_eq!(
            json::decode(&text, &Type::Dynamic).unwrap().ty(),
            value.ty()
        );
    }
});
