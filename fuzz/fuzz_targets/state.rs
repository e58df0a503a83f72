//! A state that can be read can be written, and then stays the same.
#![no_main]

use planwalk_lang::state;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(read) = state::decode(bytes) {
        let written = state::encode(&read);
        assert_eq!(state::encode(&state::decode(&written).unwrap()), written);
    }
});
