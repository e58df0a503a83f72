//! No saved plan makes the reader panic.
#![no_main]

use planwalk_engine::plan::Plan;

const HEADERS: [&[u8]; 2] = [b"planwalk plan 1\n", b"planwalk plan 2\n"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Plan::decode(bytes);
    // Mutations would never get past the checksum, so the input is also tried with a true one.
    for header in HEADERS {
        let body = bytes.get(header.len() + 4..).unwrap_or_default();
        let file = [header, &crc32fast::hash(body).to_le_bytes(), body].concat();
        if let Ok(plan) = Plan::decode(&file) {
            // This follows every index that the steps hold.
            plan.stages();
        }
    }
});
