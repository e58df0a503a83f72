//! No journal makes the reader or the replay panic.
#![no_main]

use planwalk_lang::state::State;
use planwalk_lang::state::journal::Journal;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Mutations would never get past the checksums, so the input is also tried with true ones.
    let mut sealed = Vec::new();
    for line in bytes.split(|byte| *byte == b'\n') {
        let json = line.get(9..).unwrap_or_default();
        sealed.extend(format!("{:08x} ", crc32fast::hash(json)).bytes());
        sealed.extend(json.iter().chain(b"\n"));
    }
    for journal in [bytes, &sealed].into_iter().flat_map(Journal::read) {
        journal.objects();
        journal.replay(None);
        journal.replay(Some(&State::default()));
    }
});
