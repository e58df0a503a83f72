//! No saved plan makes the reader panic.
#![no_main]

use planwalk_engine::plan::Plan;

const HEADER: &[u8] = b"planwalk plan 1\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Plan::decode(bytes);
    // Mutations would never get past the checksum, so the input is also tried with a true one.
    let body = bytes.get(HEADER.len() + 4..).unwrap_or_default();
    let _ = Plan::decode(&[HEADER, &crc32fast::hash(body).to_le_bytes(), body].concat());
});
